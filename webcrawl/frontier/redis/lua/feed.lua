-- Use the feed, whichever of scrapy-redis's three types it has. This script belongs to no shard.
-- In:  'count', or 'read' and the most lines, or 'remove' and the lines
-- Out: the count, or the lines

local call, key, step = redis.call, KEYS[1], ARGV[1]
local kind = call('TYPE', key).ok
local counter = ({list = 'LLEN', set = 'SCARD', zset = 'ZCARD'})[kind]

if step == 'count' then return counter and call(counter, key) or 0 end

if step == 'read' then
  if kind == 'set' then return call('SRANDMEMBER', key, ARGV[2]) end
  if kind == 'zset' then return call('ZREVRANGE', key, 0, ARGV[2] - 1) end
  local newest_first, lines = counter and call('LRANGE', key, -ARGV[2], -1) or {}, {}
  for i = #newest_first, 1, -1 do table.insert(lines, newest_first[i]) end
  return lines
end

for i = 2, #ARGV do
  if kind == 'set' or kind == 'zset' then
    call(kind == 'set' and 'SREM' or 'ZREM', key, ARGV[i])
  -- Two workers may have read the same lines, so each is removed only if it is still the last.
  elseif kind == 'list' and call('LINDEX', key, -1) == ARGV[i] then
    call('RPOP', key)
  end
end
