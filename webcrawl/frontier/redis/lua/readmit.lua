-- Queue what is parked.
-- In:  [[id, host, priority, payload, whether it is movable], ...]

for _, entry in ipairs(input) do
  local id, host, priority, payload, movable = unpack(entry)
  if unpark(id) then
    add_to_seen(id)
    enqueue(host, priority, payload, movable and id)
  end
end
save()
