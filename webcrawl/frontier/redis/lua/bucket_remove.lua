-- Take originals out of their buckets.
-- In:  [[token, the high half of an id, its low half], ...]

for _, filing in ipairs(input) do
  local page = page_of(filing[1])
  local place = places_of(packed(unpack(filing)), page)[1]
  if place then
    local rest = string.sub(page, 1, place - 1) .. string.sub(page, place + ENTRY)
    call('HSET', FILED, number_of(filing[1]), rest)
    call('HINCRBY', FILED, 'entries', -1)
  end
end
