-- Add originals to the buckets of their tokens.
-- In:  [[token, id, the most ids that a token may hold], ...]
--
--   buckets   hash: token -> ids, separated by spaces

for _, filing in ipairs(input) do
  local token, id, size = unpack(filing)
  if call('HSETNX', prefix .. 'buckets', token, id) == 0 then
    local ids = call('HGET', prefix .. 'buckets', token)
    if not string.find(' ' .. ids .. ' ', ' ' .. id .. ' ', 1, true)
        and select(2, string.gsub(ids, '%S+', '')) < size then
      call('HSET', prefix .. 'buckets', token, ids .. ' ' .. id)
    end
  end
end
