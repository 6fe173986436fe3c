"""The commands that edit a pipeline, each with the words that the history gives it."""

from dataclasses import replace
from functools import partial

from pimviz.app.state.commands import Remediable, command
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.design import changes
from pimviz.design.targets import TooFewCores
from pimviz.design.version_1 import mappings_for, with_present_names
from pimviz.formats.samples import named_target
from pimviz.model.errors import InputError
from pimviz.model.graph import Graph
from pimviz.model.schedule import Barrier, Protocol, Routing, Schedule
from pimviz.model.target import Target
from pimviz.model.units import counted, format_bytes, format_ns
from pimviz.model.validation import Name, Positive, Whole
from pimviz.pipeline.editing import edits, graph_edits
from pimviz.pipeline.editing.rules import set_rules
from pimviz.views.pipeline.stages import as_drawn


def _state(document: PipelineDocument) -> tuple[Graph, Target, Schedule]:
    entry = document.now.entry
    return entry.graph, entry.target, entry.schedule


def _name(document: PipelineDocument, task: str) -> str:
    graph = document.now.entry.graph
    return graph.labels[graph_edits.position_of(graph, task)]


def _drawn_at(document: PipelineDocument, task: str) -> int:
    """A cut is given by the task after it, which stays true when an earlier command changes the picture."""
    graph, _, schedule = _state(document)
    drawn = as_drawn(graph, schedule, document.grouping, range(schedule.stages))
    return edits.listing(graph, drawn).index(graph_edits.position_of(graph, task))


def others_changed(old: Schedule, new: Schedule, cut: int) -> str:
    """The budgets that changed away from a cut, as in "stage 2 from 4 to 3 cores"."""
    return ", ".join(
        f"stage {stage} from {before} to {counted(after, 'core')}"
        for stage, (before, after) in enumerate(zip(old.budgets, new.budgets, strict=True))
        if before != after and stage not in (cut, cut + 1)
    )


@command("cuts")
def move_cut(document: PipelineDocument, cut: Whole, before: Name, follow: bool = True) -> None:
    moved = document.now.with_cut(cut, _drawn_at(document, before), follow, document.grouping)
    others = others_changed(document.now.entry.schedule, moved, cut)
    label = f"Move cut {cut} to before {_name(document, before)}"
    document.edit(f"{label}, and {others}" if others else label, moved)


@command("stages")
def add_cut(document: PipelineDocument, before: Name) -> None:
    (graph, _, schedule), position = _state(document), _drawn_at(document, before)
    if position not in edits.cuts(graph, schedule):
        split = document.now.with_new_cut(position, document.grouping)
        document.edit(f"Add a cut before {_name(document, before)}", split)


@command("stages")
def remove_cut(document: PipelineDocument, cut: Whole) -> None:
    document.edit(f"Remove cut {cut}", edits.remove_cut(*_state(document), cut))


@command("stages")
def set_stages(document: PipelineDocument, count: Positive) -> None:
    design = changes.with_room_for(document.now.design, count)
    schedule = edits.set_stages(design.graph, design.target, design.own_schedule(), count)
    document.edit(f"Use {counted(count, 'stage')}", replace(design, schedule=schedule))


@command("cores")
def add_cores(document: PipelineDocument, stage: Whole, count: int) -> None:
    """A negative count takes cores away."""
    cores = sum(document.now.entry.schedule.budgets[stage : stage + 1]) + count
    label = f"Give stage {stage} {counted(cores, 'core')}"
    document.edit(label, edits.set_budget(*_state(document), stage, cores))


@command("placement")
def move_task(
    document: PipelineDocument, task: Name, stage: Whole | None = None, core: Whole | None = None
) -> None:
    place = f"stage {stage}" if core is None else f"core {core}"
    moved = edits.move_task(*_state(document), task, stage, core)
    document.edit(f"Move {_name(document, task)} to {place}", moved)


@command("placement")
def move_tasks(document: PipelineDocument, name: Name, tasks: tuple[Name, ...], stage: Whole) -> None:
    """`name` is that of the layer or the block that they make up."""
    document.edit(f"Move {name} to stage {stage}", edits.move_tasks(*_state(document), tasks, stage))


@command("placement")
def set_pinned(document: PipelineDocument, task: Name, pinned: bool) -> None:
    label = f"{'Pin' if pinned else 'Unpin'} {_name(document, task)}"
    document.edit(label, edits.set_pinned(document.now.entry.schedule, task, pinned))


def _set_rule(document: PipelineDocument, rule: str, value: object) -> None:
    document.edit(f"Set {rule} to {value}", set_rules(*_state(document), **{rule: value}))


@command("buffers")
def set_buffers(document: PipelineDocument, depth: Positive) -> None:
    _set_rule(document, "buffers", depth)


