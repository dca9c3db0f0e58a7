-- Clear the holds on hosts that are due soon enough.
-- In:  the longest wait

for _, name in ipairs(call('SMEMBERS', prefix .. 'held')) do
  local host = host_named(name)
  if host.due <= now + input then host.hold = '' end
end
save()
