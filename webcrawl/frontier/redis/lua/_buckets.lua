-- The scripts of the duplicate index start with this file, after _shard.lua.
--
--   filed   hash: 'pages' and 'entries' -> their counts, and a page's number -> its entries
--
-- A field for each token would take far more memory. So an entry is 13 bytes, five of a token
-- and eight of an id, and a page holds a few dozen. The table grows by linear hashing (Litwin,
-- 1980): one page is split at a time, and a token's entries are always in one page.

local FILED, ENTRY, ENTRIES_PER_PAGE = prefix .. 'filed', 13, 32
local sizes = call('HMGET', FILED, 'pages', 'entries')
local pages, entries = tonumber(sizes[1]) or 1, tonumber(sizes[2]) or 0

local span = 1  -- This is the least power of two that is no less than the number of pages.
while span < pages do span = span * 2 end

local function number_of(token)
  return token % span < pages and token % span or token % (span / 2)
end

local function page_of(token)
  return call('HGET', FILED, number_of(token)) or ''
end

-- Return the places in a page of the entries that begin with these bytes.
local function places_of(start, page)
  local places, place = {}, string.find(page, start, 1, true)
  while place do
    if place % ENTRY == 1 then table.insert(places, place) end
    place = string.find(page, start, place + 1, true)
  end
  return places
end

local function packed(token, high, low)
  return high and struct.pack('>I5I4I4', token, high, low) or struct.pack('>I5', token)
end