@command("barrier")
def set_barrier(document: PipelineDocument, barrier: Barrier) -> None:
    _set_rule(document, "barrier", barrier)


@command("routing")
def set_routing(document: PipelineDocument, routing: Routing) -> None:
    _set_rule(document, "routing", routing)


@command("protocol")
def set_protocol(document: PipelineDocument, protocol: Protocol) -> None:
    _set_rule(document, "protocol", protocol)


def _refit(document: PipelineDocument, label: str, graph: Graph) -> None:
    document.edit(label, changes.with_graph(document.now.design, graph))


@command("graph")
def set_cost(document: PipelineDocument, task: Name, cost: Whole) -> None:
    graph = graph_edits.set_cost(document.now.entry.graph, task, cost)
    _refit(document, f"Set the cost of {_name(document, task)} to {format_ns(cost)}", graph)


@command("graph")
def add_task(document: PipelineDocument, task: Name, cost: Whole, weight: Whole = 0) -> None:
    weights = {f"{task}.weights": weight} if weight else None
    _refit(document, f"Add task {task}", graph_edits.add_task(document.now.entry.graph, task, cost, weights))


@command("graph")
def remove_task(document: PipelineDocument, task: Name) -> None:
    graph = graph_edits.remove_task(document.now.entry.graph, task)
    _refit(document, f"Remove task {_name(document, task)}", graph)


def edges_between(graph: Graph, source: str, target: str) -> list[int]:
    return [at for at, edge in enumerate(graph.edges) if (edge.source, edge.target) == (source, target)]


def _edge(document: PipelineDocument, source: str, target: str, parallel: int) -> int:
    edges = edges_between(document.now.entry.graph, source, target)
    if parallel >= len(edges):
        raise InputError(f"there is no such edge from {source!r} to {target!r}. Add it first.")
    return edges[parallel]


def _arrow(document: PipelineDocument, source: str, target: str) -> str:
    return f"{_name(document, source)} → {_name(document, target)}"


@command("graph")
def set_edge_bytes(
    document: PipelineDocument, source: Name, target: Name, size: Whole, parallel: Whole = 0
) -> None:
    edge = _edge(document, source, target, parallel)
    graph = graph_edits.set_edge_bytes(document.now.entry.graph, edge, size)
    _refit(document, f"Set {_arrow(document, source, target)} to {format_bytes(size)}", graph)


@command("graph")
def set_edge_distance(
    document: PipelineDocument, source: Name, target: Name, distance: Whole, parallel: Whole = 0
) -> None:
    edge = _edge(document, source, target, parallel)
    graph = graph_edits.set_edge_distance(document.now.entry.graph, edge, distance)
    _refit(document, f"Make {_arrow(document, source, target)} {counted(distance, 'sample')} later", graph)


@command("graph")
def add_edge(
    document: PipelineDocument, source: Name, target: Name, size: Whole, distance: Whole = 0
) -> None:
    graph = graph_edits.add_edge(document.now.entry.graph, source, target, size, distance=distance)
    _refit(document, f"Add edge {_arrow(document, source, target)}", graph)


@command("graph")
def remove_edge(document: PipelineDocument, source: Name, target: Name, parallel: Whole = 0) -> None:
    graph = graph_edits.remove_edge(document.now.entry.graph, _edge(document, source, target, parallel))
    _refit(document, f"Remove edge {_arrow(document, source, target)}", graph)


@command("mapping")
def choose_again(document: PipelineDocument) -> None:
    """The copies and the schedule that pimviz would choose for this target."""
    chosen = document.wait_for("Choosing again", partial(changes.chosen_again, document.now.design, None))
    document.edit("Choose the mappings and stages again", chosen)


@command("target")
def set_target(document: PipelineDocument, target: Target | Name) -> None:
    """Move to another chip, or to a preset by its name, keeping what the user has chosen."""
    chip, design = named_target(target) if isinstance(target, str) else target, document.now.design
    try:
        moved = document.wait_for("Moving to the target", partial(changes.with_target, design, chip))
    except TooFewCores as refusal:
        larger = refusal.target
        raise Remediable(
            refusal, f"Use {larger.cores:,} cores", set_target.given(target=larger.model_dump(mode="json"))
        ) from None
    document.edit(f"Use target {chip.name or 'from a file'}", moved)


@command("file")
def open_schedule(
    document: PipelineDocument, name: Name, schedule: Schedule, target: Target | None = None
) -> None:
    """A network's tasks are made again, with the schedule's mappings and the target's prices."""
    design = document.now.design
    schedule = with_present_names(design.network, schedule)
    mappings = mappings_for(design.network, schedule) if design.network else None
    remade = changes.remade(design, target or design.target, mappings)
    document.edit(f"Open {name}", replace(remade, schedule=schedule))
