"""Both stores against a model of the contract, under any sequence of steps, each taken twice."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from webcrawl.frontier.contract import Fate, How, Move, Parked, Queued, Release, Settlement

NEVER = 10_000.0  # waits are either nothing or this, so the model needs no clock
ids = st.integers(0, 23)
priorities = st.sampled_from([-2, -0.5, 0, 0.25, 1])
waits = st.sampled_from([0.0, 0.0, 0.0, NEVER])


def host_of(id_):
    return f"host{id_ % 4}"


def priority_of(id_):
    return id_ % 3 - 1


def is_movable(id_):
    return id_ % 5 < 3


def queued(id_):
    return Queued(id_, host_of(id_), priority_of(id_), str(id_), is_movable(id_))


@dataclass
class Host:
    queue: list = field(default_factory=list)
    slots: int = 1
    due: bool = True
    slow: bool = False
    held: bool = False
    pages: int = 0


class Model(RuleBasedStateMachine):
    def __init__(self, store):
        super().__init__()
        self.store = store
        self.hosts = defaultdict(Host)
        self.seen, self.parked, self.deferred, self.returned = set(), {}, [], set()
        self.leases, self.turns, self.dead = {}, set(), []
        self.priorities, self.weight, self.operations = {}, 0, map(str, itertools.count())

    def twice(self, step, *arguments):
        step(*arguments)
        step(*arguments)

    def enqueue(self, id_):
        self.seen.add(id_)
        self.priorities[id_] = priority_of(id_)
        self.parked.pop(id_, None)
        self.hosts[host_of(id_)].queue.append(id_)

    def end(self, token, *, back):
        id_ = self.leases.pop(token)
        host = self.hosts[host_of(id_)]
        if token in self.turns:
            self.turns.remove(token)
            host.due &= not host.slow
        if back:
            host.queue.insert(0, id_)
            self.returned.add(id_)
        self.dead.append((token, host_of(id_)))

    @rule(batch=st.lists(ids, min_size=1, max_size=8))
    def add(self, batch):
        self.twice(self.store.add, [queued(id_) for id_ in batch])
        for id_ in batch:
            if id_ not in self.seen:
                self.enqueue(id_)

    @rule(id_=ids, reason=st.sampled_from("xy"))
    def park(self, id_, reason):
        self.twice(self.store.park, [Parked(id_, host_of(id_), reason, str(id_))])
        if id_ not in self.seen:
            self.parked[id_] = reason

    @rule(id_=ids)
    def readmit(self, id_):
        self.twice(self.store.readmit, [queued(id_)])
        if id_ in self.parked:
            self.enqueue(id_)

    @rule(moves=st.lists(st.tuples(ids, st.sampled_from(How), priorities), max_size=8))
    def move(self, moves):
        batch = [Move(id_, host_of(id_), how, priority) for id_, how, priority in moves]
        self.twice(self.store.move, batch, next(self.operations))
        for id_, how, priority in moves:
            if is_movable(id_) and id_ in self.hosts[host_of(id_)].queue:
                was = self.priorities[id_]
                outcomes = {How.BY: was + priority, How.TO: priority, How.UP_TO: min(was, priority)}
                self.priorities[id_] = outcomes[how]

    @rule(weight=st.sampled_from([0, 0, 16]))
    def set_host_weight(self, weight):
        self.twice(self.store.set_host_weight, weight)
        self.weight = weight

    def rank(self, name):
        queue = self.hosts[name].queue
        return min(map(self.priorities.get, queue)) - self.weight * len(queue)

    @rule(limit=st.integers(1, 6))
    def lease(self, limit):
        open_turns = Counter(host_of(self.leases[token]) for token in self.turns)
        free = {
            name: max(min(len(host.queue), host.slots - open_turns[name]), 0)
            for name, host in self.hosts.items()
            if host.due and not host.held
        }
        ranks = {name: self.rank(name) for name, slots in free.items() if slots}
        leases = self.store.lease(limit, NEVER).leases
        assert len(leases) == min(limit, sum(free.values()))
        chosen = sorted(ranks[name] for name in {lease.host for lease in leases})
        best = sorted(ranks.values())[: len(chosen) if max(free.values(), default=0) == 1 else 1]
        assert chosen[: len(best)] == best
        for lease in leases:
            id_, host = int(lease.payload), self.hosts[lease.host]
            free[lease.host] -= 1
            assert free[lease.host] >= 0
            alike = [other for other in host.queue if is_movable(other) == is_movable(id_)]
            first = min(alike, key=self.priorities.get)
            # The contract leaves open the order among entries that were put back.
            assert id_ == first or {id_, first} & self.returned
            assert self.priorities[id_] == min(map(self.priorities.get, host.queue))
            assert lease.priority == (self.priorities[id_] if is_movable(id_) else None)
            assert lease.host_pages == host.pages
            host.queue.remove(id_)
            self.leases[lease.token] = id_
            self.turns.add(lease.token)

    @precondition(lambda self: self.leases)
    @rule(pick=ids, wait=waits, slots=st.integers(0, 3), hold=st.sampled_from(["", "", "", "x"]))
    def release(self, pick, wait, slots, hold):
        token = list(self.leases)[pick % len(self.leases)]
        name = host_of(self.leases[token])
        self.twice(self.store.release, [Release(token, name, wait, slots, wait, hold)])
        if token in self.turns:
            self.turns.remove(token)
            host = self.hosts[name]
            host.due &= not wait
            host.held |= bool(hold)
            if slots:
                host.slots, host.slow = slots, bool(wait)

    @precondition(lambda self: self.leases)
    @rule(pick=ids, fate=st.sampled_from(Fate), pages=st.integers(0, 1))
    def settle(self, pick, fate, pages):
        token = list(self.leases)[pick % len(self.leases)]
        id_ = self.leases[token]
        settlement = Settlement(token, host_of(id_), fate, pages, 0, str(id_), 0, NEVER, id_, "z")
        self.twice(self.store.settle, [settlement])
        self.end(token, back=fate is Fate.RETURN)
        self.hosts[host_of(id_)].pages += pages
        if fate is Fate.DEFER:
            self.deferred.append(id_)
        elif fate is Fate.PARK:
            self.parked[id_] = "z"

    @precondition(lambda self: self.dead)
    @rule(pick=ids)
    def use_a_dead_token(self, pick):
        token, name = self.dead[pick % len(self.dead)]
        self.store.release([Release(token, name, 0, 3, NEVER, "x")])
        self.store.settle([Settlement(token, name, Fate.RETURN, pages=1)])

    @rule()
    def crash_and_reopen(self):
        self.twice(self.store.reopen, 0)
        self.twice(self.store.clear_holds, 1)
        for token in list(self.leases):
            self.end(token, back=True)
        for host in self.hosts.values():
            host.held &= not host.due

    @invariant()
    def nothing_is_lost_or_made_up(self):
        hosts, tally = self.hosts.values(), self.store.tally()
        waiting = [id_ for host in hosts for id_ in host.queue] + self.deferred
        assert sorted(map(int, self.store.pending())) == sorted([*waiting, *self.leases.values()])
        assert (tally.queued, tally.leased) == (len(waiting), len(self.leases))
        assert tally.held == sum(len(host.queue) for host in hosts if host.held)
        assert tally.pages == sum(host.pages for host in hosts)
        assert {parked.id: parked.reason for parked in self.store.parked()} == self.parked
        assert {e.id: e.priority for batch in self.store.movable() for e in batch} == {
            id_: self.priorities[id_] for host in hosts for id_ in host.queue if is_movable(id_)
        }
        assert self.store.refusals() == Counter(self.parked.values())

    def teardown(self):
        self.store.close()


def test_the_store_behaves_as_the_model(open_store):
    names = map(str, itertools.count())
    run_state_machine_as_test(
        lambda: Model(open_store(next(names))),
        settings=settings(max_examples=40, stateful_step_count=60),
    )
