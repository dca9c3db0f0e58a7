-- Extend the leases that are still open.
-- In:  [[token, host, ttl], ...]

for _, lease in ipairs(input) do
  call('ZADD', prefix .. 'deadlines', 'XX', now + lease[3], lease[1])
end
