"""What is remembered of a page from one visit to the next."""

from typing import Any, NamedTuple, Self

from webcrawl.policy.revisits.evidence import Evidence


class Validators(NamedTuple):
    """The values that show a response to be the same as the last one, without parsing it."""

    body: int  # a checksum of the body
    etag: str | None = None
    modified: str | None = None


class History(NamedTuple):
    asked: float  # the time of the last visit
    seen: float  # the time of the last visit that showed what the page is like
    is_live: bool = False  # whether it was there, and could be indexed
    digest: int | None = None  # a digest of its main text, if it had any
    validators: Validators | None = None
    evidence: Evidence = Evidence()
    weight: float = 1  # its importance, where the mean is about 1
    claim: float = 0  # the last date of change that we believed from a sitemap or a feed
    hastened: bool = False  # whether that claim has brought the next visit forward
    outline: str = ""  # It is kept only while the page keeps changing. See versions.py.

    @classmethod
    def of(cls, record: list[Any]) -> Self:
        asked, seen, is_live, digest, validators, evidence, *rest = record
        validators = validators and Validators(*validators)
        return cls(asked, seen, is_live, digest, validators, Evidence.of(evidence), *rest)

    def after(self, now: float, *, changed: bool | None) -> "History":
        """Return the history after a visit.

        One that tells nothing, such as a failure, adds no evidence.
        """
        if changed is None:
            return self._replace(asked=now, hastened=False)
        evidence = self.evidence.after(now - self.seen, changed=changed)
        return self._replace(asked=now, seen=now, evidence=evidence, hastened=False)
