-- Change known hosts' paces, and their present waits by as much.
-- In:  [[pace, host], ...]

for _, change in ipairs(input) do
  local pace, name = unpack(change)
  if call('SISMEMBER', prefix .. 'hosts', name) == 1 then
    local host = host_named(name)
    host.due, host.pace = math.max(host.due - host.pace + pace, 0), pace
  end
end
save()
