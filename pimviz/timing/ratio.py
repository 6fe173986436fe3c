"""The largest cycle ratio of a periodic graph, exactly, with a cycle that has it.

Under a candidate ratio p/q an arc weighs q × delay − p × distance, so a better cycle has positive weight.
Longest paths are swept in place over the folded graph. After each sweep the best cycle among the predecessor
links becomes the candidate, and a sweep that changes nothing proves that there is none better. A path is held
as its two sums, which stay valid when the candidate changes, and weights are compared in 128 bits.
A sweep is linear in the graph, and a few dozen are usual.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pimviz.compiled import helper, kernel
from pimviz.model.periodic import PeriodicGraph
from pimviz.timing.folding import NONE, SUM_LIMIT, Column, Records, fold, overflow_error

# The best path to a hub. `arc` is its last, `mark` the last climb that came by, `child` its way back.
_PATH = np.dtype([("delay", "i8"), ("distance", "i8"), ("mark", "i8"), ("arc", "u4"), ("child", "u4")])
_OVERFLOW = -1


@dataclass(frozen=True, eq=False)
class CycleRatio:
    """`ratio` is None, and `edges` empty, for a graph without a cycle."""

    ratio: Fraction | None
    edges: Column  # positions of the critical cycle's edges, in walking order
    span: int  # the longest path over edges of distance 0


def cycle_ratio(graph: PeriodicGraph) -> CycleRatio:
    """The largest sum of delays over sum of distances of any cycle.

    Raises InputError for an edge to an unknown event, a negative value, a cycle of distance 0, or a path
    whose sums reach 2^62.

    >>> found = cycle_ratio(PeriodicGraph(2, [0, 1, 1], [1, 0, 1], delay=[3, 4, 3], distance=[0, 2, 1]))
    >>> found.ratio, found.edges.tolist(), found.span
    (Fraction(7, 2), [0, 1], 3)
    """
    folded = fold(graph)
    paths, cycle = np.empty(folded.hubs, _PATH), np.empty(graph.nodes, np.int64)
    delay, distance, length = _solve(folded.arcs, paths, folded.nodes, graph.source, cycle)
    if length == _OVERFLOW:
        raise overflow_error()
    return CycleRatio(Fraction(delay, distance) if length else None, cycle[:length][::-1].copy(), folded.span)


def _wide_comparison(_context: Any, _a: Any, _b: Any, _c: Any, _d: Any) -> Any:
    """Whether a × b > c × d, without overflow."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        a, b, c, d = (builder.sext(argument, ir.IntType(128)) for argument in arguments)
        return builder.icmp_signed(">", builder.mul(a, b), builder.mul(c, d))

    return types.boolean(*[types.int64] * 4), generate


_exceeds: Any = intrinsic(_wide_comparison)


@helper
def _sweep(arcs: Records, paths: Records, p: np.int64, q: np.int64) -> int:
    """Extend paths along every arc in turn. Gives how many grew, or _OVERFLOW."""
    grown = 0
    for at in range(len(arcs)):
        arc = arcs[at]
        before, path = paths[arc.source], paths[arc.target]
        delay, distance = before.delay + arc.delay, before.distance + arc.distance
        if _exceeds(delay - path.delay, q, distance - path.distance, p):
            if delay | distance >= SUM_LIMIT:
                return _OVERFLOW
            path.delay, path.distance, path.arc = delay, distance, at
            grown += 1
    return grown


@kernel
def _solve(
    arcs: Records, paths: Records, nodes: Records, source: Column, cycle: Column
) -> tuple[int, int, int]:
    """Gives the best cycle's two sums and its length (or _OVERFLOW), and leaves it backwards in `cycle`."""
    for at in range(len(paths)):
        paths[at].delay = paths[at].distance = paths[at].mark = 0
        paths[at].arc = NONE
    # Every cycle beats -1, even one without delay.
    p, q, length, climb = -1, 1, 0, 0
    while True:
        grown = _sweep(arcs, paths, np.int64(p), np.int64(q))
        if grown == 0:
            return p, q, length
        if grown == _OVERFLOW:
            return 0, 0, _OVERFLOW
        earlier = climb
        for start in range(len(paths)):
            # Climb the predecessor links to a root, to an earlier climb, or round a cycle.
            climb += 1
            hub, child = np.uint32(start), np.uint32(NONE)
            while paths[hub].mark <= earlier and paths[hub].arc != NONE:
                paths[hub].mark, paths[hub].child = climb, child
                child, hub = hub, arcs[paths[hub].arc].source
            closing = np.uint32(NONE)
            if paths[hub].mark == climb:
                closing = paths[hub].arc
                paths[hub].delay = paths[hub].distance = 0
            # Come back down, so that a gain reaches the end of a long path at once.
            while child != NONE:
                path = paths[child]
                arc = arcs[path.arc]
                path.delay = paths[arc.source].delay + arc.delay
                path.distance = paths[arc.source].distance + arc.distance
                if path.delay | path.distance >= SUM_LIMIT:
                    return 0, 0, _OVERFLOW
                if path.arc == closing:
                    if _exceeds(path.delay, q, path.distance, p):
                        p, q = path.delay, path.distance
                        length = _unfold(arcs, paths, nodes, source, cycle, closing)
                    path.delay = path.distance = 0
                    path.arc = NONE
                child = path.child


@helper
def _unfold(
    arcs: Records, paths: Records, nodes: Records, source: Column, cycle: Column, closing: int
) -> int:
    """Write the edges of the cycle of predecessor links through an arc, backwards. Gives their number."""
    length, at = 0, closing
    while length == 0 or at != closing:
        edge = np.uint32(arcs[at].edge)
        while edge != NONE:
            cycle[length] = edge
            length += 1
            edge = nodes[source[edge]].via
        at = paths[arcs[at].source].arc
    return length
