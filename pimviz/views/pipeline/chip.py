"""The chip: each core's stage, time and weights, and the traffic between cores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, sqrt
from typing import cast

import numpy as np

from pimviz.hardware.topology import mesh_shape
from pimviz.model.instructions import Opcode
from pimviz.model.program import Op
from pimviz.model.units import counted, format_bytes
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.summary import summarise
from pimviz.timing.engine.spans import CAUSES
from pimviz.timing.instructions.explanation import running_ahead
from pimviz.timing.instructions.result import InstructionTiming
from pimviz.timing.instructions.translate import TranslatedProgram
from pimviz.views.render.chart import Axis, Box, Chart, Key, Label, Line, Mark, Pick, Point
from pimviz.views.render.palette import CAUSE_COLOURS, GRID, MUTED, PANEL, stage_colour, tint
from pimviz.views.results import timing_of

_HALF = 0.39  # of a core's tile, where neighbours are 1 apart
_MOST_CURVES = 400
_TRAFFIC = tint(MUTED, 0.55)  # paler than the meter of weights that it runs beside
_ARCH = 0.9  # no curve rises further than this over the tiles

# The first six fields of a `CoreView`.
_Holdings = tuple[int | None, str, list[tuple[str, str, int]], list[tuple[str, int]], float, int | None]


@dataclass(frozen=True)
class CoreView:
    """`tasks` are (id, name, cost), `shares` its time by cause, and bytes are for one sample."""

    stage: int | None
    role: str  # its stage in words or, in a compiler's program, its pace
    tasks: Sequence[tuple[str, str, int]]
    weights: Sequence[tuple[str, int]]
    fill: float
    local_bytes: int | None  # the most that it holds at one time, if that is known
    shares: Sequence[float]
    sent_bytes: int
    received_bytes: int
    memory_bytes: int

    @property
    def utilisation(self) -> float:
        """The share of the time in which it works on a task."""
        return self.shares[0]


@dataclass(frozen=True)
class ChipView:
    """Cores row by row. `traffic` is the bytes a sample that one core sends directly to another."""

    columns: int
    is_mesh: bool
    cores: Sequence[CoreView]
    traffic: dict[tuple[int, int], int]
    memory_utilisation: float
    weight_capacity: int | None  # None for no limit, like the next
    local_capacity: int | None
    weight_unit: str
    estimated: bool
    # A compiler's program has no stages or tasks. Its cores that run ahead take the colour of stage 1.
    compiled: bool
    # These words go before the weights held, where a program without a map leaves them in doubt.
    at_least: str


def _scheduled(evaluation: Evaluation) -> Iterator[_Holdings]:
    graph = evaluation.graph
    for core, local_bytes in zip(summarise(evaluation).cores, evaluation.local_bytes, strict=True):
        rows = [graph.index[task] for task in core.tasks]
        tasks = [(graph.tasks[at].id, graph.labels[at], graph.tasks[at].cost_ns) for at in rows]
        role = "spare" if core.stage is None else f"stage {core.stage}"
        yield core.stage, role, tasks, list(core.weights.items()), core.fill, local_bytes


def _compiled(timing: InstructionTiming) -> Iterator[_Holdings]:
    """In place of tasks, each opcode that has a unit, with its time in a round if no other core delays it."""
    program, times = timing.program, cast(TranslatedProgram, timing.trace.program).times
    ahead, capacity = set(running_ahead(timing).tolist()), timing.target.weight_capacity
    for core in range(timing.target.cores):
        first, end = program.starts[np.minimum([core, core + 1], program.cores)]
        if first == end:
            yield None, "idle", [], [], 0.0, None
            continue
        opcodes = program.instructions["op"][first:end]
        counts, ns = np.bincount(opcodes), np.bincount(opcodes, times.end[first:end] - times.start[first:end])
        used = sorted(
            (op for op in Opcode if Opcode.MVMUL <= op < len(counts) and counts[op]), key=lambda op: -ns[op]
        )
        tasks = [(f"{core} {op.name}", f"{counts[op]:,} × {op.name.lower()}", round(ns[op])) for op in used]
        groups = [
            (f"group {at}" if program.mapped else "one or more groups of", size)
            for at, size in enumerate(program.groups[core])
        ]
        role = f"{timing.core_rounds[core]:,.1f}× as fast" if core in ahead else "in step"
        yield int(core in ahead), role, tasks, groups, sum(program.groups[core]) / (capacity or 1), None


def chip_view(result: Evaluation | InstructionTiming) -> ChipView:
    target, timing = result.target, timing_of(result)
    events = timing.trace.program.events

    def bytes_by_core(*ops: Op) -> list[int]:
        own = events[np.isin(events["op"], ops)]
        return np.bincount(own["core"], own["amount"], target.cores).astype(np.int64).tolist()

    traffic: Counter[tuple[int, int]] = Counter()
    for core, peer, size in events[events["op"] == Op.SEND][["core", "peer", "amount"]].tolist():
        traffic[core, peer] += size
    moved = zip(
        bytes_by_core(Op.SEND),
        bytes_by_core(Op.RECEIVE),
        bytes_by_core(Op.LOAD, Op.STORE),
        strict=True,
    )
    cores = []
    holdings = _scheduled(result) if isinstance(result, Evaluation) else _compiled(result)
    for held, time, sizes in zip(holdings, timing.core_time, moved, strict=True):
        cores.append(CoreView(*held, [time[cause] / (timing.period.ns or 1) for cause in CAUSES], *sizes))
    mesh = mesh_shape(target)
    columns = mesh[1] if mesh else min(target.cores, max(6, ceil(sqrt(3 * target.cores))))
    return ChipView(
        columns,
        bool(mesh),
        cores,
        dict(+traffic),
        timing.memory_utilisation,
        None if target.holds_any_weights else target.weight_capacity,
        target.local_bytes,
        target.weight_unit,
        timing.period.estimated,
        not isinstance(result, Evaluation),
        "at least " * (isinstance(result, InstructionTiming) and not result.program.mapped),
    )


def hop_traffic(view: ChipView) -> Counter[tuple[int, int]]:
    """Bytes between neighbours of the mesh, both ways together, going along the row and then the column."""
    hops: Counter[tuple[int, int]] = Counter()
    for (source, target), size in view.traffic.items():
        corner = source - source % view.columns + target % view.columns
        along = range(min(source, corner), max(source, corner) + 1)
        down = range(min(corner, target), max(corner, target) + 1, view.columns)
        hops.update(dict.fromkeys([*pairwise(along), *pairwise(down)], size))
    return hops


def chip_chart(view: ChipView, width: int = 1000) -> Chart:
    """A tile a core, in its stage's colour, with a meter for its time and one for its weights."""
    cells = [divmod(core, view.columns) for core in range(len(view.cores))]
    rows, columns = sorted((cells[-1][0] + 1, view.columns))
    # A mesh that is taller than it is wide is turned, to suit a screen.
    places: list[Point] = [
        (column, row) if columns == view.columns else (row, column) for row, column in cells
    ]
    roomy = rows <= 4 and columns * 100 < width
    tiles = [mark for number, place in enumerate(places) for mark in _tile(view, number, place, roomy)]
    marks = [*_hops(view, places, columns), *tiles] if view.is_mesh else [*tiles, *_curves(view, places)]
    depth, aspect = max(0.3, rows / 12), min(max(2.4 * rows / columns, 1.1 if roomy else 0.66), 1.7)
    period = "an estimated period" if view.estimated else "a period"
    note = f"Under each core: how it spends {period}, and how full it is. "
    note += (
        "Lines are direct transfers, thicker for more bytes."
        if view.traffic
        else "No core sends directly to another."
    )
    if not roomy and not all(core.tasks for core in view.cores):
        note += " Faded cores are idle."
    highest = min((y for mark in marks if isinstance(mark, Line) for _, y in mark.points), default=0)
    headroom = max(0, -0.4 - highest)
    margin = max(0, 4 - columns) / 2
    return Chart(
        "Chip",
        Axis(-0.5 - margin, columns - 0.5 + margin, hidden=True),
        Axis(rows - 0.35 + depth, -0.5 - headroom, hidden=True),
        [*marks, *_memory(view, columns, rows - 0.42, depth)],
        list(_legend(view, roomy)),
        note,
        aspect=aspect,
        height=min(900, 40 + int(960 * (rows + 0.15 + depth + headroom) / max(columns, 5) / aspect)),
    )


