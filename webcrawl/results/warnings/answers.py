"""The warnings for answers that were not the whole page."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from webcrawl.core.outcomes import Reason, Role
from webcrawl.frontier.contract import Store
from webcrawl.options.tuning import Tuning
from webcrawl.policy.views.looks import views_in
from webcrawl.policy.views.view import Certainty
from webcrawl.repository.catalogue import Catalogue, Row
from webcrawl.repository.job import Manifest
from webcrawl.results.losses import Loss, losses
from webcrawl.results.warnings.model import CrawlWarning, Remedy


class _Kind(NamedTuple):
    """The words of a warning, and how much of a host it takes. A seed alone is always enough."""

    cause: str
    advice: str
    fewest: int = 1
    share: float = 0.0


_KINDS = {
    Loss.FAILURES: _Kind("some fetches failed, even when retried", "wait until the site is well"),
    Loss.FORBIDDEN: _Kind(
        "a site refused pages, and may be blocking the crawler",
        "wait, give a longer delay or a login, or ask the site's owner",
        fewest=3,
    ),
    Loss.BOT_CHALLENGE: _Kind(
        "a site tests whether its visitors are human",
        "ask the site's owner to let the crawler in, since it does not get round such tests",
    ),
    Loss.DEAD_LINKS: _Kind(
        "a seed or many links of a site lead to no page",
        "check whether the pages are there now",
        fewest=10,
        share=0.2,
    ),
    Loss.EMPTY_SHELLS: _Kind(
        "pages are empty until scripts build them", "let a browser run the scripts", 3, 0.2
    ),
    Loss.CUT_BODIES: _Kind("bodies were cut off at a limit", "raise the limit"),
    Loss.UNREAD_PAGES: _Kind(
        "pages are archived, but their text and links could not be read", "allow more time"
    ),
    Loss.RENDER_FAILED: _Kind(
        "scripts did not build some pages whole in the browser",
        "see what `webcrawl explain` says that they lacked, mend that, and allow more time",
    ),
    Loss.MORE_TO_SHOW: _Kind(
        "pages still grew when the browser stopped scrolling and pressing", "raise the limit"
    ),
}
_RAISED = 10  # A remedy multiplies a limit by this.
_AMPLE_SIZE, _AMPLE_TIME = 640 * 1024**2, 1200  # These are ten times the usual limits.


@dataclass
class _Found:
    example: Row
    count: int = 0


def of_answers(manifest: Manifest, catalogue: Catalogue, store: Store) -> Iterator[CrawlWarning]:
    by_host: dict[Loss, dict[str, _Found]] = {loss: {} for loss in _KINDS}
    reasons: dict[Loss, set[str]] = {loss: set() for loss in _KINDS}
    for loss, visit in losses(catalogue, store):
        if loss in _KINDS and _counts(loss, visit):
            found = by_host[loss].setdefault(visit["host"], _Found(visit))
            found.example = min(found.example, visit, key=lambda one: one["depth"])
            found.count += 1
            reasons[loss].add(visit["reason"])
    for loss, kind in _KINDS.items():
        hosts = [found for found in by_host[loss].values() if _is_much(found, kind, store)]
        if hosts:
            example = max(hosts, key=lambda found: found.count).example["url"]
            count, remedy = sum(f.count for f in hosts), _remedy(loss, reasons[loss], manifest)
            yield CrawlWarning(loss.value, count, example, kind.cause, kind.advice, remedy)


def _counts(loss: Loss, visit: Row) -> bool:
    """Return whether a loss may have cost pages, or is one that the user can prevent."""
    if loss is Loss.CUT_BODIES:
        return True
    is_view = any(view.certainty is not Certainty.LIKELY for view in views_in(visit["key"]))
    return visit["role"] != Role.ASSET and not (is_view and visit["depth"])


def _is_much(found: _Found, kind: _Kind, store: Store) -> bool:
    if found.example["depth"] == 0:
        return True
    if found.count < kind.fewest:
        return False
    host = store.host(found.example["host"]) if kind.share else None
    return found.count >= kind.share * (host.pages if host else 0)


def _remedy(loss: Loss, reasons: set[str], manifest: Manifest) -> Remedy:
    given, usual = manifest.settings, Tuning()
    limits: dict[str, tuple[str, float]] = {
        Reason.BODY_TOO_LARGE: ("DOWNLOAD_MAXSIZE", _AMPLE_SIZE),
        Reason.BODY_TOO_SLOW: ("DOWNLOAD_TIMEOUT", _AMPLE_TIME),
        Reason.UNREADABLE: ("WEBCRAWL_READ_TIMEOUT", _RAISED * usual.read_timeout),
        Reason.RENDER_FAILED: ("WEBCRAWL_RENDER_TIMEOUT", _RAISED * usual.render_timeout),
        Reason.MORE_TO_SHOW: ("WEBCRAWL_RENDER_STEPS", _RAISED * usual.render_steps),
    }
    settings = {
        name: math.ceil(max(ample, _RAISED * (given.get(name) or 0)))
        for reason, (name, ample) in limits.items()
        if reason in reasons
    }
    options = {"render": "auto"} if loss is Loss.EMPTY_SHELLS else {}
    return Remedy(("retry", "--reason", loss.value), options, settings)
