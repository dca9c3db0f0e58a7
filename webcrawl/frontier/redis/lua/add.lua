-- Queue what was never queued.
-- In:  [[id, host, priority, payload, whether it is movable], ...]
-- Out: the worker's mark

for _, entry in ipairs(input) do
  local id, host, priority, payload, movable = unpack(entry)
  if add_to_seen(id) then
    unpark(id)
    enqueue(host, priority, payload, movable and id)
  end
end
save()
return mark()
