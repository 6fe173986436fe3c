"""Give each pair an id from its pool, and merge, defer or meet when a pool is empty."""

import heapq
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pimviz.kernel.dependencies import Dependencies
from pimviz.kernel.listing import PAIR
from pimviz.kernel.machine import CORE_OF, PIPES, ids_of, pool_of
from pimviz.kernel.ops import Ops
from pimviz.model.errors import DoesNotFit


class IdDeadlock(DoesNotFit):
    """A set found its pool empty, and could be neither merged nor deferred."""


@dataclass(frozen=True)
class Rule:
    """Which neighbours to merge: those with the least `head[later producer] + tail[earlier consumer]`.

    With `merges_new`, the pair that needs an id may be one of the two. `ranks` makes the first merges take
    the second best choice, the third and so on, for a search.
    """

    head: Sequence[int]
    tail: Sequence[int]
    merges_new: bool
    ranks: tuple[int, ...] = ()

    @classmethod
    def largest_overlap(cls, ops: Ops) -> Self:
        return cls(range(len(ops)), range(0, -len(ops), -1), merges_new=False)


class Merge(NamedTuple):
    """When `op` needed an id, two pairs became one from the later producer to the earlier consumer."""

    op: int
    earlier: tuple[int, int]
    later: tuple[int, int]
    choices: int


@dataclass(frozen=True, eq=False)
class Allocation:
    """`rendezvous` are the ops that one follows, and `deferred` those whose set was put off."""

    pairs: NDArray[np.void]
    merges: tuple[Merge, ...] = ()
    rendezvous: tuple[int, ...] = ()
    deferred: tuple[int, ...] = ()


class _Pair:
    __slots__ = ("consumer", "cost", "event", "producer", "source", "target")

    def __init__(self, producer: int, consumer: int, source: int, target: int) -> None:
        self.producer, self.consumer, self.source, self.target = producer, consumer, source, target
        # A pair with no id is not in the result. `cost` is that of merging with the pair before.
        self.event: int | None = None
        self.cost = 0


@dataclass
class _Pool:
    """First in, first out: ids never used come before any that has been returned."""

    ids: range
    cross_core: bool
    used: int = 0
    returned: deque[int] = field(default_factory=deque)
    # The live pairs in set order, by their two pipes, and the cross-core pairs that are past their wait.
    live: dict[tuple[int, int], list[_Pair]] = field(default_factory=dict)
    spent: list[_Pair] = field(default_factory=list)

    def take(self) -> int | None:
        if self.used < len(self.ids):
            self.used += 1
            return self.ids[self.used - 1]
        return self.returned.popleft() if self.returned else None

    def give_back(self, pair: _Pair) -> None:
        assert pair.event is not None
        self.returned.append(pair.event)

    def pass_waits(self, op: int) -> None:
        """Retire the pairs whose waits are listed before an op."""
        for live in self.live.values():
            while live and live[0].consumer <= op:
                (self.spent.append if self.cross_core else self.give_back)(live.pop(0))


def deferred_producer(ops: Ops, producer: int, consumer: int) -> int | None:
    """The next op of the producer's pipe, if it precedes the consumer."""
    last = ops.table["last"]
    return next((op for op in range(producer + 1, consumer) if last[op] == last[producer]), None)


