"""The loops that edges between samples close, and the one among them that limits the period most."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from pimviz.model.graph import Graph
from pimviz.model.periodic import PeriodicGraph
from pimviz.timing.ratio.solver import cycle_ratio


@dataclass(frozen=True)
class Recurrence:
    """A loop of `edges`, by position and in order, that takes `ns` a sample. The last is between samples."""

    edges: tuple[int, ...]
    ns: Fraction


def critical_loop(graph: Graph, work: ArrayLike, delay: ArrayLike = 0) -> Recurrence | None:
    """The loop with the most time over distance, given each task's work and each edge's delay.

    >>> from pimviz.model.graph import Edge, Task
    >>> edges = Edge(source="b", target="a", bytes=0, distance=2), Edge(source="a", target="b", bytes=0)
    >>> critical_loop(Graph((Task(id="a", cost_ns=3), Task(id="b", cost_ns=4)), edges), [3, 4])
    Recurrence(edges=(1, 0), ns=Fraction(7, 2))
    """
    source, target, _, distance, _ = graph.edge_table
    if not distance.any():
        return None
    found = cycle_ratio(
        PeriodicGraph(len(graph.tasks), source, target, np.asarray(work)[source] + delay, distance)
    )
    if found.ratio is None:
        return None
    edges = found.edges.tolist()
    last = max(range(len(edges)), key=lambda at: distance[edges[at]])
    return Recurrence(tuple(edges[last + 1 :] + edges[: last + 1]), found.ratio)


def loop_words(graph: Graph, edge: int) -> str:
    """A loop, named by an edge between samples that closes it."""
    source, target = (graph.labels[task] for task in graph.links[edge])
    one_task = graph.edges[edge].source == graph.edges[edge].target
    return f"The loop from {source} back to {'itself' if one_task else target}"
