"""Parameters that never change a page, learnt from pairs of URLs that differ in one alone.

One pair that does differ clears the parameter for good at paths of that shape. And the pairs must
cover several different pages: a run of ids that all lead to one "please log in" shows nothing.
Nor does `page=1` say anything of `page=2`, so each value has to prove itself until many have.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from webcrawl.core.containers import Recent
from webcrawl.policy.duplicates.marks import HEADLINE, differing_kinds
from webcrawl.policy.duplicates.signature import Signature
from webcrawl.policy.traps.evidence import MAX_RULES, Finding, HostState, is_alike, is_spot_check
from webcrawl.policy.traps.shapes import Address, is_token

PAIRS = 5
PAGES = 3
PAIRS_AT_A_PATH = 2  # This does not apply to a session's id, which is the same all over a site.
PAIRS_OF_ONE_PAGE = 20  # For a session's id, this many pairs are enough even from a single page.

VALUES = 10

_KEY = "alias "
_KEY_AT_PATH = "alias-at "
_MATTERS = -1
_MOST_ARGUMENTS = 12
_LONGEST_VALUE = 40


class Record(NamedTuple):
    pairs: int
    pages: list[int]
    values: list[str]
    example: list[str]


class Alias(NamedTuple):
    stands_for: str  # the key without the parameters that do not count
    evidence: str
    is_known: bool  # whether this worker has fetched that page under some name
    is_session: bool


class _Sample(NamedTuple):
    key: str
    digest: int
    cluster: tuple[str, int]
    leads: int
    signature: Signature | None  # It is kept only for a URL with a token.


class Aliases:
    def __init__(self) -> None:
        # A sample's key is the page's key without one parameter, and that parameter's name or "".
        self._samples: Recent[tuple[str, str], _Sample] = Recent(20_000)

    def learn(self, finding: Finding, state: HostState) -> None:
        page, content = finding.page, finding.content
        if content.not_found is not None or len(page.arguments) > _MOST_ARGUMENTS:
            return
        has_token = any(is_token(page.value(name)) for name in page.names)
        signature = finding.signature if has_token else None
        sample = _Sample(str(page), content.digest, finding.cluster, content.leads, signature)
        self._samples[str(page.without(*_ignorable_names(page, state))), ""] = sample
        for name in page.names:
            rest = str(page.without(name))
            sibling, bare = self._samples.get((rest, name)), self._samples.get((rest, ""))
            self._samples[rest, name] = sample
            # A session's first page has no id yet, and may well differ for that reason.
            is_session = is_token(page.value(name))
            if sibling and sibling.key != sample.key:
                _record_pair(state, page, name, sample, sibling)
            elif bare and bare.key == rest and (_agree(sample, bare) or not is_session):
                _record_pair(state, page, name, sample, bare)

    def alias(self, page: Address, state: HostState) -> Alias | None:
        if not (names := _ignorable_names(page, state)):
            return None
        is_session = any(is_token(page.value(name)) for name in names)
        if not is_session and is_spot_check(page.without(*names)):
            return None
        evidence = _evidence(names[0], Record(*state.read(_KEY + names[0])))
        rest = str(page.without(*names))
        samples = (self._samples.get((rest, name)) for name in ["", *names])
        is_known = any(sample and sample.key != str(page) for sample in samples)
        return Alias(rest, evidence, is_known, is_session)


def is_withdrawn(page: Address, state: HostState) -> bool:
    """Return whether a URL is no longer taken for an alias."""
    return not _ignorable_names(page, state)


def rules_in(state: Mapping[str, Any]) -> Iterator[str]:
    """Yield the evidence against each parameter that a host's state marks as ignorable."""
    for name, stored in state.items():
        is_record = name.startswith(_KEY) and stored != _MATTERS
        if is_record and (record := Record(*stored)).pairs >= PAIRS:
            yield _evidence(name.removeprefix(_KEY), record)


def _evidence(name: str, record: Record) -> str:
    pairs, example = record.pairs, " and ".join(record.example)
    return f"the parameter {name} changed nothing in {pairs} pairs of pages, such as {example}"


def _agree(one: _Sample, other: _Sample) -> bool:
    return one.digest == other.digest or (one.cluster, one.leads) == (other.cluster, other.leads)


def _differ_in_teasers(one: _Sample, other: _Sample) -> bool:
    """Return whether two pages have the same title and headline, and most of their text."""
    if not (one.signature and other.signature and one.cluster != other.cluster):
        return one.cluster == other.cluster
    kinds = differing_kinds(one.signature.marks, other.signature.marks)
    has_same_subject = one.cluster[1] == other.cluster[1] and HEADLINE not in kinds
    return has_same_subject and is_alike(one.signature, other.signature)


def _record_pair(state: HostState, page: Address, name: str, one: _Sample, other: _Sample) -> None:
    at_path, value = _key_at_path(page, name), page.value(name)
    stored, before = state.read(_KEY + name), state.read(at_path)
    has_room = before is not None or len(state.names(_KEY_AT_PATH)) < MAX_RULES
    if _MATTERS in (stored, before):
        return
    # Under a session's id, a page's teasers may still change from one visit to the next.
    is_like = is_token(value) and _differ_in_teasers(one, other)
    if not (_agree(one, other) or (is_like and one.leads == other.leads)):
        if (has_room or stored) and not is_like:
            state.write(at_path if has_room else _KEY + name, _MATTERS)
        return
    if stored is None and len(state.names(_KEY)) >= MAX_RULES:
        return
    if has_room and not is_token(value):
        state.write(at_path, min((before or 0) + 1, PAIRS_AT_A_PATH))
    record = Record(*stored or (0, [], [], []))
    identity = other.digest if _agree(one, other) else other.cluster[1]
    if not _agree(one, other) and identity in record.pages and len(record.pages) < PAGES:
        return  # Pages that merely resemble each other must have several titles to prove anything.
    pages = list(dict.fromkeys([*record.pages, identity]))[:PAGES]
    values = [*record.values, value, Address.of(other.key).value(name)]
    values = list(dict.fromkeys(value[:_LONGEST_VALUE] for value in values))[:VALUES]
    state.write(_KEY + name, Record(record.pairs + 1, pages, values, [other.key, one.key]))


def _ignorable_names(page: Address, state: HostState) -> list[str]:
    return [name for name in page.names if _is_ignorable(page, name, state)]


def _is_ignorable(page: Address, name: str, state: HostState) -> bool:
    if (stored := state.read(_KEY + name)) in (None, _MATTERS):
        return False
    record, at_path = Record(*stored), state.read(_key_at_path(page, name)) or 0
    proven = record.pairs >= PAIRS and len(record.pages) >= PAGES
    if is_token(page.value(name)):
        return at_path != _MATTERS and (proven or record.pairs >= PAIRS_OF_ONE_PAGE)
    tried = page.value(name)[:_LONGEST_VALUE] in record.values or len(record.values) >= VALUES
    return proven and tried and at_path >= PAIRS_AT_A_PATH


def _key_at_path(page: Address, name: str) -> str:
    return f"{_KEY_AT_PATH}{name} {page.path_shape}"
