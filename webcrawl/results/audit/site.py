"""The checks that compare pages. Their facts are gathered in a scratch database."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from webcrawl.core.database import Database
from webcrawl.results.audit.checks import MOST_CLICKS, Check, Finding
from webcrawl.results.audit.targets import Targets, site_of
from webcrawl.urls.canonical import fingerprint


class Facts(NamedTuple):
    """What other pages' checks need to know of a page."""

    key: str
    url: str
    canonical: str | None  # This is set only if it names another page.
    is_noindex: bool
    is_listed: bool = False  # It is an HTML page that search engines are meant to list.
    duplicate_of: str | None = None  # This is a key.
    similarity: float | None = None
    title: str = ""
    description: str = ""
    language: str = ""
    anchors: str | None = None  # Each has a line. It is None if some may be unknown.
    has_whole_head: bool = False  # All of its hreflang links are known.


class Mention(NamedTuple):
    """A link to a fragment."""

    key: str
    fragment: str
    source: str
    text: str


_TABLES = (
    f"pages ({', '.join(Facts._fields)})",
    f"mentions ({', '.join(Mention._fields)})",
    "translations (source, key, code)",
)
_INDEXES = ("pages (key)", "translations (source, key)", "mentions (key)")
_REPEATED = """
    SELECT url, {0} FROM (
        SELECT url, {0}, count(*) OVER (PARTITION BY {0}, language, {1}) AS copies
        FROM pages WHERE is_listed AND duplicate_of IS NULL AND {0} != ''
    ) WHERE copies > 1
"""
_ORIGIN = "substr(key, 1, instr(substr(key, 9), '/') + 7)"
# The versions of one text for several regions are meant to be alike.
_COPIES = """
    SELECT copy.url, original.url, copy.similarity
    FROM pages AS copy JOIN pages AS original ON original.key = copy.duplicate_of
    WHERE copy.is_listed AND original.is_listed AND NOT EXISTS (
        SELECT 1 FROM translations WHERE (source, key) = (copy.key, original.key))
"""
_CANONICALS = """
    SELECT page.url, page.canonical, target.canonical, target.is_noindex
    FROM pages AS page LEFT JOIN pages AS target ON target.key = page.canonical
    WHERE page.canonical NOT NULL
"""
_TRANSLATIONS = """
    SELECT page.url, link.key, code, target.has_whole_head AND link.key != page.key AND NOT EXISTS (
        SELECT 1 FROM translations WHERE (source, key) = (link.key, page.key))
    FROM translations AS link JOIN pages AS page ON page.key = link.source
    LEFT JOIN pages AS target ON target.key = link.key WHERE page.is_listed
"""
_MENTIONED = """
    SELECT url, key, anchors FROM pages
    WHERE key IN (SELECT key FROM mentions) AND anchors NOT NULL
"""


