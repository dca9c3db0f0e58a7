"""The duplicate index in Redis."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from webcrawl.frontier.redis.shards import Shards
from webcrawl.policy.duplicates.index import BUCKET_SIZE, Original


class RedisIndex:
    """Two hashes in each shard: `originals` by id, and `buckets` by token."""

    def __init__(self, shards: Shards) -> None:
        self._shards = shards

    def file(self, originals: Sequence[Original]) -> None:
        shards = self._shards
        # Records come first, so that a bucket never names one that is missing.
        shards.ask(
            ("HSET", shards.key(o.id % shards.count, "originals"), o.id, o.encode())
            for o in originals
        )
        filings = [
            (token % shards.count, (str(token), str(original.id), BUCKET_SIZE))
            for original in originals
            for token in original.signature.tokens
        ]
        shards.run_each("file", filings)

    def find(self, ids: Sequence[int]) -> list[Original]:
        return list(map(Original.decode, self._get("originals", ids).values()))

    def withdraw(self, originals: Sequence[Original]) -> None:
        shards = self._shards
        filings = [
            (token % shards.count, (str(token), str(original.id)))
            for original in originals
            for token in original.signature.tokens
        ]
        shards.run_each("withdraw", filings)
        shards.ask(("HDEL", shards.key(o.id % shards.count, "originals"), o.id) for o in originals)

    def candidates(self, tokens: Iterable[int]) -> dict[int, list[Original]]:
        filed = self._get("buckets", tokens)
        buckets = {token: [int(id_) for id_ in ids.split()] for token, ids in filed.items()}
        records = self._get("originals", set().union(*buckets.values()))
        originals = {id_: Original.decode(record) for id_, record in records.items()}
        return {
            token: [originals[id_] for id_ in ids if id_ in originals]
            for token, ids in buckets.items()
        }

    def _get(self, name: str, fields: Iterable[int]) -> dict[int, str]:
        by_shard = defaultdict(list)
        for field in fields:
            by_shard[field % self._shards.count].append(field)
        replies = self._shards.ask(
            ("HMGET", self._shards.key(shard, name), *share) for shard, share in by_shard.items()
        )
        return {
            field: value
            for share, values in zip(by_shard.values(), replies, strict=True)
            for field, value in zip(share, values, strict=True)
            if value
        }
