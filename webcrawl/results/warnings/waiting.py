"""The warnings for URLs that wait: for a budget, a failing or slow host, or the end of a block."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence

from webcrawl.core.outcomes import Reason
from webcrawl.frontier.contract import HostQueue, Store
from webcrawl.frontier.controls import Controls
from webcrawl.options.tuning import HOSTS
from webcrawl.policy.entry import Entry
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.job import Manifest
from webcrawl.repository.shortcomings import refused_by_origin
from webcrawl.results.warnings.model import CrawlWarning, Remedy

_BUDGETS = (Reason.MAX_PAGES, Reason.MAX_BYTES, Reason.MAX_TIME, Reason.MAX_PAGES_PER_HOST)
_DAY = 86_400


def of_waiting(
    waiting: Mapping[str, int], held: Sequence[HostQueue], store: Store, manifest: Manifest
) -> Iterator[CrawlWarning]:
    def example(reason: str) -> str:
        host = next((one.name for one in held if one.hold == reason and one.queued), None)
        if host is None and reason == Reason.HOST_FAILING:
            payload = next((p.payload for p in store.parked() if p.reason == reason), None)
        else:
            payload = next(iter(store.pending(host)), None)
        return Entry.decode(payload).url if payload else ""

    if spent := [budget for budget in _BUDGETS if budget in waiting]:
        count, cause = sum(waiting[name] for name in spent), spent[0].meaning
        settings = _without_budgets(manifest) if Reason.MAX_PAGES_PER_HOST in spent else {}
        remedy = Remedy(options=dict.fromkeys(map(str, spent), "none"), settings=settings)
        yield CrawlWarning("spent_budget", count, example(spent[0]), cause, "lift it", remedy)
    if count := waiting.get(reason := Reason.HOST_FAILING, 0):
        advice = "wait until the site is well, or if it is, set WEBCRAWL_CHECK_SPELLS=0"
        yield CrawlWarning(reason.value, count, example(reason), reason.meaning, advice, Remedy())
    if count := waiting.get(reason := Reason.HOST_TOO_SLOW, 0):
        longest = max(max(host.due_in, host.pace) for host in held if host.hold == reason)
        remedy = Remedy(settings={"WEBCRAWL_MAX_WAIT": f"{math.ceil(longest / _DAY) or 1}d"})
        advice = "sit the waits out"
        yield CrawlWarning(reason.value, count, example(reason), reason.meaning, advice, remedy)


def _without_budgets(manifest: Manifest) -> dict[str, str]:
    """Return WEBCRAWL_HOSTS without its page budgets, if it has any. An option beats a site's."""
    hosts, budget = manifest.settings.get(HOSTS) or {}, Reason.MAX_PAGES_PER_HOST
    if manifest.sources.site_options or not any(own.get(budget) for own in hosts.values()):
        return {}
    lifted = {host: {n: v for n, v in own.items() if n != budget} for host, own in hosts.items()}
    return {HOSTS: json.dumps(lifted)}


def of_blocks(controls: Controls, catalogue: Catalogue) -> Iterator[CrawlWarning]:
    if not (controls.hosts or controls.patterns):
        return
    origins = list(refused_by_origin(catalogue, [Reason.BLOCKED]))
    blocks = ((controls.block_on(origin["url"]), origin["url"]) for origin in origins)
    if found := next(((block, url) for block, url in blocks if block), None):
        block, url = found
        unblock = ("unblock", *(() if block in controls.hosts else ("--pattern", "--")), block)
        count, cause = sum(origin["urls"] for origin in origins), Reason.BLOCKED.meaning
        advice = "if the block is no longer wanted, lift it"
        yield CrawlWarning("blocked", count, url, cause, advice, Remedy(unblock))
