-- Move what is due from the shelf to its host's queue.
-- In:  [the time by which it must be due, the most to move]
-- Out: how many were moved

local ids = call('ZRANGEBYSCORE', prefix .. 'dues', '-inf', input[1], 'LIMIT', 0, input[2])
for _, id in ipairs(ids) do
  local name, payload = shelved(id)
  call('HDEL', prefix .. 'shelf', id)
  call('ZREM', prefix .. 'dues', id)
  enqueue(assert(name, 'LOST the shelf'), CHORE, payload)
end
save()
return #ids