def _legend(view: ChipView, roomy: bool) -> Iterator[Key]:
    stages = sorted({core.stage for core in view.cores if core.stage is not None})
    if view.compiled:
        yield from (Key(("in step with the slowest", "runs ahead")[at], stage_colour(at)) for at in stages)
    elif not roomy and len(stages) <= 6:
        yield from (Key(f"stage {stage}", stage_colour(stage)) for stage in stages)
    elif not roomy:
        yield Key("core, in its stage's colour", stage_colour(0))
    for at, cause in enumerate(CAUSES):
        if any(core.shares[at] for core in view.cores):
            yield Key(cause, CAUSE_COLOURS[cause], "line")
    yield Key("weights held", MUTED, "line")


def _tile(view: ChipView, number: int, place: Point, roomy: bool) -> Iterator[Mark]:
    core, (x, y) = view.cores[number], place
    left, right, top, bottom = x - _HALF, x + _HALF, y - _HALF, y + _HALF
    weight, most = sum(size for _, size in core.weights), view.weight_capacity
    held = (
        counted(weight, view.weight_unit)
        if most is None
        else f"{weight:,} of {counted(most, view.weight_unit)}"
    )
    doing = "Working" if view.compiled else f"{counted(len(core.tasks), 'task')}, working"
    tip = f"Core {number} · {core.role}\n{doing} {core.utilisation:.0%} of the time"
    tip += f"\nHolds {view.at_least}{held}"
    if core.local_bytes is not None:
        tip += f"\nLocal memory at its fullest: {format_bytes(core.local_bytes)}"
        tip += f" of {format_bytes(view.local_capacity)}" if view.local_capacity else ""
    colour = GRID if core.stage is None else stage_colour(core.stage)
    text = f"core {number}\n{core.role}\n{core.utilisation:.0%} working" if roomy else str(number)
    yield Box(left, right, top, bottom, PANEL, tip=tip, pick=Pick(core=number))
    yield Box(left, right, top, y + 0.08, colour if core.tasks else tint(colour, 0.35), text)
    left, length = left + 0.04, 2 * _HALF - 0.08
    for level in (y + 0.13, y + 0.26):
        yield Box(left, left + length, level, level + 0.09, GRID)
    if core.fill:
        yield Box(left, left + length * core.fill, y + 0.26, y + 0.35, MUTED)
    for cause, share in zip(CAUSES, core.shares, strict=True):
        if share > 0.004:
            yield Box(left, left + length * share, y + 0.13, y + 0.22, CAUSE_COLOURS[cause])
        left += length * share


