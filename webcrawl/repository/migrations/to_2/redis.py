"""The steps that bring a crawl in Redis to format 2, and the store that stands in for them.

A step yields after each batch, so that the migration can renew its lock.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from webcrawl.core.containers import batches
from webcrawl.frontier.contract import Done, State, Tally
from webcrawl.frontier.redis.errors import CrawlLostError
from webcrawl.frontier.redis.schedule import RedisSchedule
from webcrawl.frontier.redis.shards import Shards
from webcrawl.frontier.redis.store import RedisStore
from webcrawl.frontier.schedule import Scheduled
from webcrawl.repository.migrations.to_2.duplicates import file_again
from webcrawl.repository.migrations.to_2.state import RULES, SHARED, SOURCES, destination

_BATCH = 1000

# In each script, KEYS[1] is a shard's prefix.
_RENAME_KEYS = """
for i = 1, #ARGV, 2 do
  local old, new = KEYS[1] .. ARGV[i], KEYS[1] .. ARGV[i + 1]
  if redis.call('EXISTS', old) == 1 then redis.call('RENAME', old, new) end
end
"""
_RENAME_FIELDS = """
for i = 3, #ARGV do
  local key = KEYS[1] .. ARGV[i]
  for _, name in ipairs(redis.call('HKEYS', key)) do
    if string.sub(name, 1, #ARGV[1]) == ARGV[1] then
      local new = ARGV[2] .. string.sub(name, #ARGV[1] + 1)
      redis.call('HSET', key, new, redis.call('HGET', key, name))
      redis.call('HDEL', key, name)
    end
  end
end
"""
_GET_EITHER = """
local key = KEYS[1] .. (redis.call('EXISTS', KEYS[1] .. ARGV[1]) == 1 and ARGV[1] or ARGV[2])
return redis.call('HGETALL', key)
"""
_FIND_SCHEDULED = """
local key = KEYS[1] .. (redis.call('EXISTS', KEYS[1] .. 'shelf') == 1 and 'shelf' or 'schedule')
local found = {}
for _, id in ipairs(ARGV) do
  local entry = redis.call('HGET', key, id)
  if entry then table.insert(found, {id, redis.call('ZSCORE', KEYS[1] .. 'dues', id), entry}) end
end
return found
"""
_UNKNOWN = """
local unknown = {}
for _, id in ipairs(ARGV) do
  local known = redis.call('HEXISTS', KEYS[1] .. 'parked', id)
  for digits = 1, 20 do
    known = known + redis.call('SISMEMBER', KEYS[1] .. 'seen:' .. string.sub(id, -digits), id)
  end
  if known == 0 then table.insert(unknown, id) end
end
return unknown
"""


def rename_shard_keys(shards: Shards) -> Iterator[None]:
    """Rename the keys of which a shard has one.

    Every script of format 1 fails without `tally`. So from here on, an old worker that had stalled
    for long enough to pass for dead stops as soon as it wakes, and cannot damage the crawl.
    """
    for shard in shards:
        names = ("tally", "counts", "chores", "background", "shelf", "schedule")
        shards.client.eval(_RENAME_KEYS, 1, shards.key(shard), *names)
        shards.client.eval(_RENAME_FIELDS, 1, shards.key(shard), "chores", "background", "counts")
        yield


def move_crawl_state(shards: Shards) -> Iterator[None]:
    """Copy each value and then delete the old one, since the two may be on different servers."""
    for source in SOURCES:
        key = _key_of(shards, source)
        for batch in batches(shards.client.hscan_iter(key, count=_BATCH), _BATCH):
            moves = [(n, to, value) for n, value in batch if (to := destination(source, n))]
            shards.ask(
                ("HSETNX", shards.key(shards.of_host(section), f"crawl:{section}"), name, value)
                for _, (section, name), value in moves
                if value
            )
            shards.ask(("HDEL", key, name) for name, _, _ in moves)
            yield


def rename_host_state(shards: Shards) -> Iterator[None]:
    """Scan for the keys, because a host can have state without ever having been queued.

    The scan has no pattern, so that it yields often even among the keys of other crawls.
    """
    prefixes = {shards.key(shard) for shard in shards}
    for keys in batches(shards.client.scan_iter(count=_BATCH), _BATCH):
        hosts: dict[str, list[str]] = {}
        for tag, _, host in (key.partition("}:notes:") for key in keys):
            if host and (prefix := tag + "}:") in prefixes:
                hosts.setdefault(prefix, []).append(host)
        for prefix, names in hosts.items():
            old = [f"notes:{host}" for host in names]
            shards.client.eval(_RENAME_FIELDS, 1, prefix, "witness ", "probe ", *old)
            pairs = [f"{kind}:{host}" for host in names for kind in ("notes", "state")]
            shards.client.eval(_RENAME_KEYS, 1, prefix, *pairs)
        yield


def rename_host_counts(shards: Shards) -> Iterator[None]:
    for shard in shards:
        hosts = shards.client.sscan_iter(shards.key(shard, "hosts"), count=_BATCH)
        for keys in batches((f"host:{host}" for host in hosts), _BATCH):
            shards.client.eval(_RENAME_FIELDS, 1, shards.key(shard), "chores", "background", *keys)
            yield


def shorten_sketches(shards: Shards) -> Iterator[None]:
    store = RedisStore(shards, "")
    measure = store.crawl_state("crawl").get("similarity")
    shards.ask(("UNLINK", shards.key(shard, "buckets")) for shard in shards)
    for _, batch in shards.scan(shards.client.hscan_iter, "originals"):
        file_again(store.index, (record for _, record in batch), measure)
        yield


# A crawl stores how many of these it has had, so a new step goes at the end.
STEPS: list[Callable[[Shards], Iterator[None]]] = [
    rename_shard_keys,
    move_crawl_state,
    rename_host_state,
    rename_host_counts,
    shorten_sketches,
]


class Adapter(RedisStore):
    """A store that reads a crawl of format 1, or one at any point of its migration."""

    def __init__(self, shards: Shards, worker: str) -> None:
        super().__init__(shards, worker)
        self.schedule = _ScheduleAdapter(shards, lambda shard: None)

    def tally(self) -> Tally:
        total: Counter[str] = Counter()
        for shard in self.shards:
            if not (counts := self._either(shard, "tally", "counts")):
                raise CrawlLostError(self.shards.crawl_id)
            total.update({n.replace("chores", "background"): int(v) for n, v in counts.items()})
        return Tally(**total)

    def host_state(self, host: str) -> State:
        return self._either(self.shards.of_host(host), f"notes:{host}", f"state:{host}")

    def crawl_state(self, section: str) -> State:
        state = {}
        for source in {rule.source for rule in RULES if rule.section == section}:
            [values] = self.shards.ask([("HGETALL", _key_of(self.shards, source))])
            for name, value in values.items():
                if value and (to := destination(source, name)) and to[0] == section:
                    state[to[1]] = value
        return state | super().crawl_state(section)

    def unknown(self, entries: Sequence[Done]) -> set[int]:
        ids = [(self.shards.of_host(entry.host), str(entry.id)) for entry in entries]
        return set(map(int, _ask_each(self.shards, _UNKNOWN, ids)))

    def _either(self, shard: int, old: str, new: str) -> State:
        with self.shards.errors():
            flat = self.shards.client.eval(_GET_EITHER, 1, self.shards.key(shard), old, new)
        return dict(zip(flat[::2], flat[1::2], strict=True))


class _ScheduleAdapter(RedisSchedule):
    def _read(self, ids: list[tuple[int, str]]) -> list[Scheduled]:
        found = []
        for id_, due, entry in _ask_each(self._shards, _FIND_SCHEDULED, ids):
            host, _, payload = entry.partition(" ")
            found.append(Scheduled(int(id_), host, float(due), payload))
        return found


def _key_of(shards: Shards, source: str) -> str:
    if source == SHARED:
        return shards.shared_key
    return shards.key(shards.of_host(source), f"notes:{source}")


def _ask_each(shards: Shards, script: str, ids: list[tuple[int, str]]) -> Iterator[Any]:
    """Run a script on each shard with that shard's ids, and yield the rows of the replies."""
    with shards.errors():
        for shard in shards:
            for batch in batches((id_ for place, id_ in ids if place == shard), _BATCH):
                yield from shards.client.eval(script, 1, shards.key(shard), *batch)
