-- Lease an entry that was never queued, if its host may be asked now.
-- In:  [[token, host, payload, ttl], ...]
-- Out: [[token, host, payload, [a name in the host's state, its value, ...]], ...]

local granted = {}
for _, wanted in ipairs(input) do
  local token, name, payload, ttl = unpack(wanted)
  local host = host_named(name)
  local is_free = host.due <= now and not postpone_after_failover(host) and host.turns < host.slots
    and (host.hold == '' or host.hold == SPARES_BACKGROUND)
    and not call('ZSCORE', prefix .. 'levels:' .. name, '-' .. BACKGROUND)
  if is_free and not lease_of(token) then open_lease(token, ttl, host, BACKGROUND, payload) end
  if lease_of(token) then
    table.insert(granted, {token, name, payload, call('HGETALL', prefix .. 'state:' .. name)})
  end
end
save()
return granted
