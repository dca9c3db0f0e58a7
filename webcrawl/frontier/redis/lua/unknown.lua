-- Find the entries that the frontier has never met.
-- In:  [[id, host], ...]
-- Out: the ids that were neither queued nor parked

local unknown = {}
for _, row in ipairs(input) do
  if seen_bucket(row[1]) and call('HEXISTS', prefix .. 'parked', row[1]) == 0 then
    table.insert(unknown, row[1])
  end
end
return unknown
