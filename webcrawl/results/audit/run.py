"""Running an audit: examining a job, leaving out what is known, and writing the rest."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from webcrawl.core.database import scratch_database
from webcrawl.core.errors import UserError
from webcrawl.core.terminal import counted
from webcrawl.results.audit.checks import Check, Finding, Severity
from webcrawl.results.audit.examination import Examination
from webcrawl.results.audit.findings import Findings
from webcrawl.results.audit.formats import FORMATS, Audit, verdict
from webcrawl.results.audit.known import Baseline, Rule, rules_in
from webcrawl.results.coverage import FAULTY, INCOMPLETE
from webcrawl.results.output import opened
from webcrawl.results.query import Query
from webcrawl.urls.resolve import origin_of


def audit(
    query: Query,
    *,
    fail_on: str | None = None,
    checks: Sequence[str] = (),
    ignore: Sequence[str] = (),
    ignore_file: Path | None = None,
    baseline: Path | None = None,
) -> int:
    """Write a job's audit, and return the exit status."""
    if baseline and query.output and baseline.resolve() == query.output.resolve():
        raise UserError(
            f"{baseline} would be replaced by the new findings alone. To renew it, leave "
            "--baseline out."
        )
    origins = sorted(set(map(origin_of, query.job.manifest().seeds)))
    origin = origins[0] if len(origins) == 1 else None
    known = Baseline(baseline, origin) if baseline else None
    sieve = _Sieve(checks, rules_in(ignore, ignore_file), known)
    with scratch_database() as db, db.transaction():
        with query.catalogue.snapshot():
            examination = Examination(query, db)
            findings = Findings(db, sieve.sift(examination.findings()), origin)
        is_incomplete = Check.INCOMPLETE_CRAWL in findings.counts
        site, remarks = origin or counted(len(origins), "site"), list(sieve.remarks(is_incomplete))
        fails_on = fail_on or Severity.ERROR
        done = Audit(findings, site, examination.pages, remarks, fails_on, is_abridged=not checks)
        query.meter.clear()
        with opened(query.output) as file:
            file.writelines(text.encode(errors="replace") for text in FORMATS[query.form](done))
    found = {c: n for c, n in findings.counts.items() if c is not Check.INCOMPLETE_CRAWL}
    query.say(f"{verdict(findings.counts)} in {counted(examination.pages, 'page')}.")
    for remark in remarks:
        query.say(remark)
    if is_incomplete:
        query.say("warning: the crawl is incomplete, so the site may have more faults.")
    if fail_on is None:
        return 0
    is_faulty = any(check.severity.reaches(fail_on) for check in found)
    return FAULTY if is_faulty else INCOMPLETE if is_incomplete else 0


class _Sieve:
    """Leaves out the findings that were not asked for or are known, and counts the known ones."""

    def __init__(self, checks: Sequence[str], rules: list[Rule], baseline: Baseline | None) -> None:
        self._checks, self._rules, self._baseline = set(checks), rules, baseline
        self._left_out: dict[str, set[int]] = {"ignored": set(), "known": set()}

    def sift(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        for finding in findings:
            if finding.check is Check.INCOMPLETE_CRAWL:
                yield finding
                continue
            is_known = self._baseline and self._baseline.covers(finding)
            is_ignored = self._rules and sum(rule.covers(finding) for rule in self._rules)
            if self._checks and finding.check not in self._checks:
                continue
            if is_ignored or is_known:
                self._left_out["ignored" if is_ignored else "known"].add(hash(finding.url))
            else:
                yield finding

    def remarks(self, is_incomplete: bool) -> Iterator[str]:
        """Yield sentences on what was left out."""
        if ignored := self._left_out["ignored"]:
            yield f"Ignored: findings at {counted(len(ignored), 'URL')}."
        if self._baseline:
            known = counted(len(self._left_out["known"]), "URL")
            yield f"Known from the baseline: findings at {known}."
        if self._baseline and not is_incomplete and (mended := self._baseline.mended):
            yield f"No longer found: the baseline's findings at {counted(mended, 'URL')}."
        yield from (f"{rule.place} ignored nothing." for rule in self._rules if not rule.was_used)
