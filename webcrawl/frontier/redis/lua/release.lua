-- Close turns, and say when each host may be asked again.
-- In:  [[token, host, wait, slots, pace, hold], ...]

for _, release in ipairs(input) do
  local token, name, wait, slots, pace, hold = unpack(release)
  local lease = lease_of(token)
  if lease and lease[4] then
    lease[4] = false
    call('HSET', prefix .. 'leases', token, cjson.encode(lease))
    local host = host_named(name)
    close_turn(host, wait, slots > 0)
    if slots > 0 then host.slots, host.pace = slots, pace end
    if hold ~= '' then host.hold = hold end
  elseif not lease and wait > 0 then -- The lease has run out, but the wait still counts.
    local host = host_named(name)
    host.due = math.max(host.due, now + wait)
  end
end
save()
