"""The duplicate index in Redis."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from webcrawl.frontier.redis.shards import Shards, by_shard
from webcrawl.policy.duplicates.index import BUCKET_SIZE, Original

_HALF = 2**63


class RedisIndex:
    """The index has two hashes in each shard: `originals` by id, and `filed` by token."""

    def __init__(self, shards: Shards) -> None:
        self._shards = shards

    def file(self, originals: Sequence[Original]) -> None:
        # Records come first, so that a bucket never names one that is missing.
        self._shards.ask(("HSET", self._key_of(o), o.id, o.encode()) for o in originals)
        self._run("bucket_add", originals)

    def find(self, ids: Sequence[int]) -> list[Original]:
        return list(map(Original.decode, self._records(ids).values()))

    def withdraw(self, originals: Sequence[Original]) -> None:
        self._run("bucket_remove", originals)
        self._shards.ask(("HDEL", self._key_of(o), o.id) for o in originals)

    def candidates(self, tokens: Iterable[int]) -> dict[int, list[Original]]:
        places = {token: self._place_of(token) for token in tokens}
        asked = ((shard, [part]) for shard, part in set(places.values()))
        ids = defaultdict(list)
        for shard, rows in self._shards.run_each("bucket_find", asked):
            for part, high, low in rows:
                ids[shard, part].append((high << 32 | low) - _HALF)
        records = self._records(set().union(*ids.values()))
        originals = {id_: Original.decode(record) for id_, record in records.items()}
        return {
            token: [originals[id_] for id_ in ids[place] if id_ in originals]
            for token, place in places.items()
            if place in ids
        }

    def _place_of(self, token: int) -> tuple[int, int]:
        """Return a token's shard, and the 40 bits that stand for it there."""
        rest, shard = divmod(token, self._shards.count)
        return shard, (rest ^ rest >> 40) % 2**40

    def _key_of(self, original: Original) -> str:
        return self._shards.key(original.id % self._shards.count, "originals")

    def _run(self, script: str, originals: Sequence[Original]) -> None:
        rows = []
        for original in originals:
            halves = divmod(original.id + _HALF, 2**32)  # Lua's numbers have 53 bits.
            places = map(self._place_of, original.signature.tokens)
            rows += [(shard, (part, *halves)) for shard, part in places]
        self._shards.run_each(script, rows, str(BUCKET_SIZE))

    def _records(self, ids: Iterable[int]) -> dict[int, str]:
        shares = by_shard((id_ % self._shards.count, id_) for id_ in ids)
        replies = self._shards.ask(
            ("HMGET", self._shards.key(shard, "originals"), *share)
            for shard, share in shares.items()
        )
        return {
            id_: value
            for share, values in zip(shares.values(), replies, strict=True)
            for id_, value in zip(share, values, strict=True)
            if value
        }
