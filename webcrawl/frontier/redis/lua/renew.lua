-- Extend the leases that are still open.
-- In:  [[token, ttl], ...]

for _, lease in ipairs(input) do
  call('ZADD', prefix .. 'deadlines', 'XX', now + lease[2], lease[1])
end
