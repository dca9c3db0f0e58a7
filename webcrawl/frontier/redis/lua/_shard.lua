-- Every script of a shard starts with this file. It lists the shard's keys, and defines the
-- functions that the steps share.
--
-- KEYS[1]  the shard's prefix. It holds the hash tag, so every key below is in its slot.
-- KEYS[2]  the key `counts`. The prefix is no key, and a cluster answers TRYAGAIN to two keys of
--          which one is missing while their slot migrates. So no script sees a part of a shard.
-- ARGV[1]  the step's input, as JSON. Ids and priorities are strings, so that no digit is lost.
-- ARGV[2]  the worker, for the steps that leave a mark.
-- ARGV[3]  for those steps, the mark that the worker expects to find.
--
--   counts          hash: the shard's counts. It is made with the crawl, and missing if that is lost
--   seen:DIGITS     set of the ids ever queued (see `seen_bucket`)
--   hosts           set of the hosts' names
--   host:H          hash: due, pace, slots, turns, queued, background, leased, pages, hold
--   state:H         hash: what workers know about H, such as its robots.txt
--   crawl:S         hash: the section S of the crawl's state
--   levels:H        sorted set of the priorities at which H has a queue
--   queue:H:P       list of fixed entries' payloads
--   ranked:H        sorted set of movable entries, by priority: a serial number, and then the id
--   movable         hash: id -> that serial number, and then the payload
--   serial          the last of those numbers
--   ready           sorted set: the hosts that may be leased once due, by due time
--   ripe            sorted set: those that are due, by priority. Each name follows its due time
--   background      sorted set: the hosts with background fetches to lease, by due time
--   weight          what each queued entry takes off its host's priority
--   held            set of hosts
--   deferred        sorted set: [token, host, priority, payload], by due time
--   leases          hash: token -> [host, priority, payload, whether its turn is open, id]
--   deadlines       sorted set: tokens, by deadline
--   unpublished     hash: token -> [pages, size] of a lease that only waits to be published
--   parked          hash: id -> [host, reason, payload, rank]
--   refusals        hash: reason -> how many are parked for it
--   schedule        hash: id -> host, a space and the payload
--   dues            sorted set: those ids, by due time
--   marks           hash: worker -> a count of its additions, by which it can tell a rollback
--   server          hash: the `id` of the server that last leased, and `since` when it has
--   reply:WORKER    the worker's latest grant, in case it asks for it again
--   moved:WORKER    how far the worker's latest batch of moves has come

local call, prefix, input = redis.call, KEYS[1], cjson.decode(ARGV[1])

if call('EXISTS', KEYS[2]) == 0 then
  return redis.error_reply('LOST no such crawl')
end

local clock = call('TIME')
local now = clock[1] + clock[2] / 1e6

local function count(name, change)
  if change ~= 0 then call('HINCRBY', prefix .. 'counts', name, change) end
end

local BACKGROUND, SPARES_BACKGROUND = '9007199254740992', 'max_pages_per_host'

local function background_count(priority)
  return (priority == BACKGROUND or priority == '-' .. BACKGROUND) and 1 or 0
end

-- A mark that has fallen back stays so until the worker has seen it, whatever replies get lost.
local function mark()
  local kept = tonumber(call('HGET', prefix .. 'marks', ARGV[2])) or 0
  if kept < tonumber(ARGV[3]) then return kept end
  return call('HINCRBY', prefix .. 'marks', ARGV[2], 1)
end

-- Hosts are loaded once, changed in place, and written back by `save`.
local loaded = {}
local NUMBERS = {'due', 'pace', 'slots', 'turns', 'queued', 'background', 'leased', 'pages'}

local function held_count(host)
  return host.hold ~= '' and host.queued or 0
end

local function free_background(host)
  return (host.hold == '' or host.hold == SPARES_BACKGROUND) and host.background or 0
end

