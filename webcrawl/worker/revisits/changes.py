"""What a visit shows about its page, compared with the visit before."""

import re

from webcrawl.core.containers import with_changes
from webcrawl.core.outcomes import Change, Outcome, Reason, Role
from webcrawl.documents.directives import Directives
from webcrawl.fetch.messages import Exchange, Head
from webcrawl.policy.duplicates.signature import checksum
from webcrawl.policy.revisits.history import History, Validators
from webcrawl.policy.revisits.versions import decayed
from webcrawl.repository.visit import WANTS_LOGIN, Visit
from webcrawl.urls.canonical import keys_of
from webcrawl.worker.parsing.messages import Reading

_LIVE = (Outcome.STORED, Outcome.DUPLICATE)
_VALIDATOR = re.compile(r"[ -~\x80-\xff]{1,200}")


def compared(
    visit: Visit, exchange: Exchange | None, reading: Reading, obeyed: Directives, now: float
) -> tuple[Visit, History]:
    """Return the visit with its change, and the history to remember for the next visit."""
    history, version = visit.entry.own_history, reading.version
    if history and exchange and visit.outcome is Outcome.CONFIRMED:
        return with_changes(visit, change=Change.UNCHANGED), _confirmed(history, exchange, now)
    flaw = _flaw(exchange, reading) if visit.outcome in (*_LIVE, Outcome.NOINDEX) else None
    was_live = bool(history and history.is_live)
    if was_live and reading.document.is_login_wall and version and version.changed:
        flaw = Reason.LOGIN_WALL
    if was_live and flaw:  # A part of a page must not take the place of the whole.
        visit = with_changes(visit, outcome=Outcome.FAILED, reason=flaw, text=None, original=None)
        visit = with_changes(visit, supersedes=None, duplicate_of=None)
    is_live = visit.outcome in _LIVE
    if history and not is_live and not _is_conclusive(visit, history):
        return visit, history.after(now, changed=None)

    differs = version.changed if version else False
    change = _change(was_live, is_live, differs) if history or is_live else None
    new = History(now, now)
    if history:
        new = history.after(now, changed=differs or change is not Change.UNCHANGED)
    is_plain = visit.status == 200 and not (obeyed or flaw or reading.is_rendered)
    is_plain = is_plain and visit.entry.role is not Role.CHECK
    return with_changes(visit, change=change), new._replace(
        is_live=is_live,
        digest=version and version.digest,
        outline=version.outline if version else "",
        validators=_validators(exchange) if exchange and is_live and is_plain else None,
    )


def _change(was_live: bool, is_live: bool, differs: bool) -> Change:
    if was_live != is_live:
        return Change.NEW if is_live else Change.GONE
    return Change.CHANGED if is_live and differs else Change.UNCHANGED


def _flaw(exchange: Exchange | None, reading: Reading) -> Reason | None:
    """Return why the page was not fetched whole, unless that would happen on every visit."""
    flaws = (exchange and exchange.cut_by, reading.flaw, reading.document.flaw)
    passing = (
        *(Reason.BODY_TOO_SLOW, Reason.TIMEOUT, Reason.DISCONNECTED, Reason.PARTIAL),
        *(Reason.BAD_COMPRESSION, Reason.UNREADABLE, Reason.RENDER_FAILED),
    )
    return next((flaw for flaw in flaws if flaw in passing), None)


def _is_conclusive(visit: Visit, history: History) -> bool:
    """Return whether a visit that got no page shows that there is none."""
    if history.is_live and visit.detail == WANTS_LOGIN:
        return False
    if not history.is_live:
        return visit.status is not None and visit.status < 500 and visit.status != 429
    if visit.status in (301, 308):
        return visit.entry.key not in keys_of(visit.location or visit.entry.url)
    return visit.status in (404, 410) or visit.outcome is Outcome.NOINDEX


def _confirmed(history: History, exchange: Exchange, now: float) -> History:
    """Return the history after a 304, which may give the same validators, new ones or none."""
    assert history.validators
    etag, modified = _given(exchange.head)
    body, old_etag, old_modified = history.validators
    return history.after(now, changed=False)._replace(
        validators=Validators(body, etag or old_etag, modified or old_modified),
        outline=decayed(history.outline),
    )


def _validators(exchange: Exchange) -> Validators:
    return Validators(checksum(exchange.body), *_given(exchange.head))


def _given(head: Head) -> list[str | None]:
    values = (head.get(name) or "" for name in ("etag", "last-modified"))
    return [value if _VALIDATOR.fullmatch(value) else None for value in values]
