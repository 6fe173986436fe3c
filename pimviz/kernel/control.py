"""The control graph: nodes inside containers, partly ordered, and how any two of them relate."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum, StrEnum
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple, Self

from pimviz.model.errors import InputError


class Section(IntEnum):
    """The parts of a container, in order."""

    INIT = 0
    BODY = 1
    ELSE = 2
    INCREMENT = 3


class Relation(StrEnum):
    BEFORE = "before"
    AFTER = "after"
    CONTAINS = "contains"
    INSIDE = "inside"
    UNORDERED = "unordered"


class BodyEdge(NamedTuple):
    container: int
    node: int
    section: Section = Section.BODY


class Place(NamedTuple):
    """A section of a container."""

    container: int | None
    section: Section = Section.BODY


TOP = Place(None)


class ControlGraph:
    """Nodes are numbers. A body edge puts one in a container; a sequence edge puts one after another.

    Raises InputError for a cycle, or a node that the edges put in two places.

    >>> graph = ControlGraph(range(5), [(0, 1), (1, 2), (0, 4)], [(1, 3)])
    >>> [str(graph.relation(2, other)) for other in (1, 3, 4)]
    ['inside', 'before', 'unordered']
    """

    def __init__(
        self,
        nodes: Iterable[int],
        body: Iterable[tuple[int, int] | tuple[int, int, Section]] = (),
        sequence: Iterable[tuple[int, int]] = (),
        names: Mapping[int, str] | None = None,
    ) -> None:
        self.nodes = tuple(sorted(set(nodes)))
        self.body = tuple(BodyEdge(*edge) for edge in body)
        self.sequence = tuple(sequence)
        self.names = names or {}
        self.predecessors: dict[int, list[int]] = {node: [] for node in self.nodes}
        self.successors: dict[int, list[int]] = {node: [] for node in self.nodes}
        for edge in (*self.body, *self.sequence):
            if edge[0] not in self.successors or edge[1] not in self.successors:
                raise InputError(f"the edge from {edge[0]} to {edge[1]} names a node that the graph lacks.")
        for first, second in self.sequence:
            self.successors[first].append(second)
            self.predecessors[second].append(first)
        self.place: dict[int, Place] = {}
        self._members: dict[Place, list[int]] = {}
        self._rank: dict[int, int] = {}
        self._settle_places()
        self._chains: dict[Place, bool] = {}
        self._unordered: dict[int, int] = {}

    @classmethod
    def from_places(
        cls, place: Mapping[int, Place], predecessors: Mapping[int, Iterable[int]], names: Mapping[int, str]
    ) -> Self:
        """The graph with these sequence edges, and a body edge to each head of a chain."""
        sequence = [(first, node) for node in place for first in sorted(predecessors[node])]
        following = {node for _, node in sequence}
        body = [
            (container, node, section)
            for node, (container, section) in place.items()
            if container is not None and node not in following
        ]
        return cls(place, body, sequence, names)

    def name(self, node: int) -> str:
        return repr(self.names[node]) if node in self.names else f"node {node}"

    def _settle_places(self) -> None:
        claims: dict[int, set[Place]] = {}
        for container, node, section in self.body:
            claims.setdefault(node, set()).add(Place(container, section))
        waiting = {node: len(before) for node, before in self.predecessors.items()}
        ready = [node for node, count in waiting.items() if not count]
        while ready:
            node = heapq.heappop(ready)
            places = {self.place[first] for first in self.predecessors[node]}.union(claims.get(node, ()))
            if len(places) > 1:
                raise InputError(
                    f"the control graph puts {self.name(node)} in two places. A node shares its "
                    "predecessors' container and section, so remove one of the edges to it."
                )
            self.place[node] = place = places.pop() if places else TOP
            members = self._members.setdefault(place, [])
            self._rank[node] = len(members)
            members.append(node)
            for successor in self.successors[node]:
                waiting[successor] -= 1
                if not waiting[successor]:
                    heapq.heappush(ready, successor)
        if stuck := [node for node in self.nodes if node not in self.place]:
            self._refuse_cycle(
                {node: max(self.predecessors[node], key=waiting.__getitem__) for node in stuck}, "follows"
            )
        if lost := self.place.keys() - set(self.walk()):
            outer = {node: self.place[node].container for node in sorted(lost)}
            self._refuse_cycle(
                {node: around for node, around in outer.items() if around is not None}, "is inside"
            )

    def _refuse_cycle(self, step: Mapping[int, int], verb: str) -> None:
        seen: dict[int, int] = {}
        node = next(iter(step))
        while node not in seen:
            seen[node], node = len(seen), step[node]
        cycle = [self.name(member) for member in list(seen)[seen[node] :]]
        chain = f", which {verb} ".join([*cycle[1:8], *(["others, the last"] if cycle[8:] else []), cycle[0]])
        raise InputError(
            f"the control graph has a cycle: {cycle[0]} {verb} {chain}. Remove one of these edges."
        )

    def members(self, container: int | None, section: Section = Section.BODY) -> Sequence[int]:
        """The nodes directly in a section, in an order that the edges allow, lowest id first."""
        return self._members.get(Place(container, section), ())

    def selected(self, nodes: Iterable[int]) -> set[int]:
        """Some nodes as a set. Raises InputError for one that the graph lacks."""
        chosen = set(nodes)
        if unknown := chosen - self.place.keys():
            raise InputError(f"the control graph has no node {min(unknown)}. Select among its own nodes.")
        return chosen

    def places(self) -> Iterable[Place]:
        """The sections that hold something."""
        return self._members.keys()

    def walk(self, container: int | None = None) -> Iterator[int]:
        """Everything inside a container, each node followed by its contents."""
        containers = {place.container for place in self._members}

        def backwards(node: int | None) -> list[int]:
            return [member for section in Section for member in self.members(node, section)][::-1]

        stack = backwards(container)
        while stack:
            yield (node := stack.pop())
            if node in containers:
                stack += backwards(node)

    def lineage(self, node: int) -> list[int]:
        """A node and the containers around it, innermost first."""
        line = [node]
        while (container := self.place[line[-1]].container) is not None:
            line.append(container)
        return line

    def is_chain(self, place: Place) -> bool:
        """Whether every two nodes directly in a section are ordered."""
        if place not in self._chains:
            pairs = pairwise(self.members(*place))
            self._chains[place] = all(first in self.predecessors[second] for first, second in pairs)
        return self._chains[place]

    def bit(self, node: int) -> int:
        """A node as a set of the members of its section, which has a bit for each."""
        return 1 << self._rank[node]

    def unordered_with(self, node: int) -> int:
        """The set of the members of a node's section that are neither before it nor after it."""
        place = self.place[node]
        if self.is_chain(place):
            return 0
        if node not in self._unordered:
            members = self.members(*place)
            self._unordered |= dict.fromkeys(members, (1 << len(members)) - 1)
            for order, neighbours in ((members, self.predecessors), (members[::-1], self.successors)):
                reached: dict[int, int] = {}
                for member in order:
                    reached[member] = reduce(
                        or_, map(reached.__getitem__, neighbours[member]), self.bit(member)
                    )
                    self._unordered[member] &= ~reached[member]
        return self._unordered[node]

    def relation(self, node: int, other: int) -> Relation:
        """How `node` stands to `other`. Raises InputError unless they are two nodes of the graph."""
        if node == other or node not in self.place or other not in self.place:
            raise InputError(f"a relation needs two distinct nodes of the graph, not {node} and {other}.")
        mine, theirs = self.lineage(node), self.lineage(other)
        while mine and theirs and mine[-1] == theirs[-1]:
            del mine[-1], theirs[-1]
        if not (mine and theirs):
            return Relation.INSIDE if mine else Relation.CONTAINS
        first, second = mine[-1], theirs[-1]
        if gap := self.place[second].section - self.place[first].section:
            return Relation.BEFORE if gap > 0 else Relation.AFTER
        if self.unordered_with(first) >> self._rank[second] & 1:
            return Relation.UNORDERED
        return Relation.BEFORE if self._rank[first] < self._rank[second] else Relation.AFTER
