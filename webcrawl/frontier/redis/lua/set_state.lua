-- Change the state of hosts, or of the crawl. An empty value deletes its name.
-- In:  [['state:HOST' or 'crawl:SECTION', name, value], ...]
-- Out: the worker's mark

for _, change in ipairs(input) do
  local key, name, value = unpack(change)
  if value == '' then
    call('HDEL', prefix .. key, name)
  else
    call('HSET', prefix .. key, name, value)
  end
end
return mark()
