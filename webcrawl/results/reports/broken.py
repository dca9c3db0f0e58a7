"""The report on broken links, each with the pages that have it now."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from webcrawl.core import media_types
from webcrawl.core.database import scratch_database
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Role
from webcrawl.core.terminal import counted
from webcrawl.core.text_files import read_user_file
from webcrawl.documents.read import assets_in, reparse
from webcrawl.options import values
from webcrawl.repository.bodies import response_of
from webcrawl.repository.catalogue import Row
from webcrawl.results.coverage import FAULTY, INCOMPLETE, left_unchecked, why_incomplete
from webcrawl.results.pages import archived_html, archived_styles, present_links, present_listings
from webcrawl.results.query import Query
from webcrawl.results.reports.answers import Answers
from webcrawl.results.reports.fragments import Fragments


def report(
    query: Query, fail: bool, ignore: tuple[str, ...], ignore_file: Path | None, fragments: bool
) -> int:
    patterns = list(map(re.compile, [*ignore, *(_patterns(ignore_file) if ignore_file else ())]))
    status, answers = query.status(), Answers(query.catalogue)
    found = list(_broken_links(query, answers, fragments=fragments))
    rows = [row for row in found if not any(one.search(row["url"]) for one in patterns)]
    query.write(("problem", "status", "url"), rows, block="linked_from")

    ignored = f", and {len(found) - len(rows):,} ignored" if len(found) > len(rows) else ""
    cause = why_incomplete(status)
    query.say(f"{counted(len(rows), 'broken link')}{' so far' if cause else ''}{ignored}.")
    if count := len(answers.turned_away):
        query.say(f"{counted(count, 'outside link')} would not answer a crawler.")
    for remark in left_unchecked(status):
        query.say(remark)
    if cause:
        query.say(f"warning: this is incomplete: {cause}.")
    return (FAULTY if rows else INCOMPLETE if cause else 0) if fail else 0


def _patterns(path: Path) -> Iterator[str]:
    """Yield a file's patterns. A comment begins with `# `, so that a pattern can be `#fragment`."""
    lines = read_user_file(path).splitlines()
    for number, line in enumerate(map(str.strip, lines), 1):
        try:
            if line and not re.match(r"#(\s|$)", line):
                yield values.pattern(line)
        except ValueError as error:
            raise UserError(f"{path}, line {number}, cannot be used. {error}") from None


def _broken_links(query: Query, answers: Answers, *, fragments: bool) -> Iterator[Row]:
    """Yield the URLs that fail and are still linked to or are seeds, and then missing fragments."""
    job, catalogue = query.job, query.catalogue
    broken, sources = {row["key"]: row for row in answers.broken()}, defaultdict(set)
    wants_assets = any(row["role"] == Role.ASSET for row in broken.values())
    texts = defaultdict(set)

    def note(source: str, key: str, text: str = "") -> None:
        if key in broken:
            sources[key].add(source)
            texts[key].add(text)

    for source, link in present_links(catalogue):
        note(source, link.key, link.text)
    for sitemap, listing in present_listings(catalogue):
        note(sitemap, listing.key)
    for visit in archived_styles(catalogue) if wants_assets else ():
        for asset in assets_in(
            visit["url"], *response_of(visit, job, catalogue), media_types.CSS
        ).links:
            note(visit["url"], asset.key)
    with scratch_database() as db:
        targets = Fragments(db, lambda key: answers.route_from(key).end)
        for visit, head, content in archived_html(query) if fragments or wants_assets else ():
            if wants_assets:
                for asset in assets_in(visit["url"], head, content, "text/html").links:
                    note(visit["url"], asset.key)
            if fragments:
                targets.add(visit, *reparse(visit["url"], head, content))
        seeds = {key for (key,) in catalogue.tuples("SELECT key FROM urls WHERE parent IS NULL")}
        for key in sorted(broken.keys() & {*sources, *seeds}):
            row = broken[key]
            yield _row(row["url"], row["problem"], row["status"], sources[key], texts[key])
        for url, pages, words in targets.missing():
            yield _row(url, "missing_fragment", None, pages, words)


def _row(url: str, problem: str, status: int | None, sources: set[str], texts: set[str]) -> Row:
    origins = {"linked_from": tuple(sorted(sources)), "anchor_texts": sorted(texts - {""})}
    return {"problem": problem, "status": status, "url": url, **origins}
