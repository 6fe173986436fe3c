"""A lower bound on the period of every schedule, and the gap to it.

Each argument holds for either protocol and any buffers. They rest on one fact: the period is the slowest
core's, so every core, in every part of the graph, finishes a round in a period on average.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pimviz.model.graph import Graph
from pimviz.model.schedule import Routing
from pimviz.model.target import Target
from pimviz.model.units import counted
from pimviz.pipeline.bounds.crowding import Crowding
from pimviz.pipeline.bounds.least_times import Floors, Times, floors
from pimviz.pipeline.bounds.path_bound import Paths, least_period
from pimviz.pipeline.loops import Recurrence, critical_loop, loop_words
from pimviz.pipeline.options import SearchOptions


@dataclass(frozen=True)
class Bound:
    """No schedule has a period under `ns`. `reason` is a sentence that says why."""

    ns: float
    reason: str


@dataclass(frozen=True, eq=False)
class _Crossing:
    """By edge, the least time that it takes between two cores, by any route that the options allow."""

    sender: Times
    receiver: Times
    delay: Times  # from the end of the producer to the start of the consumer
    unavoidable: Times  # the delay, where the two cannot share a core


def lower_bound(graph: Graph, target: Target, options: SearchOptions) -> Bound:
    """The strongest of several bounds that hold for every schedule under these options."""
    loops, graph = _loop(graph, target, options.routing), graph.one_sample
    least = floors(graph, target)
    stages = min(options.stages or options.max_stages or target.cores, target.cores, len(graph.tasks))
    crossing = _crossing(least, direct=options.routing != "memory")
    bounds = [
        *loops,
        *_heaviest_task(graph, least, crossing),
        _shared_work(graph, target, least, crossing),
        *_crowded_core(least.busy, target.cores),
        Bound(least.memory_ns, "The shared memory takes this long for the graph's own inputs and outputs."),
        _path_over_cores(graph, target, least, crossing),
    ]
    if options.barrier == "every" or stages == 1:
        bounds.append(_paths_over_stages(graph, least, crossing, stages))
    crowding, best = Crowding(graph, target, least), max(bounds, key=lambda bound: bound.ns)
    both_ends = (
        np.minimum(least.load, least.send + least.receive) if options.routing != "memory" else least.load
    )
    if (ns := crowding.work_with_transfers(both_ends, int(best.ns))) > best.ns:
        cores = counted(target.cores, "core")
        best = Bound(ns, f"The work and the transfers that no placement avoids take this long on {cores}.")
    if (ns := crowding.heavy_tasks(int(best.ns))) > best.ns:
        best = Bound(
            ns, "The heaviest weights need cores to themselves, and the rest of the work takes this long."
        )
    return best


def gap(period_ns: float, bound_ns: float) -> float:
    """The share of a period that lies above a bound: the most that any schedule could save.

    >>> gap(1000, 820), gap(0, 0)
    (0.18, 0.0)
    """
    return float((period_ns - bound_ns) / period_ns) if period_ns > bound_ns else 0.0


def _crossing(least: Floors, direct: bool) -> _Crossing:
    sender, receiver, delay = least.store, least.load, least.store + least.load
    if direct:
        sender, receiver = np.minimum(sender, least.send), np.minimum(receiver, least.receive)
        delay = np.minimum(delay, least.receive)
    return _Crossing(sender, receiver, delay, delay * least.apart)


def recurrence(graph: Graph, target: Target, routing: Routing) -> Recurrence | None:
    """The loop with the graph's own cycle ratio, counting the transfers that its weights force."""
    if graph.one_sample is graph:
        return None
    least = floors(graph, target)
    return critical_loop(graph, least.work, _crossing(least, routing != "memory").unavoidable)


def _loop(graph: Graph, target: Target, routing: Routing) -> Iterator[Bound]:
    if loop := recurrence(graph, target, routing):
        ns = int(loop.ns) if loop.ns.denominator == 1 else float(loop.ns)
        yield Bound(
            ns, f"{loop_words(graph, loop.edges[-1])} takes this long a sample on any number of cores."
        )


def _heaviest_task(graph: Graph, least: Floors, crossing: _Crossing) -> Iterator[Bound]:
    """A task's core either runs each neighbour too, or spends time on the edge between them."""
    heaviest = int(least.busy.argmax())
    yield Bound(int(least.busy[heaviest]), f"Task {graph.labels[heaviest]} alone takes this long.")

    def cheaper(transfer: Times, neighbour: Times) -> Times:
        return np.where(least.apart, transfer, np.minimum(transfer, least.busy[neighbour]))

    # Parallel edges may share a tensor, and one store may serve all consumers, so each counts once.
    _, distinct = np.unique(least.source * len(graph.tasks) + least.target, return_index=True)
    total = least.busy.copy()
    np.maximum.at(total, least.source, least.busy[least.source] + cheaper(crossing.sender, least.target))
    np.add.at(total, least.target[distinct], cheaper(crossing.receiver, least.source)[distinct])
    name = graph.labels[int(total.argmax())]
    yield Bound(int(total.max()), f"Task {name} takes this long with its inputs and outputs.")


