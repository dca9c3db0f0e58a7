"""Bad spells: times at which a host that was answering well answers wrongly for every URL.

An answer that may be part of one is a *doubt*. A good answer to a later request clears the doubts.
When too many are open, a *control* is fetched, which is a page that is known to be good. If no
control is good, the host has a bad spell. If one is, the spell may have just ended, so one of the
doubted URLs is asked again as a *sample*. If it answers as before, the answers were the pages' own.

Answers are compared by their *sign*: an error's status, a redirect's target, or a page's wording.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable
from typing import NamedTuple

import xxhash

from webcrawl.documents.model import Document
from webcrawl.policy.entry import Entry
from webcrawl.policy.traps.evidence import HostState
from webcrawl.urls.resolve import target_of

GONE = ("404", "410")
MOST_RETRIES = 5  # A URL that falls into one spell after another is not fetched again for ever.

_MOST_CONTROLS = 3
_MOST_VOUCHED = 8
_ENOUGH, _ENOUGH_OF_COMMON, _ENOUGH_OF_VOUCHED = 3, 5, 20
# These are the ids and times by which the copies of one notice differ.
_INCIDENTAL = re.compile(r"(?<![\w.:-])(?=[\w.:-]{8})[\w.:-]*?\d[\w.:-]*+|\d\d:\d\d")
_DIGIT = re.compile(r"\d")
_SAMPLE = 2000


class Doubt(NamedTuple):
    at: float
    sign: str
    retry: str | None  # If the answer was recorded, this entry fetches its URL again.


class Control(NamedTuple):
    url: str
    sign: str  # It had this sign when it was good. It is empty if that is not known.


class Spell(NamedTuple):
    """A bad spell, which is only suspected until every control has failed."""

    signs: list[str]
    controls: list[str]
    failures: int = 0
    sample: str = ""  # A control was good, and this URL is to be asked next.

    @property
    def is_certain(self) -> bool:
        return self.failures >= len(self.controls)

    @property
    def control(self) -> str:
        return self.sample or self.controls[self.failures % len(self.controls)]


def sign_of_redirect(target: str) -> str:
    return f"to {target.partition('?')[0]}"


def sign_of_page(url: str, document: Document, checksum: int | None) -> str:
    """Return a sign that two pages share if they differ only in an id, a time or their own URL."""
    if not (document.title or document.text):
        return f"page {checksum}"
    words = f"{document.title}\n{document.text[:_SAMPLE]}"
    if len(target := target_of(url)) > 1:
        words = words.replace(target, "")
    links = (link.key for link in document.links[:20] if "?" not in link.key and link.key != url)
    lines = (_INCIDENTAL.sub("", one) if _DIGIT.search(one) else one for one in words.split("\n"))
    parts = "\n".join([*lines, *links])
    return f"page {xxhash.xxh3_64_hexdigest(parts.encode('utf-8', 'replace'))}"


class Health:
    """The doubts, the controls and the spell of one origin, in its host's state."""

    def __init__(self, state: HostState, origin: str) -> None:
        self._state = state
        self._spell, self._controls = f"spell {origin}", f"controls {origin}"
        self._vouched, self._doubt = f"vouched {origin}", f"doubt {origin} "

    @property
    def spell(self) -> Spell | None:
        stored = self._state.read(self._spell)
        return Spell(*stored) if stored else None

    @spell.setter
    def spell(self, spell: Spell | None) -> None:
        self._state.write(self._spell, spell)

    @property
    def controls(self) -> list[Control]:
        return [Control(*one) for one in self._state.read(self._controls) or ()]

    def add_control(self, control: Control) -> None:
        """Keep the first control, which is usually the seed, and the latest few."""
        others = [one for one in self.controls if one.url != control.url]
        if not (control.sign and any(one.sign == control.sign for one in others)):
            kept = [*others[:1], *others[1:][2 - _MOST_CONTROLS :], control]
            self._state.write(self._controls, kept)

    def drop_controls(self, urls: Iterable[str]) -> None:
        dropped = set(urls)
        self._state.write(self._controls, [c for c in self.controls if c.url not in dropped])

    def is_vouched(self, sign: str) -> bool:
        """Return whether the origin has given this sign for some pages while it was well."""
        return sign in (self._state.read(self._vouched) or ())

    def vouch(self, signs: Iterable[str]) -> None:
        known = dict.fromkeys([*(self._state.read(self._vouched) or ()), *signs])
        self._state.write(self._vouched, list(known)[-_MOST_VOUCHED:])

    def stop_vouching(self, signs: Container[str]) -> None:
        if known := self._state.read(self._vouched):
            self._state.write(self._vouched, [sign for sign in known if sign not in signs] or None)

    @property
    def doubts(self) -> dict[str, Doubt]:
        return {name: Doubt(*self._state.read(name)) for name in self._state.names(self._doubt)}

    def doubts_entry(self, id_: int) -> bool:
        return self._state.read(f"{self._doubt}{id_:x}") is not None

    def add_doubt(self, id_: int, doubt: Doubt) -> None:
        self._state.write(f"{self._doubt}{id_:x}", doubt)

    def clear_doubts(self, before: float) -> list[Doubt]:
        """Remove and return the doubts that arose before a time."""
        cleared = {name: doubt for name, doubt in self.doubts.items() if doubt.at <= before}
        for name in cleared:
            self._state.write(name, None)
        return list(cleared.values())

    def has_many_doubts(self, pages: int) -> bool:
        """Return whether the doubts call for a control, at a host that has given so many pages."""
        counts = Counter(doubt.sign for doubt in self.doubts.values())
        return any(count >= self._enough(sign, pages) for sign, count in counts.items())

    def _enough(self, sign: str, pages: int) -> int:
        """Return how many doubts of a sign call for a control. Healthy sites give some signs."""
        if self.is_vouched(sign):
            return _ENOUGH_OF_VOUCHED
        if sign.isdigit() and sign not in GONE:
            return _ENOUGH
        return _ENOUGH_OF_COMMON - (
            pages <= _ENOUGH_OF_COMMON
        )  # They may be all that a seed led to.

    def sample(self) -> str:
        """Return the URL of a recorded doubt of the commonest sign, or "" if there is none."""
        recorded = [doubt for doubt in self.doubts.values() if doubt.retry]
        counts = Counter(doubt.sign for doubt in recorded)
        chosen = max(recorded, key=lambda doubt: (counts[doubt.sign], -doubt.at), default=None)
        return Entry.decode(chosen.retry).url if chosen and chosen.retry else ""

    def suspect(self, spare: str | None, home: str | None) -> None:
        """Begin a spell that the controls will decide on, or trust the doubts if there are none.

        A page that had a doubted sign all along is no control. `spare` is one without a sign.
        All the controls may lie in a section that is gone, so the `home` page has the last word.
        """
        signs = sorted({doubt.sign for doubt in self.doubts.values()})
        urls = [control.url for control in self.controls if control.sign not in signs]
        # Notices and redirects often spare the home page, which is usually the first control.
        if len(urls) == _MOST_CONTROLS and not any(sign.startswith("4") for sign in signs):
            del urls[0]
        if spare and not self.controls and all(map(str.isdigit, signs)):
            urls = [spare]
        if urls and home and home not in urls and set(signs) <= set(GONE):
            urls.append(home)
        if urls:
            self.spell = Spell(sorted(set(signs) - self._own_signs(urls)), urls)
        else:
            self.clear_doubts(before=float("inf"))

    def _own_signs(self, controls: Iterable[str]) -> set[str]:
        """Return the wordings of doubted controls that no other doubted page shares.

        Such a control has merely changed. It must not fail for being the same as itself.
        """
        doubts = self.doubts
        counts = Counter(doubt.sign for doubt in doubts.values())
        own = (doubts.get(f"{self._doubt}{Entry.of(url).id:x}") for url in controls)
        signs = {doubt.sign for doubt in own if doubt and counts[doubt.sign] == 1 < len(doubts)}
        return {sign for sign in signs if sign.startswith("page ")}
