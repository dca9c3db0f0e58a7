"""An audit as text, JSON, CSV, HTML or JUnit's XML."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from xml.etree import ElementTree

from webcrawl.core.terminal import counted, printable, printable_lines
from webcrawl.repository.catalogue import Row
from webcrawl.results.audit.checks import Check, Severity
from webcrawl.results.audit.findings import Findings
from webcrawl.results.tables import Section, csv_lines, json_lines

_COLUMNS = ("check", "severity", "url", "detail")
_ROWS_IN_TEXT, _PAGES_IN_TEXT = 20, 5
_MOST_IN_A_FILE = 1000  # HTML and XML show this many pages of a row, and HTML rows of a check.
_NOT_IN_XML = re.compile("[\ufffe\uffff]")


@dataclass(frozen=True)
class Audit:
    findings: Findings
    site: str
    pages: int
    remarks: list[str]
    fails_on: str
    is_abridged: bool


def verdict(counts: Mapping[Check, int]) -> str:
    """Return a phrase such as "2 errors, 1 warning and 0 notices"."""
    sums = Counter[Severity]()
    for check, count in counts.items():
        sums[check.severity] += count
    errors, warnings, notices = (counted(sums[severity], severity) for severity in Severity)
    return f"{errors}, {warnings} and {notices}"


def _text(audit: Audit) -> Iterator[str]:
    most_rows, most_pages = (_ROWS_IN_TEXT, _PAGES_IN_TEXT) if audit.is_abridged else (None, None)
    for check, count in audit.findings.counts.items():
        yield f"{check.severity}: {check} ({count:,})\n{check.why} {check.mend}\n"
        for row in islice(audit.findings.rows_of(check), most_rows):
            pages = row["pages"]
            subject = counted(len(pages), "page") if row["shared"] else row["url"]
            yield f"  {printable(subject)}  {printable(row['detail'])}\n"
            lead = "" if row["shared"] else "in "
            yield from (f"      {lead}{_line(page)}\n" for page in pages[:most_pages])
            if most_pages and len(pages) > most_pages:
                yield f"      and {len(pages) - most_pages:,} more: see --check {check}\n"
        if most_rows and count > most_rows:
            yield f"  and {count - most_rows:,} more: see --check {check}\n"
        yield "\n"


def _line(page: Row) -> str:
    return printable(f'{page["url"]} "{page["text"]}"' if page["text"] else page["url"])


def as_csv(rows: Iterable[Row]) -> Iterator[str]:
    flat = (row | {"pages": list(map(_line, row["pages"]))} for row in rows)
    return csv_lines([Section(_COLUMNS, flat, block="pages")])


def _html(audit: Audit) -> Iterator[str]:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable_lines(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").generate(
        audit=audit,
        counts=audit.findings.counts,
        verdict=verdict(audit.findings.counts),
        rows_of=lambda check: islice(audit.findings.rows_of(check), _MOST_IN_A_FILE),
        most=_MOST_IN_A_FILE,
        counted=counted,
        made_at=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
    )


def _junit(audit: Audit) -> Iterator[str]:
    """Yield a suite for each check. A finding that would not fail the command is skipped."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="webcrawl audit">\n'
    for check in Check:
        count, fails = audit.findings.counts.get(check, 0), check.severity.reaches(audit.fails_on)
        sizes = {"tests": count or 1, "failures": count * fails, "skipped": count * (not fails)}
        suite = ElementTree.Element("testsuite", {n: str(v) for n, v in sizes.items()}, name=check)
        if not count:
            ElementTree.SubElement(suite, "testcase", classname=check, name=check)
        for row in audit.findings.rows_of(check) if count else ():
            case = ElementTree.SubElement(
                suite, "testcase", classname=check, name=printable(row["url"])
            )
            result = ElementTree.SubElement(case, "failure" if fails else "skipped")
            result.set("message", printable(row["detail"]))
            pages = map(_line, row["pages"][:_MOST_IN_A_FILE])
            result.text = "\n".join([f"{check.severity}: {check.why} {check.mend}", *pages])
        yield _NOT_IN_XML.sub("", ElementTree.tostring(suite, "unicode")) + "\n"
    yield "</testsuites>\n"


FORMATS: dict[str, Callable[[Audit], Iterable[str]]] = {
    "table": _text,
    "json": lambda audit: json_lines([Section(_COLUMNS, audit.findings.rows())]),
    "csv": lambda audit: as_csv(audit.findings.rows()),
    "html": _html,
    "junit": _junit,
}
