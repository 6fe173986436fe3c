"""The least time that each task and each transfer can take, wherever on the target it is placed."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pimviz.hardware.residency import demand_of
from pimviz.hardware.transfers import Times, chip_of, least_times, transfer_times, work_times
from pimviz.model.graph import Graph
from pimviz.model.program import Op
from pimviz.model.target import Target

# Rounding an absurd time down keeps every floor true and every sum inside 64 bits.
_LONGEST_NS = 10**12


@dataclass(frozen=True, eq=False)
class Floors:
    """Times without contention over the nearest links. Each includes its event's `issue_ns`."""

    work: Times  # by task
    busy: Times  # by task: its work, with its own load and store
    memory_ns: int  # the shared memory's time for all such loads and stores
    source: Times  # this and the rest are by edge
    target: Times
    store: Times
    load: Times
    send: Times
    receive: Times
    apart: NDArray[np.bool_]  # the weights of the two ends cannot share a core


def _capped(ns: Times) -> Times:
    return np.minimum(ns, _LONGEST_NS)


def _apart(graph: Graph, capacity: int, source: Times, target: Times) -> NDArray[np.bool_]:
    held = np.array([sum(task.weights.values()) for task in graph.tasks], dtype=np.int64)
    apart = (held[source] + held[target] > capacity) & (source != target)
    if sum(len(task.weights) for task in graph.tasks) > len(graph.weight_sizes):
        for edge in np.flatnonzero(apart).tolist():
            apart[edge] = demand_of(graph.tasks[end] for end in graph.links[edge]) > capacity
    return apart


@lru_cache(maxsize=4)
def floors(graph: Graph, target: Target) -> Floors:
    """The floors of a graph on a target, kept for the next call."""
    loads, stores = [task.load_bytes for task in graph.tasks], [task.store_bytes for task in graph.tasks]
    costs = np.array([task.cost_ns for task in graph.tasks], dtype=np.int64)
    work = costs + _capped(work_times(target, costs) - costs)
    own = ((Op.LOAD, loads), (Op.STORE, stores))
    source, end = graph.edge_table.source, graph.edge_table.target
    store, load, send, receive = map(_capped, least_times(target, graph.edge_table.bytes))
    return Floors(
        work,
        work + _capped(least_times(target, loads).load) + _capped(least_times(target, stores).store),
        sum(int(_capped(transfer_times(chip_of(target), *each).access).sum()) for each in own),
        source,
        end,
        *(store, load, send, receive),
        _apart(graph, target.weight_capacity, source, end),
    )
