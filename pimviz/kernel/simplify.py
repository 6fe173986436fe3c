"""Drop the edges of a control graph that say nothing new."""

from pimviz.kernel.control import ControlGraph, Relation


def simplify(graph: ControlGraph) -> ControlGraph:
    """The same nodes and relations, without duplicate or implied edges.

    >>> graph = simplify(ControlGraph(range(4), [(0, 1), (0, 3)], [(1, 2), (2, 3), (1, 3), (1, 2)]))
    >>> len(graph.body), graph.sequence
    (1, ((1, 2), (2, 3)))
    """
    direct: dict[int, list[int]] = {}
    rank = {node: position for position, node in enumerate(graph.walk())}
    for node in graph.nodes:
        kept = direct.setdefault(node, [])
        for first in sorted(set(graph.predecessors[node]), key=rank.__getitem__, reverse=True):
            if all(graph.relation(first, later) != Relation.BEFORE for later in kept):
                kept.append(first)
    return ControlGraph.from_places(graph.place, direct, graph.names)
