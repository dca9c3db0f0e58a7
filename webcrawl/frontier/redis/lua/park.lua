-- Keep what was refused, unless it has been queued, or is kept already with a lower rank.
-- In:  [[id, host, reason, payload, rank], ...]
-- Out: the worker's mark

for _, entry in ipairs(input) do
  local id, rank = entry[1], entry[5]
  local kept = call('HGET', prefix .. 'parked', id)
  if seen_bucket(id) and not (kept and cjson.decode(kept)[4] < rank) then park(unpack(entry)) end
end
return mark()
