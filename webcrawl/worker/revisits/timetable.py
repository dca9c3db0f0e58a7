"""Setting the due time of every scheduled page, after a change of policy or for a budget.

The work is done by generators that yield after each batch, so that a crawl can go on in between.
"""

from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from webcrawl.frontier.contract import Store
from webcrawl.frontier.link_graph import PARTS, LinkGraph, Scores, links_of
from webcrawl.frontier.revisits import history_of, is_watched, scheduled
from webcrawl.frontier.runs import Run
from webcrawl.frontier.schedule import Scheduled
from webcrawl.frontier.state import Table, Value, record
from webcrawl.options.arguments import Refresh
from webcrawl.options.tuning import Tuning
from webcrawl.orders import DAMPING
from webcrawl.policy.admission import Admission
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import Found
from webcrawl.policy.revisits.policy import Kind, Policy
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.log import steps

_PAGES_PER_STEP = 100


class Timetable(NamedTuple):
    """The settings, the run and the budget's price by which the due times were last set."""

    settings: str = ""
    run: int = 0
    at: float = 0.0
    price: float | None = None
    watch: float = 0.0

    def policy(self, tuning: Tuning) -> Policy:
        if self.settings != _settings(tuning):
            return Policy.of(tuning)
        return replace(Policy.of(tuning), price=self.price, watch=self.watch)

    def serves(self, run: Run, tuning: Tuning) -> bool:
        is_lasting = run.mode != Refresh.ALL and not tuning.refresh_budget
        return self.settings == _settings(tuning) and (is_lasting or self.run == run.number)


@dataclass
class Survey:
    """The scheduled entries, counted as a refresh budget needs them."""

    kinds: Counter[Kind] = field(default_factory=Counter)
    watched: int = 0

    def add(self, entry: Entry, policy: Policy) -> None:
        if is_watched(entry):
            self.watched += 1
        else:
            self.kinds[policy.kind(history_of(entry))] += 1


TIMETABLE = Value("timetable", Timetable(), record(Timetable))
# This holds each worker's last visit that is in the link graph.
_SHARED_VISITS = Table[int]("shared visits")


def reschedule(store: Store, run: Run, tuning: Tuning) -> Iterator[None]:
    """Set all due times. This may be cut short and repeated, or done by two workers at once."""
    policy, ranks = Policy.of(tuning), None
    if tuning.refresh_budget:
        ranks, survey = (yield from _page_ranks(store)), Survey()
        for batch in store.schedule.batches():
            for entry in _weighted(batch, ranks):
                survey.add(entry, policy)
            yield
        if pages := survey.kinds.total():  # The pages that are queued will need their share too.
            budget = tuning.refresh_budget * pages / (pages + store.tally().background)
            policy = policy.within(budget, survey.kinds, survey.watched)
    for batch in store.schedule.batches():
        news = (_place(entry, policy, run) for entry in _weighted(batch, ranks))
        pairs = zip(news, batch, strict=True)
        store.schedule.amend([(new, old.payload) for new, old in pairs if _differ(new, old)])
        yield
    timetable = Timetable(_settings(tuning), run.number, store.now(), policy.price, policy.watch)
    TIMETABLE.write(store, timetable)


def share_links(
    store: Store, worker: str, catalogue: Catalogue, admission: Admission
) -> Iterator[None]:
    """Add a worker's latest pages to the graph by which importance is judged."""
    done, last = _SHARED_VISITS.read(store).get(worker, 0), catalogue.last_visit()
    for start in range(done, last, _PAGES_PER_STEP):
        pages = []
        for page, leads in steps(catalogue, start, end := min(start + _PAGES_PER_STEP, last)):
            if followed := {e.key: Found(e) for e in leads if not admission.refusal(e)}:
                pages.append((page, list(followed.values())))
        store.set_crawl_state(links_of(*pages))
        _SHARED_VISITS.write(store, {worker: end})
        yield


def _page_ranks(store: Store) -> Generator[None, None, Scores | None]:
    graph = LinkGraph()
    for part in PARTS:
        graph.load(store, part)
        yield
    if not graph:
        return None
    with ThreadPoolExecutor(1) as thread:
        ranks = thread.submit(graph.ranks)
        while not wait([ranks], timeout=0.01).done:
            yield
    return ranks.result()


def _weighted(batch: list[Scheduled], ranks: Scores | None) -> Iterator[Entry]:
    entries = [Entry.decode(one.payload) for one in batch]
    found = ranks(entries) if ranks else [DAMPING] * len(entries)
    for entry, rank in zip(entries, found, strict=True):
        weight = round(1 - DAMPING + (rank or 0), 2)
        yield replace(entry, history=history_of(entry)._replace(weight=weight))


def _place(entry: Entry, policy: Policy, run: Run) -> Scheduled:
    is_wanted = run.mode == Refresh.ALL and history_of(entry).asked < run.started
    place = scheduled(entry, policy)
    return place._replace(due=min(place.due, run.started - 1)) if is_wanted else place


def _differ(new: Scheduled, old: Scheduled) -> bool:
    return new.payload != old.payload or abs(new.due - old.due) > 0.001


def _settings(tuning: Tuning) -> str:
    return f"{tuning.min_interval} {tuning.max_interval} {tuning.max_age} {tuning.refresh_budget}"
