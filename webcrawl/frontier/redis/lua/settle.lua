-- End leases.
-- In:  [[token, host, fate, pages, size, payload, priority, wait, id, reason, due], ...]

for _, settlement in ipairs(input) do
  local token, name, fate, pages, size, payload, priority, wait, id, reason, due = unpack(settlement)
  local lease = lease_of(token)
  if lease then
    local host = (fate == 'return' and return_lease or end_lease)(token, lease)
    if fate == 'defer' then
      call('ZADD', prefix .. 'deferred', now + wait, cjson.encode({token, name, priority, payload}))
      count('queued', 1)
      count('background', background_count(priority))
    elseif fate == 'park' then
      park(id, name, reason, payload)
    elseif fate == 'schedule' then
      schedule(id, name, due, payload)
    end
    host.pages = host.pages + pages
    count('pages', pages)
    count('size', size)
  end
end
save()