class Site:
    def __init__(self, db: Database, targets: Targets) -> None:
        self._db, self._targets = db, targets
        self._links: dict[int, array[int]] = {}  # These are fingerprints of keys.
        for table in _TABLES:
            db.execute(f"CREATE TABLE {table}")

    def add(
        self,
        facts: Facts,
        leads_to: "array[int]",
        mentions: Sequence[Mention],
        translations: Iterable[tuple[str, str]],
    ) -> None:
        self._db.insert("pages", [facts])
        self._db.insert("mentions", mentions)
        self._db.insert("translations", [(facts.key, key, code) for code, key in translations])
        self._links[fingerprint(facts.key)] = leads_to

    def finish(self) -> None:
        """Make the indexes. No page may be added afterwards."""
        for number, columns in enumerate(_INDEXES):
            self._db.execute(f"CREATE INDEX site_{number} ON {columns}")

    def facts_of(self, key: str) -> Facts | None:
        row = self._db.execute("SELECT * FROM pages WHERE key = ?", key).fetchone()
        return Facts(*row) if row else None

    def unlinked(self, keys: Iterable[str]) -> list[str]:
        """Return those of the keys that no other page links to."""
        by_print = {fingerprint(key): key for key in keys}
        left = set(by_print)
        for links in self._links.values():
            left.difference_update(links)
        return [by_print[one] for one in left]

    def findings(self, seeds: Iterable[str]) -> Iterator[Finding]:
        yield from self._of_fragments()
        yield from self._of_repeats()
        yield from self._of_canonicals()
        yield from self._of_translations()
        yield from self._of_depth(seeds)

    def _of_fragments(self) -> Iterator[Finding]:
        sql = "SELECT fragment, source, text FROM mentions WHERE key = ?"
        detail = "The page has no element with that id."
        for url, key, lines in self._db.execute(_MENTIONED):
            anchors = set(lines.split("\n"))
            for fragment, source, text in self._db.execute(sql, key):
                if fragment not in anchors:
                    yield Finding(Check.BROKEN_FRAGMENT, f"{url}#{fragment}", detail, source, text)

    def _of_repeats(self) -> Iterator[Finding]:
        for check, column in (
            (Check.REPEATED_TITLE, "title"),
            (Check.REPEATED_DESCRIPTION, "description"),
        ):
            for url, text in self._db.execute(_REPEATED.format(column, _ORIGIN)):
                yield Finding(check, url, f'Other pages have the same {column}: "{text[:300]}"')
        for url, original, similarity in self._db.execute(_COPIES):
            how = "the same text as" if similarity == 1 else "nearly the same text as"
            yield Finding(Check.DUPLICATE_CONTENT, url, f"It has {how} {original}")

    def _of_canonicals(self) -> Iterator[Finding]:
        for url, target, further, is_noindex in self._db.execute(_CANONICALS):
            verdict, start = self._targets.verdicts.get(target), f"Its canonical URL is {target}"
            if verdict and verdict.is_broken:
                yield Finding(Check.CANONICAL_BROKEN, url, f"{start}. {verdict.detail}")
            elif verdict and verdict.moved_to:
                yield Finding(Check.CANONICAL_CHAINED, url, f"{start}. {verdict.detail}")
            elif further:
                yield Finding(Check.CANONICAL_CHAINED, url, f"{start}, whose own is {further}")
            elif is_noindex:
                yield Finding(Check.CANONICAL_NOINDEX, url, f"{start}, which says noindex.")
            elif site_of(target) not in self._targets.sites:
                yield Finding(Check.CANONICAL_OTHER_SITE, url, f"It is at {site_of(target)}.")
            else:
                yield Finding(Check.CANONICAL_ELSEWHERE, url, start)

    def _of_translations(self) -> Iterator[Finding]:
        for url, key, code, lacks_return in self._db.execute(_TRANSLATIONS):
            if (verdict := self._targets.verdicts.get(key)) and verdict.is_broken:
                yield Finding(Check.HREFLANG_BROKEN, key, verdict.detail, url, code)
            elif lacks_return:
                detail = f'Its translation for "{code}", {key}, does not name it in return.'
                yield Finding(Check.HREFLANG_NO_RETURN, url, detail)

    def _of_depth(self, seeds: Iterable[str]) -> Iterator[Finding]:
        """Count clicks anew, since a crawl's own depth may come by way of a sitemap."""
        level = set(map(fingerprint, seeds)) & self._links.keys()
        clicks: dict[int, int] = {}
        depth = 0
        while level:
            clicks |= dict.fromkeys(level, depth)
            found: set[int] = set().union(*(self._links[page] for page in level))
            level = {page for page in found if page in self._links and page not in clicks}
            depth += 1
        for key, url in self._db.execute("SELECT key, url FROM pages WHERE is_listed"):
            if (count := clicks.get(fingerprint(key), 0)) > MOST_CLICKS:
                yield Finding(Check.DEEP_PAGE, url, f"It is {count} clicks from the start.")
