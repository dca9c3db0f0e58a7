"""The URLs whose latest fetch did not give the whole page. Warnings and `retry` both use these."""

from collections.abc import Iterator
from enum import StrEnum

from webcrawl.core.outcomes import Outcome, Reason, Role
from webcrawl.frontier import roster
from webcrawl.frontier.contract import Store
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.shortcomings import imperfect_visits
from webcrawl.repository.visit import NEEDS_SCRIPTS, WANTS_LOGIN
from webcrawl.urls.canonical import fingerprint


class Loss(StrEnum):
    """A kind of loss, by the name of its warning."""

    FAILURES = "failures"
    FORBIDDEN = "forbidden"
    BOT_CHALLENGE = "bot_challenge"
    DEAD_LINKS = "dead_links"
    LOGIN_WALL = "login_wall"
    EMPTY_SHELLS = "empty_shells"
    CUT_BODIES = "cut_bodies"
    UNREAD_PAGES = "unread_pages"
    RENDER_FAILED = "render_failed"
    MORE_TO_SHOW = "more_to_show"


_BY_REASON: dict[str, Loss] = {
    Reason.BOT_CHALLENGE: Loss.BOT_CHALLENGE,
    Reason.LOGIN_WALL: Loss.LOGIN_WALL,
    **dict.fromkeys((Reason.REDIRECT_LOOP, Reason.BAD_REDIRECT), Loss.DEAD_LINKS),
    **dict.fromkeys((Reason.BODY_TOO_LARGE, Reason.BODY_TOO_SLOW), Loss.CUT_BODIES),
    Reason.UNREADABLE: Loss.UNREAD_PAGES,
    Reason.RENDER_FAILED: Loss.RENDER_FAILED,
    Reason.MORE_TO_SHOW: Loss.MORE_TO_SHOW,
}
_BROKEN_OFF = (
    Reason.TIMEOUT,
    Reason.DISCONNECTED,
    Reason.BAD_RESPONSE,
    Reason.BAD_COMPRESSION,
    Reason.PARTIAL,
)
_FORBIDDING = (402, 403, 451)
_PASSING = (408, 425, 429)


def losses(catalogue: Catalogue, store: Store) -> Iterator[tuple[Loss, Row]]:
    """Yield this directory's losses, without the pages that another worker has stored since."""
    is_shared = len(roster.members(store)) > 1
    for visit in imperfect_visits(catalogue):
        is_error = visit["outcome"] in (Outcome.FAILED, Outcome.HTTP_ERROR)
        may_be_mended = is_shared and is_error and not visit["revisit"]
        if may_be_mended and store.index.find([fingerprint(visit["key"])]):
            continue
        if loss := _loss_in(visit):
            yield loss, visit


def _loss_in(visit: Row) -> Loss | None:
    status, reason = visit["status"], visit["reason"]
    if loss := _BY_REASON.get(reason):
        return loss
    if visit["outcome"] == Outcome.FAILED or reason in _BROKEN_OFF:
        return Loss.FAILURES
    if visit["outcome"] != Outcome.HTTP_ERROR:
        is_shell = visit["detail"] == NEEDS_SCRIPTS and visit["role"] == Role.PAGE
        return Loss.EMPTY_SHELLS if is_shell else None
    if visit["detail"] == WANTS_LOGIN:
        return Loss.LOGIN_WALL
    if status >= 500 or status in _PASSING:
        return Loss.FAILURES
    return Loss.FORBIDDEN if status in _FORBIDDING else Loss.DEAD_LINKS
