-- Queue what is parked.
-- In:  [[id, host, priority, payload, whether it is movable], ...]

for _, entry in ipairs(input) do
  local id, host, priority, payload, movable = unpack(entry)
  if unpark(id) then
    local bucket = seen_bucket(id)
    if bucket then call('SADD', bucket, id) end
    enqueue(host, priority, payload, movable and id)
  end
end
save()