def _hops(view: ChipView, places: Sequence[Point], columns: int) -> Iterator[Mark]:
    hops = hop_traffic(view)
    most, widest = max(hops.values(), default=1), min(10, max(3, 150 / columns))
    for core, (x, y) in enumerate(places):
        across = [core + 1] if (core + 1) % view.columns else []
        for other in [*across, *range(core + view.columns, len(places))[:1]]:
            dx, dy = places[other][0] - x, places[other][1] - y
            ends = [(x + _HALF * dx, y + _HALF * dy), (x + (1 - _HALF) * dx, y + (1 - _HALF) * dy)]
            if size := hops[core, other]:
                tip = f"Between cores {core} and {other}\n{format_bytes(size)} a sample"
                yield Line(ends, _TRAFFIC, round(1.5 + (widest - 1.5) * sqrt(size / most)), tip=tip)
            else:
                yield Line(ends, GRID)


def _curves(view: ChipView, places: Sequence[Point]) -> Iterator[Mark]:
    busiest = Counter(view.traffic).most_common(_MOST_CURVES)
    along = np.linspace(0, 1, 17)[:, None]
    for (source, target), size in busiest:
        # From top edge to top edge, leaving on the right and arriving on the left, clear of the tiles' text.
        start, end = np.add(places[source], (0.2, -_HALF)), np.add(places[target], (-0.2, -_HALF))
        lift = _ARCH * (1 - 1 / (1.2 + abs(end[0] - start[0]) / 2))
        curve = start + along * (end - start) - 4 * along * (1 - along) * (0, lift)
        points = [(x, y) for x, y in curve.tolist()]
        tip = f"From core {source} to core {target}\n{format_bytes(size)} a sample"
        yield Line(points, MUTED, round(1 + 3 * sqrt(size / busiest[0][1])), arrow=True, tip=tip)


def _memory(view: ChipView, columns: int, top: float, depth: float) -> Iterator[Mark]:
    left, length = -_HALF, columns - 1 + 2 * _HALF
    moved = format_bytes(sum(core.memory_bytes for core in view.cores))
    text = f"shared memory: {view.memory_utilisation:.0%} busy, {moved} a sample"
    yield Box(left, left + length, top, top + depth, PANEL)
    yield Box(
        left, left + length * view.memory_utilisation, top, top + depth, tint(CAUSE_COLOURS["memory"], 0.5)
    )
    yield Label(left + length / 2, top + depth / 2, text)
