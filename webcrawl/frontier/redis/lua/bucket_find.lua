-- Look up the originals that are filed under tokens.
-- In:  [[token], ...]
-- Out: [[token, the high half of an id, its low half], ...], in the order of their filing

local found = {}
for _, row in ipairs(input) do
  local page = page_of(row[1])
  for _, place in ipairs(places_of(packed(row[1]), page)) do
    local token, high, low = struct.unpack('>I5I4I4', page, place)
    table.insert(found, {token, high, low})
  end
end
return found
