-- Change the priorities of movable entries. A batch can take several calls, each of which counts once.
-- In:  [[place in the batch, host, id, how, priority, remark], ...], and ARGV[3] names the batch

local progress = prefix .. 'moved:' .. ARGV[2]
local operation, through = unpack(call('HMGET', progress, 'operation', 'through'))
if operation == ARGV[3] and input[1][1] <= tonumber(through) then return end
call('HSET', progress, 'operation', ARGV[3], 'through', input[#input][1])

for _, move in ipairs(input) do
  local _, name, id, how, priority, remark = unpack(move)
  local record = call('HGET', prefix .. 'movable', id)
  if record then
    local ranked, serial = prefix .. 'ranked:' .. name, string.sub(record, 1, SERIAL_WIDTH)
    if how ~= 'up_to' or tonumber(priority) < tonumber(call('ZSCORE', ranked, serial .. id)) then
      call(how == 'by' and 'ZINCRBY' or 'ZADD', ranked, priority, serial .. id)
      if remark ~= '' then
        call('HSET', prefix .. 'movable', id, string.match(record, '^[^\t]*') .. '\t' .. remark)
      end
      host_named(name)
    end
  end
end
save()
