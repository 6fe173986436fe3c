"""An evaluated schedule in figures: its stages, cores, cuts and edges, and what sets its period."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from operator import mul

import numpy as np

from pimviz.hardware.residency import resident_weights
from pimviz.model.graph import Graph
from pimviz.model.schedule import SPARE, Schedule
from pimviz.model.target import Target
from pimviz.model.units import format_ns, listed
from pimviz.pipeline.bounds.lower_bound import recurrence
from pimviz.pipeline.compute_split import compute_shares
from pimviz.pipeline.editing.edits import listing
from pimviz.pipeline.evaluate import Evaluation, StageBounds, stage_bounds
from pimviz.pipeline.loops import Recurrence, loop_words
from pimviz.pipeline.lowering.draft import Route, routes_of
from pimviz.pipeline.lowering.lower import drafted, spilt_bytes
from pimviz.timing.engine.spans import CAUSES

CAUSE_WORDS = {
    "compute": "compute",
    "link": "transfers over links",
    "memory": "memory access",
    "contention": "waiting for shared memory",
    "sync": "synchronisation",
}
# The shared memory is named as the limit when it is busy for this share of the time.
_SATURATED = 0.97
# A stage or a cause is named when it has this share of the critical cycle.
_WORTH_NAMING = 0.1
# A loop that does not set the period is mentioned when it takes this share of it.
_NEAR = 0.5


@dataclass(frozen=True)
class CoreSummary:
    """`stage` is None for a spare core. `fill` is the share of its weight capacity in use."""

    stage: int | None
    tasks: tuple[str, ...]
    work_ns: int
    weights: dict[str, int]
    fill: float


@dataclass(frozen=True)
class StageSummary:
    """`weight` sums what its cores hold, and `fill` is that over what they could hold.

    `bound_ns` is the least time that it takes for a sample, transfers included.
    """

    tasks: tuple[str, ...]
    cores: tuple[int, ...]
    work_ns: int
    bound_ns: int
    weight: int
    fill: float


@dataclass(frozen=True)
class Summary:
    """`cut_bytes` and `buffer_bytes` count a shared tensor once. `routes` is by position of the edge.

    `skip_edges` pass over a stage. `tying_edges` are those whose full buffer holds up the critical cycle.
    `limiting_stage` has the largest share of the critical cycle. `loop_edge` closes the loop that sets the
    period, if one does.
    """

    stages: tuple[StageSummary, ...]
    cores: tuple[CoreSummary, ...]
    cut_bytes: tuple[int, ...]
    routes: tuple[Route, ...]
    buffer_bytes: int
    skip_edges: tuple[int, ...]
    tying_edges: tuple[int, ...]
    loop_edge: int | None
    limiting_stage: int
    # What sets the period, in a sentence, and any others that qualify it.
    limit: str
    remarks: tuple[str, ...]

    @property
    def headline(self) -> str:
        return " ".join((self.limit, *self.remarks))


def summarise(evaluation: Evaluation) -> Summary:
    """The figures that the views show beside the period."""
    graph, schedule, capacity = evaluation.graph, evaluation.schedule, evaluation.target.weight_capacity
    cores = _cores(graph, evaluation.target, schedule)
    tasks: list[list[str]] = [[] for _ in range(schedule.stages)]
    stage_of = schedule.task_stages(graph)
    for position in listing(graph, schedule):
        tasks[stage_of[position]].append(graph.tasks[position].id)
    stages, bounds = [], stage_bounds(graph, schedule, evaluation.target)
    for stage, members in enumerate(tasks):
        own = tuple(number for number, core in enumerate(cores) if core.stage == stage)
        work_ns = sum(cores[core].work_ns for core in own)
        weight = sum(sum(cores[core].weights.values()) for core in own)
        fill = _share(weight, capacity * len(own))
        stages.append(StageSummary(tuple(members), own, work_ns, bounds.stage_ns[stage], weight, fill))
    routes = routes_of(*drafted(graph, schedule, evaluation.target))
    cut_bytes, buffer_bytes = _moved_bytes(graph, schedule, routes)
    spans = (stage_of[graph.edge_table.target] - stage_of[graph.edge_table.source]).tolist()
    loop = recurrence(graph, evaluation.target, schedule.routing)
    loop_edge = _limiting_loop(evaluation, loop) if loop else None
    tying = _tying_edges(evaluation, bounds, routes) if loop_edge is None else ()
    limiting, limit = _limit(evaluation, max(tying, key=spans.__getitem__, default=None), loop_edge)
    remarks = [f"This rests on a guess: {guess_words(graph)}."] * bool(graph.guessed)
    if loop and (loop_edge is not None or loop.ns >= _NEAR * evaluation.timing.period.ns > 0):
        subject = "That loop" if loop_edge == loop.edges[-1] else loop_words(graph, loop.edges[-1])
        where = "with these mappings" if graph.layer_labels else "on any number of cores"
        remarks.append(f"{subject} takes {format_ns(float(loop.ns))} or more a sample {where}.")
    cached = sum(task.cache_bytes for task in graph.tasks)
    if cached and (spilt := spilt_bytes(graph, schedule, evaluation.target)):
        share = f"{max(spilt / cached, 0.01):.0%}"
        remarks.append(f"Of the caches, {share} does not fit the local memory and is loaded for each sample.")
    return Summary(
        tuple(stages),
        cores,
        cut_bytes,
        routes,
        buffer_bytes,
        tuple(edge for edge, span in enumerate(spans) if span > 1),
        tying,
        loop_edge,
        limiting,
        limit,
        tuple(remarks),
    )


def guess_words(graph: Graph) -> str:
    return f"{listed(graph.guessed)} {'are' if graph.guessed[1:] else 'is'} costed as element-wise"


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _cores(graph: Graph, target: Target, schedule: Schedule) -> tuple[CoreSummary, ...]:
    members: list[list[int]] = [[] for _ in schedule.stage_of_core]
    for position in schedule.task_order(graph):
        members[schedule.core_of[graph.tasks[position].id]].append(position)
    cores = []
    for stage, positions in zip(schedule.core_stages, members, strict=True):
        tasks = [graph.tasks[position] for position in positions]
        weights = resident_weights(tasks)
        cores.append(
            CoreSummary(
                None if stage == SPARE else stage,
                tuple(task.id for task in tasks),
                sum(task.cost_ns for task in tasks),
                weights,
                _share(sum(weights.values()), target.weight_capacity),
            )
        )
    return tuple(cores)


def _moved_bytes(graph: Graph, schedule: Schedule, routes: tuple[Route, ...]) -> tuple[tuple[int, ...], int]:
    """The bytes that cross each cut, either way, and the bytes that buffers take in the shared memory."""
    table, stage_of, route = graph.edge_table, schedule.task_stages(graph), np.array(routes, str)
    edge, tensor = np.unique(table.first_of_message(), return_inverse=True)
    first, last, sizes = stage_of[table.source[edge]], stage_of[table.source[edge]], table.bytes[edge]
    np.minimum.at(first, tensor, stage_of[table.target])
    np.maximum.at(last, tensor, stage_of[table.target])
    change = np.zeros(schedule.stages, np.int64)
    np.add.at(change, first, sizes)
    np.subtract.at(change, last, sizes)
    stored = edge[np.unique(tensor[route == "memory"])]
    samples = (table.distance[stored] + schedule.buffers).tolist()
    return tuple(change[:-1].cumsum().tolist()), sum(map(mul, table.bytes[stored].tolist(), samples))


def _limiting_loop(evaluation: Evaluation, loop: Recurrence) -> int | None:
    """A loop sets the period if it takes nearly all of it, or if the critical cycle gets from sample to
    sample along its edges.
    """
    graph, program, timing = evaluation.graph, evaluation.program, evaluation.timing
    if loop.ns >= (1 - _WORTH_NAMING) * timing.period.ns > 0:
        return loop.edges[-1]
    cycle = timing.critical_cycle
    tasks = program.events["tag"][cycle.steps.event[cycle.steps.cause == CAUSES.index("compute")]].tolist()
    nearest_last = sorted(range(len(graph.edges)), key=lambda edge: -graph.edges[edge].distance)
    edge_of = {graph.links[edge]: edge for edge in nearest_last}
    taken = [edge_of[pair] for pair in pairwise(tasks + tasks[:1]) if pair in edge_of]
    samples = sum(graph.edges[edge].distance for edge in taken)
    if abs(samples - cycle.samples) > _WORTH_NAMING * cycle.samples:
        return None
    return max(taken, key=lambda edge: graph.edges[edge].distance)


def _tying_edges(evaluation: Evaluation, bounds: StageBounds, routes: tuple[Route, ...]) -> tuple[int, ...]:
    """A signal from a buffer's reader back to its writer, in an earlier stage, is the credit for it.

    A writer that waits for its reader also falls into step with it, and may then queue behind the very
    load that frees the buffer. That counts too, for a skip edge, if nothing else explains the period.
    """
    schedule, steps = evaluation.schedule, evaluation.timing.critical_cycle.steps
    unexplained = max(*bounds.stage_ns, bounds.memory_ns) < (1 - _WORTH_NAMING) * evaluation.timing.period.ns
    stages, signals = np.array(schedule.stage_of_core)[steps.core], steps.cause == CAUSES.index("sync")
    back = (stages - np.roll(stages, -1) > ~signals) & (signals | unexplained)
    credited = set(zip(np.roll(steps.core, -1)[back].tolist(), steps.core[back].tolist(), strict=True))
    cores, table = schedule.task_cores(evaluation.graph), evaluation.graph.edge_table
    ends = zip(cores[table.source].tolist(), cores[table.target].tolist(), strict=True)
    return tuple(at for at, pair in enumerate(ends) if pair in credited and routes[at] == "memory")


def _limit(evaluation: Evaluation, tying_edge: int | None, loop_edge: int | None) -> tuple[int, str]:
    timing = evaluation.timing
    by_stage = Counter({stage: ns for stage, ns in enumerate(evaluation.cycle_ns_by_stage) if ns})
    if not by_stage.total():
        return 0, "A sample takes no time."
    limiting = by_stage.most_common(1)[0][0]
    if timing.memory_utilisation >= _SATURATED and loop_edge is None:
        busy = f"{timing.memory_utilisation:.0%}"
        return limiting, f"The shared memory sets the period: it is busy {busy} of the time."
    named = sorted(stage for stage, ns in by_stage.items() if ns >= _WORTH_NAMING * by_stage.total())
    if sum(by_stage[stage] for stage in named) < by_stage.total() / 2:
        named = sorted(by_stage)
    who = f"Stage {limiting} sets" if len(named) == 1 else f"Stages {listed(named)} together set"
    who = who if loop_edge is None else f"{loop_words(evaluation.graph, loop_edge)} sets"
    causes = sorted(timing.critical_cycle.by_cause.items(), key=lambda item: -item[1])
    total = sum(ns for _, ns in causes)
    words = CAUSE_WORDS.copy()
    for unit, share in list(compute_shares(evaluation).items())[:1]:
        words["compute"] += f" ({share:.0%} of it {unit})"
    shares = [
        f"{ns / total:.0%} {words[cause]}"
        for rank, (cause, ns) in enumerate(causes[:3])
        if ns >= (_WORTH_NAMING if rank > 1 else 0.01) * total
    ]
    headline = f"{who} the period: {', '.join(shares)}."
    if tying_edge is not None and len(named) > 1:
        source, end = (evaluation.graph.labels[task] for task in evaluation.graph.links[tying_edge])
        headline += f" The buffer from {source} to {end} ties them."
    return limiting, headline
