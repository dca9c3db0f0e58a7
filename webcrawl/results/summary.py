"""A job's status in words, for `webcrawl status` and for the end of a crawl."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any

from webcrawl.core.outcomes import FIXED_TRAP_RULES, LEARNT_TRAP_RULES, Change, Outcome, Reason
from webcrawl.core.terminal import counted, duration, moment, printable, size, table
from webcrawl.options.tuning import Tuning
from webcrawl.repository.catalogue import PARTIAL, Catalogue
from webcrawl.results.commands import Commands, command_line
from webcrawl.results.status import BUDGETS, Status
from webcrawl.results.warnings.model import CrawlWarning

_HOSTS_SHOWN = 5
_HOSTS_EXAMINED = 1000


def summary(status: Status, commands: Commands, *, fetched_now: bool = True) -> str:
    first = headline(status)
    if status.complete and not (status.failed or status.warnings or fetched_now):
        first = "This crawl is already finished and complete: there was nothing to fetch."
        anew = "another crawl_id and " if status.manifest.redis_url else ""
        first += f"\nTo crawl again, use {anew}a new job directory."
    steps = table(_next_steps(status, commands))
    warnings = [line for one in status.warnings for line in _warning(one, commands)]
    return "\n".join([first, *table(_details(status)), *warnings, "", "Next:", *steps])


def as_object(status: Status, commands: Commands) -> dict[str, Any]:
    """Return the status for programs. What only the frontier knows is None if that is down."""
    tally = status.tally
    return {
        "job": status.job.name,
        "state": status.state,
        "headline": headline(status),
        "run": status.run.number,
        "seconds": status.seconds,
        "pages": tally.pages if tally else status.catalogue.pages_fetched(),
        "archive_bytes": status.catalogue.archive_size(),
        "outcomes": status.outcomes,
        "queued": status.queued if tally else None,
        "waiting": status.waiting if tally else None,
        "refusals": status.refusals if tally else None,
        "warnings": [warning.shown(commands) for warning in status.warnings] if tally else None,
    }


def _warning(warning: CrawlWarning, commands: Commands) -> Iterator[str]:
    yield ""
    yield printable(f"Warning, {warning.name}: {warning.cause}.")
    affected = f"{counted(warning.count, 'URL')}, such as {warning.example}"
    remedy = warning.remedy.command(commands)
    yield from table([("affects", affected), ("to mend it", warning.advice), ("and run", remedy)])


def headline(status: Status) -> str:
    if status.controls.paused:
        return "The crawl is paused by its controls, and no worker makes a request."
    if status.running:
        return "The crawl is running."
    if status.failed:
        return "The crawl got nothing."
    if status.run.is_continuous and status.ending not in BUDGETS and not status.is_at_work:
        return f"Run {status.run.number} is paused. It is continuous, so a resume carries it on."
    if status.complete and status.warnings:
        return "The crawl is finished, but may lack pages: see the warnings."
    if status.complete:
        within = ", as far as max_depth allows" if Reason.MAX_DEPTH in status.refusals else ""
        if not status.refusals.keys().isdisjoint((Reason.OFF_TOPIC, Reason.BARREN_HOST)):
            within = ", as far as its topic leads"
        return f"The crawl is finished and complete{within}."
    if status.is_at_work:
        return f"The crawl is running{'' if status.job.upstream() else ' on other workers'}."
    if status.ending == PARTIAL:
        return "This merge is incomplete. Merge all the workers again when they have finished."
    if status.cut_short and not status.waiting_seeds:
        return printable(f"The spider closed the crawl ({status.ending}), so it may be incomplete.")
    if status.tally is None and status.ending == "error":
        return "The crawl stopped with an error, and is incomplete."
    if status.ending in BUDGETS:
        return f"The crawl stopped, incomplete: {Reason(status.ending).meaning} ({status.ending})."
    if status.controls.retries:
        return "The crawl is incomplete: URLs are queued to be retried."
    if status.controls.unblocked:
        return "The crawl is incomplete: the URLs of a lifted block wait for a worker."
    if status.waiting_seeds and status.ending in ("complete", "finished"):
        return "The crawl is incomplete: seeds that were added wait for a worker."
    if status.ending == "finished":
        if status.tally is None:
            return "This worker has finished."
        if status.waiting:
            return "The crawl has gone as far as it can, and is incomplete."
    if status.ending is None:
        return "The crawl was interrupted, and is incomplete."
    return "The crawl is paused, and incomplete."


def _run(status: Status) -> str:
    run, found = status.run, status.findings
    names = {"unknown": "without a verdict"}
    counts = [f"{found[c]:,} {names.get(c, c)}" for c in (*Change, "unknown") if c in found]
    is_shared, is_left = len(status.workers) > 1, Reason.HOST_FAILING in status.waiting
    state = "unfinished" if run.is_open else "cut short" if is_left else "finished"
    nothing = "nothing was due" if state == "finished" and not is_shared else "no visits"
    whose = " by this worker" if is_shared else ""
    return f"{run.number} (refresh={run.mode}, {state}): {', '.join(counts) or nothing}{whose}"


def _details(status: Status) -> Iterator[tuple[str, object]]:
    manifest, tally, catalogue = status.manifest, status.tally, status.catalogue
    yield "job", status.job.name
    yield "storage", manifest.in_force.get("WEBCRAWL_STORAGE")
    if manifest.redis_url:
        yield "crawl", f"{manifest.crawl_id}, on {manifest.redis_url}"
        yield "all workers", tally and f"{counted(tally.pages, 'page')}, {size(tally.size)}"
    for member, state in status.workers:
        yield "worker", f"{state}, {counted(member.pages, 'page')}, in {member.place}"
        if member in status.held_back:
            yield "holds back", f"for the storage: {member.trouble}"
    yield "unpublished", tally.unpublished or None if tally else None
    fetched = {o: status.outcomes[o] for o in Outcome if o in status.outcomes and o != "refused"}
    counts = ", ".join(f"{n:,} {outcome}" for outcome, n in fetched.items())
    yield "in the job" if status.run.started else "fetched", counts or "nothing"
    if status.run.started:
        yield "run", _run(status)
        if status.next_due and not status.queued:
            yield "next revisit", moment(status.next_due)
    scored, on_topic = catalogue.harvest()
    if scored:
        share = on_topic / scored
        yield "harvest rate", f"{share:.1%}: {on_topic:,} of {scored:,} are on the topic"
    yield "archive", f"{size(catalogue.archive_size())} in {duration(status.working_seconds)}"
    if tally:
        yield "queued", f"{status.queued:,}"
    yield "seeds to take in", status.waiting_seeds or None
    yield "blocked", ", ".join([*status.controls.hosts, *status.controls.patterns])
    yield "delays", ", ".join(f"{host} {wait:g} s" for host, wait in status.controls.delays.items())
    for reason, count in status.waiting.items():
        yield "waiting", f"{count:,} {reason}: {Reason(reason).meaning}"
    if status.longest_wait:
        yield "slowest host", f"due in {duration(status.longest_wait)}"
    if _lacks_assets(status):
        yield "assets", "left out, so archived pages replay without their images and styles"
    count, example = catalogue.unread_sitemaps()
    yield "sitemaps", example and f"{count:,} could not be fetched, such as {example}"
    yield "not read whole", _by_count(catalogue.flaws())
    yield "refused", _by_count(status.refusals)
    yield "outside scope", ", ".join(islice(_left_out_hosts(catalogue), _HOSTS_SHOWN))


def _left_out_hosts(catalogue: Catalogue) -> Iterator[str]:
    for host, links in islice(catalogue.linked_hosts(), _HOSTS_EXAMINED):
        if catalogue.first_reason_at(host) == Reason.OUT_OF_SCOPE:
            yield f"{host} ({counted(links, 'link')})"


def _lacks_assets(status: Status) -> bool:
    is_left_out = not (status.manifest.options.get("assets") or status.manifest.own_spider)
    return is_left_out and Outcome.STORED in status.outcomes


def _by_count(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in Counter(counts).most_common())


def _next_steps(status: Status, commands: Commands) -> Iterator[tuple[str, str]]:
    if status.controls.paused:
        yield "lift the pause", commands.on_job("resume")
    budgets = [name for name in (*BUDGETS, Reason.MAX_PAGES_PER_HOST) if name in status.waiting]
    if budgets:
        yield "carry on", status.resumed_by(commands)
        per_host = status.manifest.settings.get("WEBCRAWL_HOSTS", {}).values()
        is_by_host = Reason.MAX_PAGES_PER_HOST in set(budgets) & set(chain(*per_host))
        if is_by_host and not status.manifest.sources.site_options:  # The command beats a site.
            yield "and", "raise max_pages in -s WEBCRAWL_HOSTS=... for the hosts that it names"
    elif not status.running and not status.complete and status.ending != PARTIAL:
        adds_one = status.controls.paused or (status.is_at_work and status.job.upstream())
        yield "start a worker" if adds_one else "resume", status.resumed_by(commands)
    if Reason.HOST_TOO_SLOW in status.waiting:
        yield "sit the waits out", commands.resume({"WEBCRAWL_MAX_WAIT": "1d"})
    if Reason.MAX_DEPTH in status.refusals and not status.running:
        yield "go deeper", commands.resume(max_depth="none")
    if not status.refusals.keys().isdisjoint([*FIXED_TRAP_RULES, *LEARNT_TRAP_RULES]):
        yield "overrule trap rules", commands.resume({"WEBCRAWL_NOT_TRAPS": "REGEX"})
    if Reason.VIEW in status.refusals and not status.running:
        yield "add histories and such", commands.resume(views="on")
    if Reason.OFF_TOPIC in status.refusals and not status.running:
        depth = status.manifest.in_force.get("WEBCRAWL_TUNNEL_DEPTH", Tuning().tunnel_depth)
        yield "tunnel further", commands.resume({"WEBCRAWL_TUNNEL_DEPTH": depth + 2})
    if Reason.BARREN_HOST in status.refusals and not status.running:
        yield "give up on no host", commands.resume({"WEBCRAWL_BARREN_AFTER": 0})
    if Reason.SEED_MOVED in status.refusals:
        yield "follow moved seeds", commands.resume({"WEBCRAWL_FOLLOW_MOVED_SEEDS": 1})
    storage = status.manifest.in_force.get("WEBCRAWL_STORAGE")
    if storage and len(status.workers) > 1:
        yield "get all workers' pages", command_line("merge", storage, "--into", "DIR")
    elif len(status.workers) > 1 and not status.manifest.merged:
        yield "join the workers' jobs", commands.on_job("merge", "OTHER_JOBS", "--into", "DIR")
    if status.manifest.own_spider:
        yield "get the items", commands.on_job("export", "--items", "-o", "items.jsonl")
    if _lacks_assets(status) and not status.running:
        yield "add the assets", commands.resume(assets="on")
    if status.manifest.options.get("check_links"):
        yield "audit the site", commands.on_job("audit")
        yield "see the broken links", commands.on_job("report", "broken")
    if status.run.number > 1:
        yield "see what changed", commands.on_job("report", "changes")
    if status.next_due and not (status.running or status.run.is_open or status.queued):
        yield "refresh it later", commands.resume(refresh="due")
    whole = storage if storage and len(status.workers) > 1 else status.job.name
    if Outcome.STORED in status.outcomes:
        yield "get the text", command_line("export", whole, "-o", "pages.jsonl")
        yield "search it", command_line("search", whole, "QUERY")
    yield "watch it", command_line("serve", whole)
    yield "ask about a URL", command_line("explain", whole, "URL")
