-- Look up entries in the revisit schedule.
-- In:  [[id], ...]
-- Out: [[id, host, due, payload], ...] for those that are on the schedule

local found = {}
for _, row in ipairs(input) do
  local name, payload = scheduled(row[1])
  if name then
    table.insert(found, {row[1], name, call('ZSCORE', prefix .. 'dues', row[1]), payload})
  end
end
return found
