"""The duplicate index in Redis."""

from collections.abc import Iterable, Sequence

from webcrawl.frontier.redis.shards import Shards, by_shard
from webcrawl.policy.duplicates.index import BUCKET_SIZE, Original


class RedisIndex:
    """The index has two hashes in each shard: `originals` by id, and `buckets` by token."""

    def __init__(self, shards: Shards) -> None:
        self._shards = shards

    def file(self, originals: Sequence[Original]) -> None:
        # Records come first, so that a bucket never names one that is missing.
        self._shards.ask(("HSET", self._key_of(o), o.id, o.encode()) for o in originals)
        self._run("file", originals)

    def find(self, ids: Sequence[int]) -> list[Original]:
        return list(map(Original.decode, self._get("originals", ids).values()))

    def withdraw(self, originals: Sequence[Original]) -> None:
        self._run("withdraw", originals)
        self._shards.ask(("HDEL", self._key_of(o), o.id) for o in originals)

    def candidates(self, tokens: Iterable[int]) -> dict[int, list[Original]]:
        filed = self._get("buckets", tokens)
        buckets = {token: [int(id_) for id_ in ids.split()] for token, ids in filed.items()}
        records = self._get("originals", set().union(*buckets.values()))
        originals = {id_: Original.decode(record) for id_, record in records.items()}
        return {
            token: [originals[id_] for id_ in ids if id_ in originals]
            for token, ids in buckets.items()
        }

    def _key_of(self, original: Original) -> str:
        return self._shards.key(original.id % self._shards.count, "originals")

    def _run(self, script: str, originals: Sequence[Original]) -> None:
        pairs = ((token, one.id) for one in originals for token in one.signature.tokens)
        rows = ((t % self._shards.count, (str(t), str(id_), BUCKET_SIZE)) for t, id_ in pairs)
        self._shards.run_each(script, rows)

    def _get(self, name: str, fields: Iterable[int]) -> dict[int, str]:
        shares = by_shard((field % self._shards.count, field) for field in fields)
        replies = self._shards.ask(
            ("HMGET", self._shards.key(shard, name), *share) for shard, share in shares.items()
        )
        return {
            field: value
            for share, values in zip(shares.values(), replies, strict=True)
            for field, value in zip(share, values, strict=True)
            if value
        }
