"""Changes to the order of what is already queued. These functions block on the store.

The queue is reordered after a change of order or a rebuild. It is also rescored while the crawl
goes on, each time that the number of pages has grown by a set share.
"""

import json
import math
import secrets
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from webcrawl.core.containers import batches
from webcrawl.documents.directives import Directives
from webcrawl.documents.model import Document
from webcrawl.frontier.contract import How, Move, Queued, Store
from webcrawl.frontier.link_graph import Scores, links_of
from webcrawl.frontier.ordering import LAST, Ordering
from webcrawl.frontier.state import Table, Value
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import Found
from webcrawl.policy.topics.features import TopicScore
from webcrawl.repository.catalogue import Catalogue
from webcrawl.repository.log import document_in, entry_in
from webcrawl.worker.ordering.scoring import LinkScorer, LinkSource, ScoredLinks

_RESCORED = Value("rescored", 0)  # The crawl had this many pages at the last rescoring.

# This is the signature of the order that the queue is in.
_ORDER = Value[list[object]]("order", ["bfs"])
_EPOCH = Value("epoch", "", str, str)  # This changes whenever the scores are cleared.
# This counts each worker's replayed pages in an epoch. The count is None once all are replayed.
_REPLAYS = Table[dict[str, int | None]]("replays")

_PAGES_PER_STEP = 100
_FEWEST_NEW_PAGES = 5
_NEGLIGIBLE = 0.01  # A priority that changes by less than this share is left as it is.

TopicScorer = Callable[[Document], TopicScore | None]


def order_on_record(store: Store) -> str:
    return str(_ORDER.read(store)[0])


def apply_order(store: Store, ordering: Ordering, signature: list[object]) -> None:
    """Clear all scores and queue the entries anew, if the order's signature has changed.

    The signature is the order's name, followed by all else that the scores rest on.
    """

    def cleared(payload: str) -> Entry:
        return replace(Entry.decode(payload), score=None, features=None)

    store.set_host_weight(ordering.host_weight)
    if _ORDER.read(store) == signature:
        return
    _ORDER.write(store, [signature[0], "in part"])
    for batch in store.movable():
        entries = (cleared(queued.payload) for queued in batch)
        moves = [Move(e.id, e.host, How.TO, ordering.priority(e), e.remark) for e in entries]
        store.move(moves, secrets.token_hex(6))
    store.requeue(lambda payload: ordering.queued(cleared(payload)))
    _EPOCH.write(store, secrets.token_hex(4))
    _RESCORED.write(store, 0)
    _ORDER.write(store, signature)  # This comes last, so that a crash repeats all of the above.


def next_rescoring(pages: int, growth: float) -> int:
    """Return the number of pages at which the rescoring after one at `pages` is due."""
    return pages + max(math.ceil(pages * growth), _FEWEST_NEW_PAGES)


def claim_rescoring(store: Store, pages: int, growth: float) -> bool:
    """Claim the rescoring if one is due. If two workers both claim it, no harm is done."""
    if is_due := pages >= next_rescoring(_RESCORED.read(store), growth):
        _RESCORED.write(store, pages)
    return is_due


def rescore(store: Store, ordering: Ordering, batch: list[Queued], scores: Scores) -> None:
    entries, moves = [Entry.decode(queued.payload) for queued in batch], []
    for queued, entry, score in zip(batch, entries, scores(entries), strict=True):
        if score is not None and queued.priority < LAST:  # The links of suspected spam stay last.
            priority = ordering.priority(replace(entry, score=score))
            if not math.isclose(priority, queued.priority, rel_tol=_NEGLIGIBLE):
                moves.append(Move(queued.id, queued.host, How.TO, priority))
    store.move(moves, secrets.token_hex(6))


def replay(
    store: Store, worker: str, catalogue: Catalogue, scorer: LinkScorer, score_topic: TopicScorer
) -> None:
    """Score the links of a worker's pages again, in the order of fetching, once in each epoch."""
    epoch = _EPOCH.read(store)
    replayed = _REPLAYS.read(store).get(worker, {}).get(epoch, 0)
    if replayed is None:  # All pages have been replayed.
        return
    sql = "SELECT key FROM urls WHERE reason = 'off_topic'"
    off_topic = {key for (key,) in catalogue.tuples(sql)}
    all_scored = islice(_scored_again(catalogue, scorer, score_topic), replayed, None)
    for batch in batches(all_scored, _PAGES_PER_STEP):
        links = (found.entry for *_, scored in batch for found in scored.followed)
        with store.together():
            store.add([scorer.ordering.queued(entry) for entry in links if entry.key in off_topic])
            store.move([m for *_, scored in batch for m in scored.moves], secrets.token_hex(6))
            if scorer.ordering.keeps_links:
                store.set_crawl_state(links_of(*((page, found) for page, found, _ in batch)))
            replayed += len(batch)
            _REPLAYS.write(store, {worker: {epoch: replayed}})
    _REPLAYS.write(store, {worker: {epoch: None}})


def _scored_again(
    catalogue: Catalogue, scorer: LinkScorer, score_topic: TopicScorer
) -> Iterator[tuple[Entry, list[Found], ScoredLinks]]:
    ordering, source = scorer.ordering, "FROM visits WHERE role != 'robots'"
    fetched = (entry_in(row).id for row in catalogue.select(f"SELECT key, entry {source}"))
    priorities: dict[int, float | None] = dict.fromkeys(fetched)
    done, pages = set(), Counter[str]()
    for row in catalogue.select(f"SELECT * {source} ORDER BY id"):
        entry = replace(entry_in(row), score=None)
        if entry.id in done:
            continue
        done.add(entry.id)
        entry, document = ordering.leased(entry, priorities[entry.id]), document_in(row)
        suspect = bool(row["suspect"]) and ordering.demotes
        if row["location"] and row["offers"]:
            hop = Entry.decode(json.loads(row["offers"])[0])
            scored = ScoredLinks([Found(hop)], [], [ordering.move_for_redirect(entry, hop)])
        else:
            restrictions = Directives.NOFOLLOW if row["nofollow"] else Directives.ALL
            pages[entry.host] += 1
            topic_score = score_topic(document)
            page = LinkSource(
                entry, document, restrictions, topic_score, suspect, pages[entry.host]
            )
            scored = scorer.score_links(page)
        for move in scored.moves:
            if move.id in priorities:
                priorities[move.id] = move.applied_to(priorities[move.id])
        yield entry, [] if suspect else scored.followed, scored
