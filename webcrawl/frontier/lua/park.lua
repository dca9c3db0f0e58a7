-- Keep what was refused, unless it has been queued.
-- In:  [[id, host, reason, payload], ...]

for _, entry in ipairs(input) do
  if seen_bucket(entry[1]) then park(unpack(entry)) end
end
