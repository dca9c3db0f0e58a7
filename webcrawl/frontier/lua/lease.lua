-- Return the leases that ran out, queue what was deferred until now, and lease from due hosts.
-- In:  {worker, operation, limit, ttl}
-- Out: JSON {leases: [[token, host, payload, host's pages, host's open leases], ...],
--            notes: {host: [name, value, ...]}, now, next_in}

local UPKEEP = 1000

local reply_key = prefix .. 'reply:' .. input.worker
local previous = call('HMGET', reply_key, 'operation', 'reply')
if previous[1] == input.operation then return previous[2] end

local function due(key, limit)
  return call('ZRANGEBYSCORE', prefix .. key, '-inf', now, 'LIMIT', 0, limit)
end

for _, token in ipairs(due('deadlines', UPKEEP)) do
  return_lease(token, lease_of(token))
end
for _, member in ipairs(due('deferred', UPKEEP)) do
  call('ZREM', prefix .. 'deferred', member)
  count('queued', -1)
  enqueue(select(2, unpack(cjson.decode(member))))
end
save()

local function dequeue(host)
  local levels = prefix .. 'levels:' .. host.name
  local priority = call('ZRANGE', levels, 0, 0)[1]
  assert(priority, 'LOST a queue')
  local queue = prefix .. 'queue:' .. host.name .. ':' .. priority
  local payload = call('LPOP', queue)
  if call('EXISTS', queue) == 0 then call('ZREM', levels, priority) end
  host.queued = host.queued - 1
  return priority, payload
end

local leases, notes = {}, {}
for _, name in ipairs(due('ready', input.limit)) do
  local host = host_named(name)
  while #leases < input.limit and host.queued > 0 and host.turns < host.slots do
    local token = input.worker .. '.' .. input.operation .. '.' .. #leases
    local priority, payload = dequeue(host)
    call('HSET', prefix .. 'leases', token, cjson.encode({name, priority, payload, true}))
    call('ZADD', prefix .. 'deadlines', now + input.ttl, token)
    table.insert(leases, {token, name, payload, host.pages, host.leased})
    notes[name] = notes[name] or call('HGETALL', prefix .. 'notes:' .. name)
    host.turns, host.leased = host.turns + 1, host.leased + 1
  end
end
save()

local next_in
for _, key in ipairs({'ready', 'deferred'}) do
  local first = call('ZRANGE', prefix .. key, 0, 0, 'WITHSCORES')[2]
  if first then next_in = math.min(next_in or math.huge, math.max(first - now, 0)) end
end

local reply = cjson.encode({leases = leases, notes = notes, now = now, next_in = next_in})
if #leases > 0 then
  call('HSET', reply_key, 'operation', input.operation, 'reply', reply)
  call('EXPIRE', reply_key, 120)
end
return reply
