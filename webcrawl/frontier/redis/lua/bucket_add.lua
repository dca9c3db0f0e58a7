-- Add originals to the buckets of their tokens.
-- In:  [[token, the high half of an id, its low half], ...]
--      ARGV[2] is the most ids that a token may hold.

local function split()
  if pages == span then span = span * 2 end
  local old, new = pages - span / 2, pages
  pages = pages + 1
  local page, halves = call('HGET', FILED, old) or '', {[old] = {}, [new] = {}}
  for place = 1, #page, ENTRY do
    local token = struct.unpack('>I5', page, place)
    table.insert(halves[number_of(token)], string.sub(page, place, place + ENTRY - 1))
  end
  call('HSET', FILED, old, table.concat(halves[old]), new, table.concat(halves[new]))
end

for _, filing in ipairs(input) do
  local token, entry = filing[1], packed(unpack(filing))
  local page = page_of(token)
  local held = #places_of(packed(token), page)
  if held == 0 or (held < tonumber(ARGV[2]) and #places_of(entry, page) == 0) then
    call('HSET', FILED, number_of(token), page .. entry)
    entries = entries + 1
    if entries > pages * ENTRIES_PER_PAGE then split() end
  end
end
call('HSET', FILED, 'pages', pages, 'entries', entries)