def _joining_edges(graph: Graph, by_cost: Times) -> list[int]:
    """A spanning forest, which has one edge fewer than tasks in each part of the graph."""
    leader = list(range(len(graph.tasks)))
    forest = []
    for edge in by_cost.tolist():
        one, other = graph.links[edge]
        while leader[one] != one:
            leader[one] = leader[leader[one]]
            one = leader[one]
        while leader[other] != other:
            leader[other] = leader[leader[other]]
            other = leader[other]
        if one != other:
            leader[one] = other
            forest.append(edge)
    return forest


def _shared_work(graph: Graph, target: Target, least: Floors, crossing: _Crossing) -> Bound:
    """The cores in use share the work, and the transfers that join them.

    Some edges between cores join all cores of a part. They form a forest, so they cost at least as much
    as the cheapest edges of a minimum spanning forest.
    """
    forest = _joining_edges(graph, np.argsort(crossing.receiver))
    parts = len(graph.tasks) - len(forest)
    transfers = np.cumsum([0, *crossing.receiver[forest]])
    cores = np.arange(1, min(target.cores, len(graph.tasks)) + 1)
    shares = -(-(least.busy.sum() + transfers[np.maximum(cores - parts, 0)]) // cores)
    needed = -(-sum(graph.weight_sizes.values()) // max(target.weight_capacity, 1))
    ns = int(shares[min(max(needed, 1), len(cores)) - 1 :].min())
    return Bound(ns, f"The work takes this long when shared evenly by {counted(target.cores, 'core')}.")


def _crowded_core(busy: Times, cores: int) -> Iterator[Bound]:
    """Of the `k × cores + 1` longest tasks, some core runs `k + 1`."""
    sums = np.cumsum([0, *np.sort(busy)[::-1]])
    rounds = np.arange(1, (len(busy) - 1) // cores + 1)
    if len(rounds):
        shortest = sums[rounds * cores + 1] - sums[rounds * (cores - 1)]
        k = int(rounds[shortest.argmax()])
        yield Bound(
            int(shortest.max()), f"Some core must run {k + 1:,} of the {k * cores + 1:,} longest tasks."
        )


def _longest_path(graph: Graph, least: Floors, delay: Times) -> tuple[list[int], list[int]]:
    """The tasks and the edges of the longest path."""
    place = np.argsort(graph.order)
    work, delays = least.work.tolist(), delay.tolist()
    end, via = work.copy(), [-1] * len(work)
    for edge in np.argsort(place[least.target]).tolist():
        before, after = graph.links[edge]
        if (length := end[before] + delays[edge] + work[after]) >= end[after]:
            end[after], via[after] = length, edge
    tasks = [end.index(max(end))]
    while via[tasks[-1]] >= 0:
        tasks.append(graph.links[via[tasks[-1]]][0])
    return tasks[::-1], [via[task] for task in tasks[-2::-1]]


def _path_over_cores(graph: Graph, target: Target, least: Floors, crossing: _Crossing) -> Bound:
    """A core's round spans the path from its first task on it to its last, whoever runs those between.

    So, under either barrier rule, a path falls into at most as many pieces as there are cores.
    """
    tasks, edges = _longest_path(graph, least, crossing.unavoidable)
    steps = np.arange(len(tasks), dtype=np.int64)
    costs = (crossing.unavoidable[edges], crossing.sender[edges], crossing.receiver[edges])
    path = Paths(least.work[tasks], np.concatenate([steps[:1], steps]), steps[:-1], *costs)
    return Bound(
        least_period(path, target.cores),
        f"However the longest path is shared by {counted(target.cores, 'core')}, one takes this long.",
    )


def _paths_over_stages(graph: Graph, least: Floors, crossing: _Crossing, stages: int) -> Bound:
    """Between two barriers a stage runs every path inside it. Its loads and stores may overlap a barrier."""
    order = np.array(graph.order)
    place = np.argsort(order)
    edges = np.argsort(place[least.target])
    starts = np.searchsorted(place[least.target[edges]], np.arange(len(order) + 1))
    costs = (crossing.unavoidable[edges], np.zeros_like(edges), np.zeros_like(edges))
    ns = least_period(Paths(least.work[order], starts, place[least.source[edges]], *costs), stages)
    if stages == 1:
        return Bound(ns, "One stage runs the whole of the longest path for each sample.")
    return Bound(ns, f"However the graph is cut into {stages:,} stages or fewer, one has a path this long.")
