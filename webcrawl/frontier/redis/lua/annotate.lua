-- Change hosts' notes. An empty value removes one.
-- In:  [[host, name, value], ...]
-- Out: the worker's mark

for _, note in ipairs(input) do
  local host, name, value = unpack(note)
  if value == '' then
    call('HDEL', prefix .. 'notes:' .. host, name)
  else
    call('HSET', prefix .. 'notes:' .. host, name, value)
  end
end
return mark()
