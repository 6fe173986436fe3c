"""A graph and a target as arrays, for the compiled parts of the scheduler."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pimviz.hardware.topology import tour
from pimviz.hardware.transfers import Chip, chip_of, flits_of, longest_round_ns, transfer_times
from pimviz.jit import Row, by_reference, compiled
from pimviz.model.errors import InputError
from pimviz.model.graph import Graph
from pimviz.model.pausing import give_way
from pimviz.model.program import Op
from pimviz.model.rows import row_type
from pimviz.model.target import Target
from pimviz.pipeline.loops import critical_loop

_TASK = row_type(
    cost=int,  # in nanoseconds
    load_bytes=int,  # of its own input
    store_bytes=int,  # of its own output
    scratch_bytes=int,  # of local memory, while it runs
    resident_bytes=int,  # of local memory, all the time
    cache_bytes=int,  # of state that it reads in a sample
    caches=int,  # of that size
    io_ns=int,  # the shared memory's time for its input and output
    busy=int,  # its cost with their load and store
    weight=int,  # the size of its weights
    own_weight=int,  # of those that no other task uses
    first_input=int,  # its range of `Problem.inputs`
    end_input=int,  # one past the last
    first_edge=int,  # its range of `Problem.edges`, which leave it
    end_edge=int,  # one past the last
    first_earlier=int,  # its range of `Problem.inputs` that come from earlier samples
    end_earlier=int,  # one past the last
    first_later=int,  # its range of `Problem.all_edges` that go to later samples
    end_later=int,  # one past the last
    first_share=int,  # its range of `Problem.shares`
    end_share=int,  # one past the last
)
# Edges are sorted by source and tensor, those between samples last. Their times are rough costs for packing.
_EDGE = row_type(
    source=int,  # a task
    target=int,  # a task
    bytes=int,  # its size
    distance=int,  # in samples
    tensor=int,  # the row of the tensor's first edge
    end_of_tensor=int,  # one past its last
    position=int,  # its place in the graph
    flits=int,  # its size on a link
    local_ns=int,  # in local memory, at both ends
    read_ns=int,  # in the shared memory
    write_ns=int,  # likewise
)
_SHARE = row_type(
    weight=int,  # its number among the shared weights
    size=int,  # of that weight
)
_LIMITS = row_type(
    capacity=int,  # for weights, on each core
    registers=int,  # on each core
    local_bytes=int,  # on each core, or 0 if no size is stated
    shared_weights=int,  # that several tasks use
    loop_ns=int,  # the most work a sample on any loop
)
# Rows of `Problem.rankings`.
IN_GRAPH_ORDER, MOST_URGENT_FIRST, HEAVIEST_FIRST = range(3)


@by_reference
class Problem(NamedTuple):
    chip: Chip
    tasks: NDArray[np.void]
    # Those within a sample, which are the first of `all_edges`.
    edges: NDArray[np.void]
    all_edges: NDArray[np.void]
    inputs: NDArray[np.int64]
    # Each task's use of a weight that several tasks use.
    shares: NDArray[np.void]
    rankings: NDArray[np.int64]
    # The cores in an order that keeps neighbours close.
    tour: NDArray[np.int64]
    limits: NDArray[np.void]


def _price_bytes(chip: Chip, tasks: NDArray[np.void], edges: NDArray[np.void]) -> None:
    load, store = (transfer_times(chip, op, edges["bytes"]) for op in (Op.LOAD, Op.STORE))
    edges["read_ns"], edges["write_ns"], edges["local_ns"] = load.access, store.access, load.own + store.own
    load, store = (
        transfer_times(chip, Op.LOAD, tasks["load_bytes"]),
        transfer_times(chip, Op.STORE, tasks["store_bytes"]),
    )
    tasks["io_ns"], tasks["busy"] = load.access + store.access, tasks["cost"] + load.total + store.total


def _edges(graph: Graph, target: Target) -> NDArray[np.void]:
    table, count = graph.edge_table, graph.edge_count
    messages = table.first_of_message()
    order = np.argsort(
        (table.source + (table.distance > 0) * len(graph.tasks)) * count + messages, stable=True
    )
    edges = np.empty(count, _EDGE)
    for field in ("source", "target", "bytes", "distance"):
        edges[field] = getattr(table, field)[order]
    edges["position"], edges["flits"] = order, flits_of(target, table.bytes)[order]
    starts = np.flatnonzero(np.diff(messages[order], prepend=-1))
    sizes = np.diff(starts, append=count)
    edges["tensor"], edges["end_of_tensor"] = np.repeat(starts, sizes), np.repeat(starts + sizes, sizes)
    return edges


def _inputs(edges: NDArray[np.void], tasks: int) -> NDArray[np.int64]:
    """The edges' rows by target and then by position, those between samples last."""
    rows = np.empty(len(edges), np.int64)
    rows[edges["position"]] = np.arange(len(edges))
    return rows[np.argsort((edges["target"] + (edges["distance"] > 0) * tasks)[rows], stable=True)]


