-- Queue fixed entries anew, if they are still where they were.
-- In:  [[id, host, priority, payload, whether it is movable, old priority, old payload], ...]

for _, entry in ipairs(input) do
  local id, name, priority, payload, movable, level, was = unpack(entry)
  local queue = queue_of(name, level)
  if call('LREM', queue, 1, was) == 1 then
    if call('EXISTS', queue) == 0 then call('ZREM', prefix .. 'levels:' .. name, level) end
    local host = host_named(name)
    host.queued, host.background = host.queued - 1, host.background - background_count(level)
    enqueue(name, priority, payload, movable and id)
  end
end
save()