local function host_named(name)
  if loaded[name] then return loaded[name] end
  local stored = call('HMGET', prefix .. 'host:' .. name, 'hold', unpack(NUMBERS))
  local host = {name = name, hold = stored[1] or '', additions = 0}
  for i, field in ipairs(NUMBERS) do host[field] = tonumber(stored[i + 1]) or 0 end
  if not stored[1] then
    host.slots = 1
    count('hosts', call('SADD', prefix .. 'hosts', name))
  end
  host.was = {queued = host.queued, leased = host.leased, held = held_count(host), hold = host.hold,
    due = host.due, background = free_background(host)}
  loaded[name] = host
  return host
end

-- Return the priority of a host's next entry, and its member of `ranked` if it is movable.
local function head_of(name)
  local level = call('ZRANGE', prefix .. 'levels:' .. name, 0, 0)[1]
  local member, priority = unpack(call('ZRANGE', prefix .. 'ranked:' .. name, 0, 0, 'WITHSCORES'))
  if member and not (level and tonumber(level) < tonumber(priority)) then return priority, member end
  assert(level, 'LOST a queue')
  return level
end

local DUE_WIDTH, SERIAL_WIDTH = 18, 10
local weight = tonumber(call('GET', prefix .. 'weight')) or 0

local function ripe_member(due, name)
  return string.format('%018.6f', due) .. name
end

-- Put a host in `ready` or `ripe`, or take it out of both.
local function update_sets(host)
  local is_ready = host.queued > 0 and host.turns < host.slots and host.hold == ''
  call('ZREM', prefix .. 'ripe', ripe_member(host.was.due, host.name))
  if is_ready and host.due > now then
    return call('ZADD', prefix .. 'ready', host.due, host.name)
  end
  call('ZREM', prefix .. 'ready', host.name)
  if is_ready then
    local priority = head_of(host.name) - weight * host.queued
    call('ZADD', prefix .. 'ripe', priority, ripe_member(host.due, host.name))
  end
end

local function update_background(host)
  if free_background(host) > 0 and host.turns < host.slots then
    call('ZADD', prefix .. 'background', host.due, host.name)
  elseif host.was.background > 0 then
    call('ZREM', prefix .. 'background', host.name)
  end
end

local function save()
  for name, host in pairs(loaded) do
    call('HSET', prefix .. 'host:' .. name, 'hold', host.hold, 'due', host.due, 'pace', host.pace,
      'slots', host.slots, 'turns', host.turns, 'queued', host.queued, 'leased', host.leased,
      'pages', host.pages, 'background', host.background)
    update_sets(host)
    update_background(host)
    if host.hold ~= host.was.hold then
      call(host.hold == '' and 'SREM' or 'SADD', prefix .. 'held', name)
    end
    count('moves', host.additions)
    count('queued', host.queued - host.was.queued)
    count('leased', host.leased - host.was.leased)
    count('held', held_count(host) - host.was.held)
    count('background', free_background(host) - host.was.background)
  end
  loaded = {}
end

-- Redis keeps a set of up to 512 integers in 8 bytes each. So the seen set is a tree of such
-- sets, named by the ids' last digits: an id goes into the first on its path that has room.
-- Return that set, or nil if the id is on its path already.
local full = {}
local function seen_bucket(id)
  for digits = 1, 20 do
    local bucket = prefix .. 'seen:' .. string.sub(id, -digits)
    if call('SISMEMBER', bucket, id) == 1 then return nil end
    full[bucket] = full[bucket] or call('SCARD', bucket) >= 512
    if not full[bucket] then return bucket end
  end
end

-- Add an id to the seen set, and return whether it is new there.
local function add_to_seen(id)
  local bucket = seen_bucket(id)
  return bucket and call('SADD', bucket, id)
end

local function queue_of(name, priority)
  return prefix .. 'queue:' .. name .. ':' .. priority
end

