-- Take originals out of their buckets.
-- In:  [[token, id, a bucket size that is not used], ...]

for _, filing in ipairs(input) do
  local token, id = unpack(filing)
  local others = {}
  for other in string.gmatch(call('HGET', prefix .. 'buckets', token) or '', '%S+') do
    if other ~= id then table.insert(others, other) end
  end
  if #others > 0 then
    call('HSET', prefix .. 'buckets', token, table.concat(others, ' '))
  else
    call('HDEL', prefix .. 'buckets', token)
  end
end
