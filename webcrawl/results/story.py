"""The words in which `webcrawl explain` and the dashboard tell what happened to one URL."""

import json
import re
import shlex
from collections.abc import Iterator

from webcrawl.core.outcomes import FIXED_TRAP_RULES, LEARNT_TRAP_RULES, Reason
from webcrawl.core.terminal import counted, duration, moment, printable, table
from webcrawl.core.times import DAY
from webcrawl.documents.model import HTML_TYPES
from webcrawl.options.tuning import Tuning
from webcrawl.policy.revisits.history import History
from webcrawl.policy.revisits.policy import Policy
from webcrawl.policy.revisits.versions import masked
from webcrawl.policy.traps.shapes import Address
from webcrawl.results.commands import Commands
from webcrawl.results.explain import Story

_DUPLICATES_SHOWN = 10
_VISITS_SHOWN = 20
_HINTS = ("lastmod", "changefreq", "priority")


def describe(url: str, story: Story, commands: Commands) -> str:
    return "\n".join([printable(url), *table(details_of(story, commands))])


def details_of(story: Story, commands: Commands) -> list[tuple[str, object]]:
    policy = Policy.of(Tuning.from_settings(commands.manifest.in_force))
    return [*_present(story), *_history(story, policy), *_remedy(story, commands)]


def _remedy(story: Story, commands: Commands) -> Iterator[tuple[str, object]]:
    if story.state and story.state["reason"] in (*FIXED_TRAP_RULES, *LEARNT_TRAP_RULES):
        pattern = re.sub(r"\d+", r"\\d+", re.escape(Address.of(story.key).path))
        before = commands.manifest.settings.get("WEBCRAWL_NOT_TRAPS")
        setting = "WEBCRAWL_NOT_TRAPS=" + (f"{before}|{pattern}" if before else pattern)
        yield "to overrule", f"{commands.resume()} -s {shlex.quote(setting)}"
    if story.state and story.state["reason"] == Reason.PRIVATE_ADDRESS:
        address = story.state["detail"].split()[-1]
        before = commands.manifest.settings.get("WEBCRAWL_ALLOW_NETWORKS", ())
        setting = "WEBCRAWL_ALLOW_NETWORKS=" + ",".join([*before, address])
        yield "to overrule", f"{commands.resume()} -s {shlex.quote(setting)}"


def _present(story: Story) -> Iterator[tuple[str, object]]:
    yield "outcome", story.cause
    yield "key", story.key
    for check in story.checks[-1:]:
        answer = f"HTTP {check['status']}" if check["status"] else check["reason"]
        yield "checked", f"{check['fetched_at'][:19]}Z: {answer}"
    if story.state is None:
        return
    state = story.state
    yield "address", state["url"] if state["url"] != story.key else None
    yield "depth", state["depth"]
    yield "found on", state["parent"]
    for listing in story.listings:
        hints = [f"{name} {listing[name]}" for name in _HINTS if listing[name] is not None]
        yield "listed in", ", ".join([listing["sitemap"], *hints])
    if not story.visits:
        return
    visit = next((v for v in story.visits if v["id"] == state["visit"]), story.visits[-1])
    yield "fetched", f"{visit['fetched_at'][:19]}Z"
    yield "role", visit["role"] if visit["role"] != "page" else None
    yield "type", visit["content_type"]
    yield "title", visit["title"]
    yield "rendered", "yes" if visit["markup"] and visit["content_type"] in HTML_TYPES else None
    if visit["relevance"] is not None:
        yield "relevance", f"{visit['relevance']:.2f}, {'on' if visit['on_topic'] else 'off'} topic"
    yield "suspected of", visit["suspect"]
    yield "redirects to", visit["location"]
    if state["duplicate_of"]:
        yield "duplicate of", f"{state['duplicate_of']} (similarity {visit['similarity'] or 1:.2f})"
    for duplicate in story.duplicates[:_DUPLICATES_SHOWN]:
        yield "original of", duplicate
    if len(story.duplicates) > _DUPLICATES_SHOWN:
        yield "original of", f"{len(story.duplicates) - _DUPLICATES_SHOWN} more"
    if visit["text"]:
        yield "text", counted(len(visit["text"]), "character")
    yield "links", len(json.loads(visit["links"])) or None
    if visit["warc_file"]:
        yield "archived in", f"warc/{visit['warc_file']} at offset {visit['warc_offset']}"


def _history(story: Story, policy: Policy) -> Iterator[tuple[str, object]]:
    visits = story.visits if len(story.visits) > 1 or not story.state else []
    if (hidden := len(visits) - _VISITS_SHOWN) > 0:
        yield "visits", f"{len(visits):,}, of which {hidden:,} came before these"
    for visit in visits[-_VISITS_SHOWN:]:
        words = [visit["change"], visit["outcome"], visit["status"], visit["reason"]]
        told = ", ".join(str(word) for word in words if word)
        yield "visit", f"{visit['fetched_at'][:19]}Z, run {visit['run']}: {told}"
    if story.history is None:
        return
    yield "rate", _rate(story.history, policy)
    if count := masked(story.history.outline):
        yield "masked", f"{counted(count, 'word')} in a restless span"
    yield "importance", story.history.weight if story.history.weight != 1 else None
    if story.due is None:
        yield "next visit", "queued"
    else:
        why = ", brought forward by a sitemap or a feed" if story.history.hastened else ""
        yield "next visit", moment(story.due) + why


def _rate(history: History, policy: Policy) -> str:
    rate = policy.rate(history)
    basis = "estimated" if history.evidence.changes else "presumed, since no change has been seen"
    basis = basis if history.evidence.visits else "a guess, until a revisit has a verdict"
    daily = float(f"{rate * DAY:.3g}")
    return f"{daily:,g} changes a day, or one in {duration(1 / rate)} ({basis})"