-- Queue an entry. It is movable if it has an id.
local function enqueue(name, priority, payload, id, in_front)
  local host = host_named(name)
  if id then
    local serial = string.format('%010x', in_front and 0 or call('INCR', prefix .. 'serial'))
    call('HSET', prefix .. 'movable', id, serial .. payload)
    call('ZADD', prefix .. 'ranked:' .. name, priority, serial .. id)
  elseif call(in_front and 'LPUSH' or 'RPUSH', queue_of(name, priority), payload) == 1 then
    call('ZADD', prefix .. 'levels:' .. name, priority, priority)
  end
  host.queued, host.background = host.queued + 1, host.background + background_count(priority)
  host.additions = host.additions + 1
end

local function unpark(id)
  local parked = call('HGET', prefix .. 'parked', id)
  if parked then
    call('HDEL', prefix .. 'parked', id)
    call('HINCRBY', prefix .. 'refusals', cjson.decode(parked)[2], -1)
  end
  return parked
end

local function park(id, name, reason, payload, rank)
  unpark(id)
  call('HSET', prefix .. 'parked', id, cjson.encode({name, reason, payload, rank or 0}))
  call('HINCRBY', prefix .. 'refusals', reason, 1)
end

local function schedule(id, name, due, payload)
  call('HSET', prefix .. 'schedule', id, name .. ' ' .. payload)
  call('ZADD', prefix .. 'dues', due, id)
end

-- Return the host and the payload of a scheduled entry.
local function scheduled(id)
  return string.match(call('HGET', prefix .. 'schedule', id) or '', '^(%S+) (.*)')
end

local function lease_of(token)
  local lease = call('HGET', prefix .. 'leases', token)
  return lease and cjson.decode(lease)
end

local function open_lease(token, ttl, host, priority, payload, id)
  call('HSET', prefix .. 'leases', token, cjson.encode({host.name, priority, payload, true, id}))
  call('ZADD', prefix .. 'deadlines', now + ttl, token)
  host.turns, host.leased = host.turns + 1, host.leased + 1
end

-- A server that has taken over may not have heard of the latest requests, and workers may use the
-- old one for a moment longer. So each host with a pace first waits that long once more.
-- Return whether this host has to.
local HANDOVER, took_over_at = 1, nil
local function postpone_after_failover(host)
  if not took_over_at then
    local info = redis.pcall('INFO', 'replication')
    local id = type(info) == 'string' and string.match(info, 'master_replid:(%x+)') or ''
    local known, since = unpack(call('HMGET', prefix .. 'server', 'id', 'since'))
    took_over_at = known == id and tonumber(since) or known and now + HANDOVER or 0
    if known ~= id then call('HSET', prefix .. 'server', 'id', id, 'since', took_over_at) end
  end
  if host.pace == 0 or took_over_at + host.pace <= now then return false end
  host.due = took_over_at + host.pace
  return true
end

local function close_turn(host, wait, asked)
  host.turns = host.turns - 1
  if asked or wait > 0 then host.due = math.max(host.due, now + wait) end
end

local function count_fetched(host, pages, size)
  host.pages = host.pages + pages
  count('pages', pages)
  count('size', size)
end

local function end_lease(token, lease, least_pace)
  local host = host_named(lease[1])
  if lease[4] then close_turn(host, math.max(host.pace, least_pace or 0)) end
  local counted = call('HGET', prefix .. 'unpublished', token)
  if counted then
    local pages, size = unpack(cjson.decode(counted))
    count_fetched(host, -pages, -size)
    count('unpublished', -call('HDEL', prefix .. 'unpublished', token))
  else
    host.leased = host.leased - 1
  end
  call('HDEL', prefix .. 'leases', token)
  call('ZREM', prefix .. 'deadlines', token)
  count('moves', 1)
  return host
end

local function return_lease(token, lease, least_pace)
  enqueue(lease[1], lease[2], lease[3], lease[5], true)
  return end_lease(token, lease, least_pace)
end
