-- Return the leases that ran out, wake the entries and hosts that are due, and lease from the best.
-- In:  {worker, operation, limit, ttl, hosts: the most to lease from, offers: how many more to name,
--       background: whether to lease background fetches alone}
-- Out: JSON {leases: [[token, host, payload, host's pages, host's open leases, priority], ...],
--            states: {host: [name, value, ...]}, offers: [host, priority, ...], now, next_in}

local MOST_WOKEN = 1000

local reply_key = prefix .. 'reply:' .. input.worker
local previous = call('HMGET', reply_key, 'operation', 'reply')
if previous[1] == input.operation then return previous[2] end

local function due(key, limit, ...)
  return call('ZRANGEBYSCORE', prefix .. key, '-inf', now, 'LIMIT', 0, limit, ...)
end

for _, token in ipairs(due('deadlines', MOST_WOKEN)) do
  return_lease(token, lease_of(token))
end
for _, member in ipairs(due('deferred', MOST_WOKEN)) do
  call('ZREM', prefix .. 'deferred', member)
  local _, name, priority, payload = unpack(cjson.decode(member))
  count('queued', -1)
  count('background', -background_count(priority))
  enqueue(name, priority, payload)
end
for _, name in ipairs(due('ready', MOST_WOKEN)) do host_named(name) end
save()

local function ripe(count, ...)
  if count == 0 then return {} end
  return input.background and due('background', count, ...) or call('ZRANGE', prefix .. 'ripe', 0, count - 1, ...)
end

local function dequeue(host)
  local priority, member = head_of(host.name)
  if input.background and background_count(priority) == 0 then priority, member = BACKGROUND, nil end
  host.queued, host.background = host.queued - 1, host.background - background_count(priority)
  if member then
    local id = string.sub(member, SERIAL_WIDTH + 1)
    local record = assert(call('HGET', prefix .. 'movable', id), 'LOST an entry')
    call('HDEL', prefix .. 'movable', id)
    call('ZREM', prefix .. 'ranked:' .. host.name, member)
    return priority, string.sub(record, SERIAL_WIDTH + 1), id
  end
  local queue = queue_of(host.name, priority)
  local payload = call('LPOP', queue)
  if call('EXISTS', queue) == 0 then call('ZREM', prefix .. 'levels:' .. host.name, priority) end
  return priority, payload
end

local leases, states = {}, {}
for _, member in ipairs(ripe(input.hosts)) do
  local name = input.background and member or string.sub(member, DUE_WIDTH + 1)
  local host = host_named(name)
  local left = input.background and 'background' or 'queued'
  local is_due = not postpone_after_failover(host)
  while is_due and #leases < input.limit and host[left] > 0 and host.turns < host.slots do
    local token = input.worker .. '.' .. input.operation .. '.' .. #leases
    local priority, payload, id = dequeue(host)
    table.insert(leases, {token, name, payload, host.pages, host.leased, id and priority})
    states[name] = states[name] or call('HGETALL', prefix .. 'state:' .. name)
    open_lease(token, input.ttl, host, priority, payload, id)
  end
end
save()

local next_in = ripe(1)[1] and 0
for _, key in ipairs({input.background and 'background' or 'ready', 'deferred'}) do
  local first = call('ZRANGE', prefix .. key, 0, 0, 'WITHSCORES')[2]
  if first then next_in = math.min(next_in or math.huge, math.max(first - now, 0)) end
end

local reply = cjson.encode({leases = leases, states = states, offers = ripe(input.offers, 'WITHSCORES'),
  now = now, next_in = next_in})
if #leases > 0 then
  call('HSET', reply_key, 'operation', input.operation, 'reply', reply)
  call('EXPIRE', reply_key, 120)
end
return reply
