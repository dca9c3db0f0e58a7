-- Change the state of hosts, or of the crawl. An empty value deletes its name.
-- In:  [['state' or 'crawl', the host or section, name, value], ...]
-- Out: the worker's mark

for _, change in ipairs(input) do
  local kind, owner, name, value = unpack(change)
  if value == '' then
    call('HDEL', prefix .. kind .. ':' .. owner, name)
  else
    call('HSET', prefix .. kind .. ':' .. owner, name, value)
  end
end
return mark()
