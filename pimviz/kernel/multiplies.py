"""Order each container's matrix multiplies so that they keep step with the memory traffic, and chain them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from pimviz.kernel.control import ControlGraph, Relation
from pimviz.kernel.order import group, order
from pimviz.kernel.simplify import simplify
from pimviz.kernel.source import Kernel
from pimviz.kernel.statements import Access, Operation

_LOADS = ("MTE1", "MTE2")
_MOVES = (*_LOADS, "MTE3", "FIX")


@dataclass(frozen=True)
class Link:
    """A sequence edge that the pass added between two multiplies, and why it points that way."""

    first: int
    second: int
    reason: str


@dataclass(frozen=True)
class Ordered:
    kernel: Kernel
    links: tuple[Link, ...]


def _same_data(write: Access, read: Access) -> bool:
    """Whether two accesses meet, as far as can be told before unrolling."""
    if write.memory != read.memory:
        return False
    ranges = []
    for access in (write, read):
        start, size = access.start, access.size
        end = start + size if isinstance(start, int) and isinstance(size, int) else access.end
        if not (isinstance(start, int) and isinstance(end, int)):
            return write.buffer == read.buffer if write.buffer and read.buffer else write.start == read.start
        ranges.append((start, end))
    return ranges[0][0] < ranges[1][1] and ranges[1][0] < ranges[0][1]


class _Preferences:
    """Each preference finds a landmark for a multiply. The one with the earlier landmark goes first."""

    def __init__(self, kernel: Kernel) -> None:
        self.graph = kernel.graph
        listed = ((node, kernel.statements[node]) for node in self.graph.walk())
        self.ops = [(node, op) for node, op in listed if isinstance(op, Operation)]
        self.position = {node: position for position, (node, _) in enumerate(self.ops)}
        self.landmarks: dict[str, Callable[[int], int | None]] = {
            "its left operand is loaded earlier": cache(self._left_load),
            "the next memory op after it comes earlier": cache(self._next_move),
            "its inputs are all written earlier": cache(self._last_input),
        }

    def _nearest(self, node: int, side: Relation, wanted: Callable[[Operation], bool]) -> int | None:
        here = self.position[node]
        for position in range(here + 1, len(self.ops)) if side == Relation.AFTER else reversed(range(here)):
            other, op = self.ops[position]
            if wanted(op) and self.graph.relation(other, node) == side:
                return other
        return None

    def _last_writer(self, node: int, inputs: slice, units: tuple[str, ...] = ()) -> int | None:
        reads = self.ops[self.position[node]][1].reads[inputs]

        def fills(op: Operation) -> bool:
            return (not units or op.pipe in units) and any(_same_data(w, r) for w in op.writes for r in reads)

        return self._nearest(node, Relation.BEFORE, fills) if reads else None

    def _left_load(self, node: int) -> int | None:
        return self._last_writer(node, slice(1), _LOADS)

    def _next_move(self, node: int) -> int | None:
        return self._nearest(node, Relation.AFTER, lambda op: op.pipe in _MOVES)

    def _last_input(self, node: int) -> int | None:
        return self._last_writer(node, slice(None))

    def decide(self, node: int, other: int) -> tuple[int, str]:
        """Negative if `node` is the favourite, and the reason for the favourite."""
        for reason, landmark in self.landmarks.items():
            mine, theirs = landmark(node), landmark(other)
            if mine is None or theirs is None or mine == theirs:
                continue
            if (relation := self.graph.relation(mine, theirs)) != Relation.UNORDERED:
                early, late = (mine, theirs) if relation == Relation.BEFORE else (theirs, mine)
                names = f"{self.graph.name(early)} precedes {self.graph.name(late)}"
                return -1 if early == mine else 1, f"{reason} ({names})"
        return node - other, "nothing else tells them apart, and it is written first"


def order_multiplies(kernel: Kernel) -> Ordered:
    """Chain the M pipe's ops that the graph leaves unordered. A multiply's first read is its left operand."""
    graph = kernel.graph
    loose = {place for place in graph.places() if not graph.is_chain(place)}
    multiplies = [
        node
        for place in loose
        for node in graph.members(*place)
        if isinstance(op := kernel.statements[node], Operation) and op.pipe == "M"
    ]
    if not multiplies:
        return Ordered(kernel, ())
    preferences = _Preferences(kernel)
    links = []
    for nodes in group(graph, multiplies).values():
        for first, second in pairwise(order(graph, nodes, lambda a, b: preferences.decide(a, b)[0])):
            if graph.relation(first, second) == Relation.UNORDERED:
                sign, why = preferences.decide(first, second)
                why = why if sign < 0 else "it was the favourite among all that were ready"
                links.append(
                    Link(first, second, f"{graph.name(first)} goes before {graph.name(second)}: {why}.")
                )
    sequence = (*graph.sequence, *((link.first, link.second) for link in links))
    chained = simplify(ControlGraph(graph.nodes, graph.body, sequence, graph.names))
    return Ordered(replace(kernel, graph=chained), tuple(links))
