"""`webcrawl search` and `webcrawl show`. Each imports its slow modules only when it runs."""

import re
import sys
from collections.abc import Iterator
from difflib import get_close_matches

import click

from webcrawl.cli.parameters import at_option, job_argument, writes_rows
from webcrawl.core.errors import UserError
from webcrawl.core.outcomes import Outcome
from webcrawl.core.terminal import counted, printable, printable_lines, report_error
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Job
from webcrawl.results.option_types import whole_url
from webcrawl.results.output import opened
from webcrawl.results.query import Query

_COLUMNS = ("url", "title", "score", "fetched", "content_type", "duplicates", "snippet")


class _Search(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Keep click from taking a word such as -moon or --amend for an option of ours."""
        ours = ["--", *(name for option in self.get_params(ctx) for name in option.opts)]

        def is_word(arg: str) -> bool:
            """A slip in one of our options is no word, and nor is one with its value joined on."""
            is_like_ours = get_close_matches(arg.partition("=")[0], ours, cutoff=0.9)
            return len(arg) > 1 and not (is_like_ours or re.match(r"-s\w+=|-o\S+\.\w+$", arg))

        return super().parse_args(
            ctx, [f" {a}" if a[:1] == "-" and is_word(a) else a for a in args]
        )


@click.command(cls=_Search)
@job_argument
@click.argument("words", metavar="QUERY...", nargs=-1, required=True)
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="How many.")
@click.option("--skip", type=click.IntRange(0), default=0, help="Leave out the first so many.")
@writes_rows
def search(query: Query, words: tuple[str, ...], top: int, skip: int) -> None:
    """Search a job. A QUERY has words, "phrases", OR, -unwanted, site:PLACE and type:TYPE."""
    from webcrawl.results.search.index import Index
    from webcrawl.results.search.query import excluded_words
    from webcrawl.results.search.results import search as find
    from webcrawl.results.search.spelling import suggestion

    index = Index.up_to_date(query.job, query.catalogue, query.meter)
    rows, total = find(index, text := " ".join(map(str.strip, words)), top, skip)
    if query.form == "table":
        query.meter.clear()
        is_live = query.output is None and sys.stdout.isatty()
        with opened(query.output) as file:
            file.writelines(line.encode() for row in rows for line in _result(row, is_live))
    else:
        query.write(_COLUMNS, rows)
    more = f" Shown: {skip + 1} to {skip + len(rows)}. See --top and --skip."
    query.say(f"{counted(total, 'result')}.{more if 0 < len(rows) < total else ''}")
    if better := suggestion(index, text):
        query.say(f"Did you mean: {better}")
    elif not total:
        query.say("A page must have every word of the query, and pass each filter.")
    for word in excluded_words(text):
        query.say(f'Pages with "{word}" are left out. To find a flag, put it in quotes: "-{word}"')
    if not index.is_of_this_version:
        query.say("note: this is an older index, while another process builds a new one.")
    query.note_other_workers()


def _result(row: Row, is_live: bool) -> Iterator[str]:
    from webcrawl.results.search.snippets import split_at

    pieces = [printable(piece) for piece in split_at(row["snippet"], row["highlights"])]
    pieces[1::2] = [click.style(w, bold=True) if is_live else f"**{w}**" for w in pieces[1::2]]
    marks = [counted(row["duplicates"], "duplicate")] if row["duplicates"] else []
    marks += [] if row["fetched"] else ["not fetched"]
    yield f"{printable(row['title'] or '(no title)')}\n"
    yield f"  {printable(row['url'])}{''.join(f'  ({mark})' for mark in marks)}\n"
    yield f"  {''.join(pieces)}\n\n"


@click.command()
@job_argument
@click.argument("url")
@click.option("--text", "form", flag_value="text", default=True, help="Its main text.  [default]")
@click.option("--raw", "form", flag_value="raw", help="Its body as it came, unpacked.")
@click.option("--markdown", "form", flag_value="markdown", help="Its main content as Markdown.")
@click.option("--headers", "form", flag_value="headers", help="The response's status and headers.")
@click.option("--screenshot", "form", flag_value="screenshot", help="Its picture, as a PNG file.")
@at_option
def show(job: Job, url: str, form: str, at: str | None) -> None:
    """Print a stored page, or the one that it redirects to."""
    query = Query(job)
    key = query.catalogue.key_of(whole_url(url))
    catalogue = query.catalogue
    with query.as_of(at):
        state = catalogue.state(key) if form == "headers" else catalogue.end_of_redirects(key)
        visit = catalogue.visit(state["visit"]) if state and state["visit"] else None
        content = visit and _content(visit, form, job, catalogue)
    if not isinstance(content, bytes):
        hint = _why_no_text(visit) if visit else "`webcrawl explain` tells why."
        if visit and form == "screenshot":
            hint = "A crawl takes them with --render and --screenshots."
        kind = "copy" if not visit else "screenshot" if form == "screenshot" else "text"
        report_error(f"The job has no {kind} of {url}. {hint}")
        sys.exit(1)
    if sys.stdout.isatty():
        if form == "screenshot":
            raise UserError("A screenshot is a PNG file. Send it to one, as with > page.png.")
        content = printable_lines(content.decode(errors="replace").replace("\r\n", "\n")).encode()
    with opened(None) as file:
        file.write(content)


def _why_no_text(visit: Row) -> str:
    cause = f"It answered {visit['status']}. " if visit["outcome"] == Outcome.HTTP_ERROR else ""
    cause += f"It is marked {visit['reason']}. " if visit["reason"] else ""
    return f"{cause}{'Try --raw.' if visit['warc_file'] else 'Nor was it archived.'}"


def _content(visit: Row, form: str, job: Job, catalogue: Catalogue) -> bytes | None:
    from webcrawl.repository.bodies import LARGEST_BODY, response_of, screenshot_of
    from webcrawl.results.exports.markdown import with_markdown

    if form in ("text", "markdown"):
        if (text := visit["text"]) and form == "markdown":
            [page] = with_markdown([catalogue.as_state(visit["id"])], job, catalogue)
            text = page["markdown"]
        return f"{text}\n".encode(errors="replace") if text else None
    if form == "screenshot":
        return screenshot_of(visit, job)
    if not visit["warc_file"]:
        return None
    head, body = response_of(visit, job, catalogue, LARGEST_BODY)
    return body if form == "raw" else head.raw
