"""The graph in stage bands: one column a node, in the order that cuts index."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from math import ceil
from typing import Literal

import numpy as np

from pimviz.hardware.residency import demand_of
from pimviz.model.graph import Graph, Task
from pimviz.model.schedule import Schedule
from pimviz.pipeline.editing.edits import listing
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.lowering.draft import Route
from pimviz.pipeline.summary import Summary
from pimviz.views.render.layout import lanes
from pimviz.views.render.palette import CAUSE_COLOURS, FAINT, Colour, stage_colour

Grouping = Literal["task", "layer", "block"]

MOST_NODES = 1_000
_FEW_TASKS = 40
_BLOCKS = 100
# A stage is marked as setting the period when it has this share of the critical cycle.
_LIMITING_SHARE = 0.1

# From the cheapest route to the dearest.
ROUTES: dict[Route, tuple[str, Colour]] = {
    "core": ("stays in a core", FAINT),
    "link": ("takes a link", CAUSE_COLOURS["link"]),
    "memory": ("through shared memory", CAUSE_COLOURS["memory"]),
}


@dataclass(frozen=True)
class PlacedTask:
    id: str
    name: str
    layer: str | None
    core: int
    cost_ns: int
    pinned: bool


@dataclass(frozen=True)
class StageNode:
    """`count` tasks of one stage, from position `first` of the picture's tasks."""

    name: str
    first: int
    count: int
    stage: int
    lane: int
    cost_ns: int
    weight: int
    pinned: bool


@dataclass(frozen=True)
class Arrow:
    """The edges of one distance between two nodes, with the dearest of their routes.

    It `ties` if it skips a stage, and its full buffer holds up the period. It `limits` if it closes the loop
    that sets the period.
    """

    source: int
    target: int
    distance: int
    bytes: int
    route: Route
    ties: bool
    limits: bool


@dataclass(frozen=True)
class Band:
    """A stage, from node `first`. `critical` is its share of the critical cycle."""

    first: int
    tasks: int
    cores: int
    bound_ns: int
    weight: int
    capacity: int | None  # None for no limit
    fill: float
    critical: float
    limits: bool
    colour: Colour


@dataclass(frozen=True)
class StagePicture:
    grouping: Grouping
    tasks: tuple[PlacedTask, ...]
    nodes: tuple[StageNode, ...]
    links: tuple[Arrow, ...]
    bands: tuple[Band, ...]
    cut_bytes: tuple[int, ...]
    cores: int
    spare: int
    weight_unit: str


@lru_cache(maxsize=4)
def groupings(graph: Graph) -> tuple[Grouping, ...]:
    """The groupings that give a readable picture of this graph, the best first."""
    tasks, layers = len(graph.tasks), len({_layer(task) for task in graph.tasks})
    suits: dict[Grouping, bool] = {
        "layer": layers < tasks and layers <= MOST_NODES,
        "task": tasks <= MOST_NODES,
        "block": tasks > 3 * _BLOCKS,
    }
    fitting = tuple(grouping for grouping in suits if suits[grouping])
    return fitting[::-1] if tasks <= _FEW_TASKS else fitting


def suited(graph: Graph, grouping: Grouping | None) -> Grouping:
    """This grouping if it suits the graph, or else the best one."""
    suitable = groupings(graph)
    return grouping if grouping and grouping in suitable else suitable[0]


def as_drawn(graph: Graph, schedule: Schedule, grouping: Grouping, stages: Container[int]) -> Schedule:
    """The schedule with these stages listed as the picture lists them, so that a cut lands where it is put.

    A search interleaves the tasks of different layers. The picture by layer keeps to the graph's own order.
    """
    if grouping != "layer":
        return schedule
    listed = [graph.tasks[at].id for at in listing(graph, schedule)]
    rank = {graph.tasks[at].id: place for place, at in enumerate(graph.order)}
    stage_of = schedule.stage_of
    drawn = sorted(listed, key=lambda task: (stage_of(task), rank[task] if stage_of(task) in stages else 0))
    return schedule if drawn == listed else schedule.model_copy(update={"order": tuple(drawn)})


def _layer(task: Task) -> tuple[str | None, str | None]:
    return (task.layer, None if task.layer else task.id)


def _runs(stages: list[list[Task]], grouping: Grouping) -> list[tuple[int, list[Task]]]:
    """The stage and the tasks of each node. A layer that a cut divides has several."""
    if grouping == "layer":
        runs = [(stage, list(run)) for stage, tasks in enumerate(stages) for _, run in groupby(tasks, _layer)]
        if len(runs) <= MOST_NODES:
            return runs
    size = 1 if grouping == "task" else ceil(sum(map(len, stages)) / _BLOCKS)
    return [
        (stage, tasks[at : at + size])
        for stage, tasks in enumerate(stages)
        for at in range(0, len(tasks), size)
    ]


