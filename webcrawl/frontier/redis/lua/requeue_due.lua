-- Move what is due from the schedule to its host's queue.
-- In:  [the time by which it must be due, the most to move]
-- Out: how many were moved

local ids = call('ZRANGEBYSCORE', prefix .. 'dues', '-inf', input[1], 'LIMIT', 0, input[2])
for _, id in ipairs(ids) do
  local name, payload = scheduled(id)
  call('HDEL', prefix .. 'schedule', id)
  call('ZREM', prefix .. 'dues', id)
  enqueue(assert(name, 'LOST the schedule'), BACKGROUND, payload)
end
save()
return #ids