class _Allocator:
    def __init__(self, ops: Ops, dependencies: Dependencies, ids: int, rule: Rule, recycle: bool) -> None:
        self.ops, self.known, self.ids, self.rule, self.recycle = ops, dependencies.known, ids, rule, recycle
        self.agenda: list[tuple[int, int, int, int]] = dependencies.pairs[list(PAIR.names or ())[:4]].tolist()
        self.pools: dict[str, _Pool] = {}
        self.pool_between: dict[tuple[int, int], _Pool] = {}
        self.pairs: list[_Pair] = []
        self.merges: list[Merge] = []
        self.rendezvous: list[int] = []
        self.deferred: list[int] = []

    def _pool(self, source: int, target: int) -> _Pool:
        if (source, target) not in self.pool_between:
            fresh = _Pool(ids_of(source, target, self.ids), CORE_OF[source] != CORE_OF[target])
            self.pool_between[source, target] = pool = self.pools.setdefault(pool_of(source, target), fresh)
            pool.live[source, target] = []
        return self.pool_between[source, target]

    def place(self, pair: _Pair) -> None:
        op, pool = pair.producer, self._pool(pair.source, pair.target)
        live = pool.live[pair.source, pair.target]
        pool.pass_waits(op)
        if (self.rendezvous and self.rendezvous[-1] == op) or (live and live[-1].producer == op):
            return  # A rendezvous covers it, or a set that was deferred to the same op.
        if self.recycle and pool.cross_core:
            self._recycle(pool, op)
        self.pairs.append(pair)
        live.append(pair)
        self._price(live, len(live) - 1)
        pair.event = pool.take()
        if pair.event is not None or self._merge(pool, pair):
            return
        live.pop()
        if pool.cross_core:
            self._meet(op)
        else:
            self._defer(pair)

    def _price(self, live: list[_Pair], at: int) -> None:
        if 0 < at < len(live):
            live[at].cost = self.rule.head[live[at].producer] + self.rule.tail[live[at - 1].consumer]

    def _recycle(self, pool: _Pool, op: int) -> None:
        """Return the ids whose consumers this op knows to be finished."""
        for pair in list(pool.spent):
            if self.known[op, self.ops.table["last"][pair.consumer]] >= pair.consumer:
                pool.spent.remove(pair)
                pool.give_back(pair)

    def _merge(self, pool: _Pool, new: _Pair) -> bool:
        # Live pairs of two pipes all span this op, so any two neighbours overlap.
        choices: list[_Pair] = []
        for live in pool.live.values():
            choices += live[1:-1] if live and live[-1] is new and not self.rule.merges_new else live[1:]
        if not choices:
            return False
        if len(self.merges) < len(self.rule.ranks):
            later = sorted(choices, key=attrgetter("cost"))[self.rule.ranks[len(self.merges)]]
        else:
            later = min(choices, key=attrgetter("cost"))
        live = pool.live[later.source, later.target]
        at = live.index(later) - 1
        earlier = live.pop(at)
        ends = (earlier.producer, earlier.consumer), (later.producer, later.consumer)
        self.merges.append(Merge(new.producer, *ends, len(choices)))
        later.consumer, new.event, earlier.event = earlier.consumer, earlier.event, None
        self._price(live, at)
        self._price(live, at + 1)
        return True

    def _meet(self, op: int) -> None:
        """A rendezvous orders everything, so no pair that spans it is needed, and the shared pools refill."""
        self.rendezvous.append(op)
        for pool in self.pools.values():
            pool.pass_waits(op)
            for live in pool.live.values():
                for pair in live:
                    pool.give_back(pair)
                    pair.event = None
                live.clear()
            if pool.cross_core:
                pool.used, pool.returned, pool.spent = 0, deque(), []

    def _defer(self, pair: _Pair) -> None:
        later = deferred_producer(self.ops, pair.producer, pair.consumer)
        if later is None:
            raise IdDeadlock(
                f"id deadlock at op {self.ops.ids[pair.producer]!r}: its flag from {PIPES[pair.source]} to "
                f"{PIPES[pair.target]} finds the only id taken, and can be neither merged nor deferred. "
                "Use two ids or more, or choose merges by delay."
            )
        self.deferred.append(pair.producer)
        heapq.heappush(self.agenda, (later, pair.consumer, pair.source, pair.target))


def allocate(ops: Ops, dependencies: Dependencies, ids: int, rule: Rule, recycle: bool = False) -> Allocation:
    """One pass down the list. With `recycle`, a cross-core id returns once its wait has provably finished.

    Raises IdDeadlock, which needs a pool of one id and a rule that never merges the new pair.
    """
    allocator = _Allocator(ops, dependencies, ids, rule, recycle)
    while allocator.agenda:
        allocator.place(_Pair(*heapq.heappop(allocator.agenda)))
    row = attrgetter(*PAIR.names or ())
    pairs = np.array([row(pair) for pair in allocator.pairs if pair.event is not None], PAIR)
    return Allocation(pairs, tuple(allocator.merges), tuple(allocator.rendezvous), tuple(allocator.deferred))