def _share_weights(graph: Graph, tasks: NDArray[np.void]) -> NDArray[np.void]:
    table, numbers = graph.task_table, graph.weight_numbers
    is_shared = np.bincount(numbers)[numbers] > 1
    tasks["weight"], tasks["own_weight"] = (
        graph.task_weights,
        table.weight_totals(table.weight_sizes * ~is_shared),
    )
    _set_ranges(tasks, "share", np.bincount(table.weight_users[is_shared], minlength=len(tasks)))
    shares = np.empty(is_shared.sum(), _SHARE)
    shares["weight"] = np.unique(numbers[is_shared], return_inverse=True)[1]
    shares["size"] = table.weight_sizes[is_shared]
    return shares


def _set_ranges(tasks: NDArray[np.void], name: str, counts: NDArray[np.int64], start: int = 0) -> None:
    tasks[f"end_{name}"] = start + np.cumsum(counts)
    tasks[f"first_{name}"] = tasks[f"end_{name}"] - counts


@compiled
def _add_urgency(problem: Problem, urgency: NDArray[np.int64]) -> None:
    """A task is as urgent as the longest path from its start to the graph's end."""
    for place in range(len(problem.tasks) - 1, -1, -1):
        row = problem.rankings[IN_GRAPH_ORDER, place]
        task: Row = problem.tasks[row]
        for edge in range(task.first_edge, task.end_edge):
            urgency[row] = max(urgency[row], urgency[problem.edges[edge].target])
        urgency[row] += task.busy


def _rank(problem: Problem, graph: Graph) -> None:
    problem.rankings[IN_GRAPH_ORDER] = graph.order
    order, urgency = problem.rankings[IN_GRAPH_ORDER], np.zeros(len(problem.tasks), np.int64)
    _add_urgency(problem, urgency)
    for ranking, key in ((MOST_URGENT_FIRST, urgency), (HEAVIEST_FIRST, problem.tasks["weight"])):
        problem.rankings[ranking] = order[np.argsort(-key[order], stable=True)]


def _check_range(problem: Problem, target: Target) -> None:
    """Refuse a graph whose single round could overflow, so that no sum in the scheduler does."""
    tasks, edges = problem.tasks, problem.all_edges
    size = edges["bytes"].sum() + sum(tasks[f"{kind}_bytes"].sum() for kind in ("load", "store", "cache"))
    if longest_round_ns(target, float(size), 6 * len(edges) + 3 * len(tasks) + 20 * target.cores) > 2**58:
        raise InputError(
            "moving this graph's bytes takes too long to time exactly. Check the units of sizes and times."
        )


def events_a_round(graph: Graph) -> int:
    """About how many events a schedule of this graph has, which is what a simulation costs."""
    return len(graph.tasks) + 3 * graph.edge_count


@lru_cache(maxsize=8)
def problem_of(graph: Graph, target: Target) -> Problem:
    """Raises InputError if the graph's times on this target are too large."""
    give_way()
    edges, tasks = _edges(graph, target), np.zeros(len(graph.tasks), _TASK)
    for field in (
        "cost_ns",
        "load_bytes",
        "store_bytes",
        "scratch_bytes",
        "resident_bytes",
        "cache_bytes",
        "caches",
    ):
        tasks[field.removesuffix("_ns")] = getattr(graph.task_table, field)
    shares = _share_weights(graph, tasks)
    within, loop = int((edges["distance"] == 0).sum()), critical_loop(graph, tasks["cost"])
    for end, name, carried in (("target", "input", "earlier"), ("source", "edge", "later")):
        _set_ranges(tasks, name, np.bincount(edges[end][:within], minlength=len(tasks)))
        _set_ranges(tasks, carried, np.bincount(edges[end][within:], minlength=len(tasks)), within)
    problem = Problem(
        chip_of(target),
        tasks,
        edges[:within],
        edges,
        _inputs(edges, len(tasks)),
        shares,
        np.empty((3, len(tasks)), np.int64),
        tour(target),
        np.array(
            [
                (
                    target.weight_capacity,
                    target.registers,
                    target.local_bytes or 0,
                    shares["weight"].max(initial=-1) + 1,
                    int(loop.ns) if loop else 0,
                )
            ],
            _LIMITS,
        ),
    )
    _check_range(problem, target)
    _price_bytes(problem.chip, tasks, edges)
    _rank(problem, graph)
    return problem
