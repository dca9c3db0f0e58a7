-- End leases, or count them as fetched while they wait to be published.
-- In:  [[token, host, fate, pages, size, payload, priority, wait, id, reason, due], ...]

local function count_ahead(token, lease, pages, size)
  if call('HSETNX', prefix .. 'unpublished', token, cjson.encode({pages, size})) == 0 then return end
  local host = host_named(lease[1])
  if lease[4] then
    lease[4] = false
    call('HSET', prefix .. 'leases', token, cjson.encode(lease))
    close_turn(host, host.pace)
  end
  host.leased = host.leased - 1
  count_fetched(host, pages, size)
  count('unpublished', 1)
  count('moves', 1)
end

for _, settlement in ipairs(input) do
  local token, name, fate, pages, size, payload, priority, wait, id, reason, due = unpack(settlement)
  local lease = lease_of(token)
  if lease and fate == 'unpublished' then
    count_ahead(token, lease, pages, size)
  elseif lease then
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
    count_fetched(host, pages, size)
  end
end
save()
