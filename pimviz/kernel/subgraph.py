"""Keep some nodes of a control graph, and every relation between them."""

from collections.abc import Iterable

from pimviz.kernel.control import TOP, ControlGraph, Place, Relation
from pimviz.kernel.simplify import simplify


def subgraph(graph: ControlGraph, keep: Iterable[int]) -> ControlGraph:
    """Put each kept node in its nearest kept container, after the nodes there that it followed.

    Raises InputError for a node that the graph lacks.

    >>> subgraph(ControlGraph(range(4), [(0, 1), (1, 2)], [(1, 3)]), [0, 2, 3]).sequence
    ((2, 3),)
    """
    kept = graph.selected(keep)
    place: dict[int, Place] = {}
    sharing: dict[Place, list[int]] = {}
    predecessors: dict[int, list[int]] = {}
    for node in filter(kept.__contains__, graph.walk()):
        around = (graph.place[inner] for inner in graph.lineage(node))
        place[node] = next((outer for outer in around if outer.container in kept), TOP)
        earlier = sharing.setdefault(place[node], [])
        predecessors[node] = [other for other in earlier if graph.relation(other, node) == Relation.BEFORE]
        earlier.append(node)
    return simplify(ControlGraph.from_places(place, predecessors, graph.names))