def _label(graph: Graph, task: Task) -> str:
    return graph.labels[graph.index[task.id]]


def _name(graph: Graph, tasks: list[Task]) -> str:
    if len(tasks) == 1:
        return _label(graph, tasks[0])
    first, last = (
        graph.layer_labels.get(task.layer or "") or _label(graph, task) for task in (tasks[0], tasks[-1])
    )
    return first if first == last else f"{first} to {last}"


def shallow_buffers(evaluation: Evaluation, summary: Summary) -> set[int]:
    """The edges that hold up the period because they cross more cuts than their buffers hold samples."""
    table, stage_of = evaluation.graph.edge_table, evaluation.schedule.task_stages(evaluation.graph)
    crossed = stage_of[table.target] - stage_of[table.source]
    return {at for at in summary.tying_edges if crossed[at] > evaluation.schedule.buffers}


def _links(evaluation: Evaluation, summary: Summary, node_of: dict[str, int]) -> tuple[Arrow, ...]:
    table, nodes = evaluation.graph.edge_table, np.array([node_of[task] for task in evaluation.graph.index])
    keys = zip(
        nodes[table.source].tolist(), nodes[table.target].tolist(), table.distance.tolist(), strict=True
    )
    between: dict[tuple[int, int, int], list[int]] = defaultdict(list)
    for position, key in enumerate(keys):
        between[key].append(position)
    tensors, sizes, tying = table.tensor.tolist(), table.bytes.tolist(), shallow_buffers(evaluation, summary)
    return tuple(
        Arrow(
            source,
            target,
            distance,
            sum({tensors[at]: sizes[at] for at in edges}.values()),
            max({summary.routes[at] for at in edges}, key=list(ROUTES).index),
            not tying.isdisjoint(edges),
            summary.loop_edge in edges,
        )
        for (source, target, distance), edges in between.items()
        if source != target or distance
    )


def _bands(evaluation: Evaluation, summary: Summary, nodes: list[StageNode]) -> tuple[Band, ...]:
    target = evaluation.target
    on_cycle = evaluation.cycle_ns_by_stage
    first = {node.stage: at for at, node in reversed(list(enumerate(nodes)))}
    total, bands = sum(on_cycle) or 1, []
    for number, stage in enumerate(summary.stages):
        critical = on_cycle[number] / total
        bands.append(
            Band(
                first=first[number],
                tasks=len(stage.tasks),
                cores=len(stage.cores),
                bound_ns=stage.bound_ns,
                weight=stage.weight,
                capacity=None if target.holds_any_weights else target.weight_capacity * len(stage.cores),
                fill=stage.fill,
                critical=critical,
                limits=critical >= _LIMITING_SHARE or number == summary.limiting_stage,
                colour=stage_colour(number),
            )
        )
    return tuple(bands)


def stage_picture(evaluation: Evaluation, summary: Summary, grouping: Grouping | None = None) -> StagePicture:
    """The picture's data. A grouping that does not suit the graph gives way to the best one."""
    graph, schedule, target = evaluation.graph, evaluation.schedule, evaluation.target
    grouping = suited(graph, grouping)
    members: list[list[Task]] = [[] for _ in summary.stages]
    for at in listing(graph, as_drawn(graph, schedule, grouping, range(len(members)))):
        members[schedule.stage_of(graph.tasks[at].id)].append(graph.tasks[at])
    runs = _runs(members, grouping)
    links = _links(evaluation, summary, {task.id: at for at, (_, run) in enumerate(runs) for task in run})
    costs = [sum(task.cost_ns for task in run) for _, run in runs]
    lane_of = lanes(costs, [(link.source, link.target) for link in links if not link.distance])
    pinned = set(schedule.pinned)
    tasks: list[PlacedTask] = []
    nodes = []
    for (stage, run), lane, cost_ns in zip(runs, lane_of, costs, strict=True):
        weight = demand_of(run)
        has_pin = any(task.id in pinned for task in run)
        nodes.append(
            StageNode(_name(graph, run), len(tasks), len(run), stage, lane, cost_ns, weight, has_pin)
        )
        tasks += [
            PlacedTask(t.id, _label(graph, t), t.layer, schedule.core_of[t.id], t.cost_ns, t.id in pinned)
            for t in run
        ]
    return StagePicture(
        grouping=grouping,
        tasks=tuple(tasks),
        nodes=tuple(nodes),
        links=links,
        bands=_bands(evaluation, summary, nodes),
        cut_bytes=summary.cut_bytes,
        cores=target.cores,
        spare=sum(core.stage is None for core in summary.cores),
        weight_unit=target.weight_unit,
    )
