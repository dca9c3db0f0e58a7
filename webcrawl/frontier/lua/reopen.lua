-- Take back one worker's leases, and lift the holds on hosts that are due soon enough.
-- In:  {worker, pace, max_wait}

for _, token in ipairs(call('HKEYS', prefix .. 'leases')) do
  if string.sub(token, 1, #input.worker + 1) == input.worker .. '.' then
    return_lease(token, lease_of(token), input.pace)
  end
end
for _, name in ipairs(call('SMEMBERS', prefix .. 'held')) do
  local host = host_named(name)
  if host.due <= now + input.max_wait then host.hold = '' end
end
save()
