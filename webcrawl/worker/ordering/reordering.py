"""Bringing the queue into an order that it was not filled in, after a change or a rebuild."""

import json
import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from webcrawl.core.containers import batches
from webcrawl.documents.directives import Directives
from webcrawl.documents.model import Document
from webcrawl.frontier.contract import How, Move, Store
from webcrawl.frontier.ordering import Ordering
from webcrawl.orders import PageRank
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import Found
from webcrawl.policy.topics.features import TopicScore
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.log import document_in, entry_in
from webcrawl.worker.ordering.link_graph import note_on
from webcrawl.worker.ordering.scoring import Fetched, LinkScorer, ScoredLinks

NOTES = "(order)"  # besides those below, each worker has one on how far its replay has come
RESCORED = "rescored"  # how many pages there were at the last rescoring

_ORDER = "order"
_EPOCH = "epoch"  # changes whenever the scores are cleared
_USUAL = json.dumps(["bfs"])
_PAGES_PER_STEP = 100

TopicScorer = Callable[[Document], TopicScore | None]


def order_on_record(store: Store) -> str:
    return str(json.loads(store.notes(NOTES).get(_ORDER, _USUAL))[0])


def take_up(store: Store, ordering: Ordering, signature: list[object]) -> None:
    """`signature` is the order's name, and all else that scores rest on. A new one clears them."""

    def cleared(payload: str) -> Entry:
        return replace(Entry.decode(payload), score=None, features=None)

    store.favour_size(ordering.host_weight)
    if store.notes(NOTES).get(_ORDER, _USUAL) == json.dumps(signature):
        return
    store.annotate({NOTES: {_ORDER: json.dumps([signature[0], "in part"])}})
    for batch in store.movable():
        entries = (cleared(queued.payload) for queued in batch)
        moves = [Move(e.id, e.host, How.TO, ordering.priority(e), e.remark) for e in entries]
        store.move(moves, secrets.token_hex(6))
    store.requeue(lambda payload: ordering.queued(cleared(payload)))
    news = {_ORDER: json.dumps(signature), _EPOCH: secrets.token_hex(4), RESCORED: ""}
    store.annotate({NOTES: news})


def replay(
    store: Store, worker: str, catalogue: Catalogue, scorer: LinkScorer, score_topic: TopicScorer
) -> None:
    """Once in each epoch, weigh the links of a worker's pages again, as they were fetched."""
    notes = store.notes(NOTES)
    epoch = notes.get(_EPOCH, "")
    replayed = json.loads(notes.get(worker, "{}")).get(epoch, 0)
    if replayed is None:  # all of it
        return
    sql = "SELECT key FROM urls WHERE reason = 'off_topic'"
    off_topic = {key for (key,) in catalogue.tuples(sql)}
    all_scored = islice(_scored_again(catalogue, scorer, score_topic), replayed, None)
    for batch in batches(all_scored, _PAGES_PER_STEP):
        links = (found.entry for *_, scored in batch for found in scored.followed)
        with store.together():
            store.add([scorer.ordering.queued(entry) for entry in links if entry.key in off_topic])
            store.move([m for *_, scored in batch for m in scored.moves], secrets.token_hex(6))
            if isinstance(scorer.ordering.order, PageRank):
                for host, name, text in (note_on(page, found) for page, found, _ in batch):
                    store.annotate({host: {name: text}})
            replayed += len(batch)
            store.annotate({NOTES: {worker: json.dumps({epoch: replayed})}})
    store.annotate({NOTES: {worker: json.dumps({epoch: None})}})


def _scored_again(
    catalogue: Catalogue, scorer: LinkScorer, score_topic: TopicScorer
) -> Iterator[tuple[Entry, list[Found], ScoredLinks]]:
    ordering, source = scorer.ordering, "FROM visits WHERE role != 'robots'"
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
        suspect = bool(row["suspect"]) and ordering.demotes
        if row["location"] and row["offers"]:
            hop = Entry.decode(json.loads(row["offers"])[0])
            scored = ScoredLinks([Found(hop)], [], [ordering.handed_on(entry, hop)])
        else:
            restrictions = Directives.NOFOLLOW if row["nofollow"] else Directives.ALL
            scored = scorer.score_links(
                Fetched(entry, document, restrictions, score_topic(document), suspect)
            )
        for move in scored.moves:
            if move.id in priorities:
                priorities[move.id] = move.applied_to(priorities[move.id])
        yield entry, [] if suspect else scored.followed, scored
