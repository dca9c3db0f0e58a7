-- Close turns, and say when each host may be asked again.
-- In:  [[token, host, wait, slots, pace, hold], ...]

for _, release in ipairs(input) do
  local token, name, wait, slots, pace, hold = unpack(release)
  local lease = lease_of(token)
  if lease and lease[4] then
    lease[4] = false
    call('HSET', prefix .. 'leases', token, cjson.encode(lease))
    local host = host_named(name)
    close_turn(host, wait)
    if slots > 0 then host.slots, host.pace = slots, pace end
    if hold ~= '' then host.hold = hold end
  end
end
save()
