-- Lease an entry that was never queued, if its host may be asked now.
-- In:  [[host, payload, token, ttl], ...]
-- Out: [[token, host, payload, [a name in the host's state, its value, ...]], ...]

local granted = {}
for _, wanted in ipairs(input) do
  local name, payload, token, ttl = unpack(wanted)
  local host = host_named(name)
  local is_free = host.due <= now and host.turns < host.slots
    and (host.hold == '' or host.hold == SPARES_BACKGROUND)
    and not call('ZSCORE', prefix .. 'levels:' .. name, '-' .. BACKGROUND)
  if is_free and not lease_of(token) then
    call('HSET', prefix .. 'leases', token, cjson.encode({name, BACKGROUND, payload, true}))
    call('ZADD', prefix .. 'deadlines', now + ttl, token)
    host.turns, host.leased = host.turns + 1, host.leased + 1
  end
  if lease_of(token) then
    table.insert(granted, {token, name, payload, call('HGETALL', prefix .. 'state:' .. name)})
  end
end
save()
return granted
