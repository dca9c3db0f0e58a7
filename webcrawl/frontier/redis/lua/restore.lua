-- Mark as done what was never queued, and count it towards the budgets.
-- In:  [[id, host, pages, size], ...]
for _, done in ipairs(input) do
  local id, name, pages, size = unpack(done)
  local bucket = seen_bucket(id)
  if bucket then
    call('SADD', bucket, id)
    local host = host_named(name)
    host.pages = host.pages + pages
    count('pages', pages)
    count('size', size)
    count('moves', 1)
  end
end
save()
