-- Mark as done what was never queued, and count it towards the budgets.
-- In:  [[id, host, pages, size], ...]
for _, done in ipairs(input) do
  local id, name, pages, size = unpack(done)
  if add_to_seen(id) then
    local host = host_named(name)
    host.pages = host.pages + pages
    count('pages', pages)
    count('size', size)
    count('moves', 1)
  end
end
save()
