"""Bringing the queue into an order that it was not filled in, after a change or a rebuild."""

import json
import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace

from webcrawl.documents.model import Document
from webcrawl.frontier.contract import How, Move, Queued, Store
from webcrawl.frontier.entry import Entry
from webcrawl.frontier.leads import Found
from webcrawl.frontier.ordering import Ordering
from webcrawl.orders import PageRank
from webcrawl.politeness.directives import Directives
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.log import batches, document_in, entry_in
from webcrawl.steering.link_graph import note_on
from webcrawl.steering.weighing import Fetched, Scales, Weighing
from webcrawl.topics.clues import Appraisal

NOTES = "(order)"
ORDER = "order"  # the note that names it. Each worker's name has the one that it has replayed for
RESCORED = "rescored"  # how many pages there were then
USUAL = json.dumps(["bfs"])

_PAGES_PER_STEP = 100


def clear_scores(store: Store, ordering: Ordering) -> None:
    def place(payload: str) -> Queued:
        return ordering.queued(replace(Entry.decode(payload), score=None, clues=None))

    for batch in store.movable():
        anew = (place(entry.payload) for entry in batch)
        moves = [Move(e.id, e.host, How.TO, e.priority, e.payload) for e in anew]
        store.move(moves, secrets.token_hex(6))
    store.requeue(place)


def replay(
    store: Store,
    catalogue: Catalogue,
    scales: Scales,
    appraise: Callable[[Document], Appraisal | None],
) -> None:
    """Weigh the leads of this worker's pages again, in the order in which they were fetched."""
    off_topic = {
        key for (key,) in catalogue.tuples("SELECT key FROM urls WHERE reason = 'off_topic'")
    }
    for batch in batches(_weighings(catalogue, scales, appraise), _PAGES_PER_STEP):
        leads = (found.entry for *_, weighing in batch for found in weighing.followed)
        with store.together():
            store.add([scales.ordering.queued(entry) for entry in leads if entry.key in off_topic])
            store.move([m for *_, weighing in batch for m in weighing.moves], secrets.token_hex(6))
            for page, links, _ in batch if isinstance(scales.ordering.order, PageRank) else ():
                host, name, text = note_on(page, links)
                store.annotate({host: {name: text}})


def _weighings(
    catalogue: Catalogue, scales: Scales, appraise: Callable[[Document], Appraisal | None]
) -> Iterator[tuple[Entry, list[Found], Weighing]]:
    ordering, source = scales.ordering, "FROM visits WHERE role != 'robots'"
    priorities: dict[int, float | None] = dict.fromkeys(
        entry_in(row).id for row in catalogue.select(f"SELECT key, entry {source}")
    )
    done = set()
    for row in catalogue.select(f"SELECT * {source} ORDER BY id"):
        entry = replace(entry_in(row), score=None)
        if entry.id in done:
            continue
        done.add(entry.id)
        entry, document = ordering.leased(entry, priorities[entry.id]), document_in(row)
        if row["location"] and row["offers"]:
            hop = Entry.decode(json.loads(row["offers"])[0])
            weighing = Weighing([Found(hop)], [], [ordering.handed_on(entry, hop)])
        else:
            restrictions = Directives.NOFOLLOW if row["nofollow"] else Directives.ALL
            suspect = bool(row["suspect"]) and ordering.demotes
            weighing = scales.weigh(
                Fetched(entry, document, restrictions, appraise(document), suspect)
            )
        for move in weighing.moves:
            if move.id in priorities:
                priorities[move.id] = move.applied_to(priorities[move.id])
        yield entry, [] if row["suspect"] and ordering.demotes else weighing.followed, weighing
