"""Group selected nodes of a control graph by container, and list them in a preferred order."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cmp_to_key
from typing import Any

from pimviz.kernel.control import ControlGraph, Section
from pimviz.model.errors import InputError

# Negative if the first node is preferred, as for `functools.cmp_to_key`.
Comparator = Callable[[int, int], int]
# A node passes through moments: it is entered, each of its sections opens, and it is left.
_Moment = tuple[int, int]
_ENTERED, _LEFT = -1, len(Section)


def group(graph: ControlGraph, nodes: Iterable[int]) -> dict[int, list[int]]:
    """Each nearest container's selected nodes, in id order. Raises InputError for a node with none."""
    groups: dict[int, list[int]] = {}
    for node in sorted(graph.selected(nodes)):
        if (container := graph.place[node].container) is None:
            raise InputError(f"{graph.name(node)} has no container to be grouped by. Give it a body edge.")
        groups.setdefault(container, []).append(node)
    return groups


def _moments(graph: ControlGraph, nodes: set[int]) -> dict[_Moment, list[_Moment]]:
    """What each moment leads to, in the sections that hold the nodes or their containers."""
    places = {graph.place[outer] for node in nodes for outer in graph.lineage(node)}
    leads_to: dict[_Moment, list[_Moment]] = defaultdict(list)
    for container, section in places:
        for node in graph.members(container, section):
            for step in range(_ENTERED, _LEFT):
                leads_to[node, step].append((node, step + 1))
            leads_to[node, _LEFT] += [(successor, _ENTERED) for successor in graph.successors[node]]
            if container is not None:
                leads_to[container, section].append((node, _ENTERED))
                leads_to[node, _LEFT].append((container, section + 1))
    return leads_to


def order(graph: ControlGraph, nodes: Iterable[int], prefer: Comparator) -> list[int]:
    """Emit the favourite among the nodes whose selected predecessors and containers are out, and repeat.

    This is Kahn's method with a heap; a plain sort would be wrong, because the relation is partial.

    >>> order(ControlGraph([1, 2, 3], sequence=[(1, 3)]), [1, 2, 3], lambda a, b: b - a)
    [2, 1, 3]
    """
    selected = graph.selected(nodes)
    leads_to = _moments(graph, selected)
    waiting = Counter(later for moments in leads_to.values() for later in moments)
    reached = [moment for moment in leads_to if not waiting[moment]]
    rank: Any = cmp_to_key(prefer)
    ready: list[Any] = []
    emitted: list[int] = []
    while reached or ready:
        if not reached:
            emitted.append(heapq.heappop(ready).obj)
            moment = (emitted[-1], _ENTERED)
        elif (moment := reached.pop())[1] == _ENTERED and moment[0] in selected:
            heapq.heappush(ready, rank(moment[0]))
            continue
        for later in leads_to[moment]:
            waiting[later] -= 1
            if not waiting[later]:
                reached.append(later)
    return emitted
