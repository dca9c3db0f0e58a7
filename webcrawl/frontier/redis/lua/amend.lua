-- Schedule entries, unless their stored payloads have changed since they were read.
-- In:  [[id, host, due, payload, the payload that was there or ''], ...]

for _, change in ipairs(input) do
  local id, name, due, payload, was = unpack(change)
  if (select(2, scheduled(id)) or '') == was then schedule(id, name, due, payload) end
end
