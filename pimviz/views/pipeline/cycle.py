"""A critical cycle as a ring whose arcs sum to the period, and as steps in words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import cos, sin, tau
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pimviz.model.periodic import PeriodicGraph
from pimviz.model.units import counted, format_ns, listed
from pimviz.pipeline.compute_split import compute_shares
from pimviz.pipeline.evaluate import Evaluation
from pimviz.timing.engine.spans import CAUSES
from pimviz.timing.ratio.solver import CycleRatio
from pimviz.views.layers.critical import blocks_sentence
from pimviz.views.layers.owners import critical_shares, layers_of_steps, owners_of
from pimviz.views.render.chart import Area, Axis, Chart, Key, Label, Line, Mark, Pick, Point
from pimviz.views.render.palette import CAUSE_COLOURS, GRID, MUTED, PAPER, Colour, stage_colour
from pimviz.views.results import CAUSE_MEANINGS, Result, schedule_of, timing_of
from pimviz.views.timeline.program import bars_of_steps

MOST_LISTED = 3_000
# Steps shorter than this share of the ring are pooled with their neighbours, cause by cause.
_THINNEST, _POOL = 1 / 150, 1 / 24


class CauseShare(NamedTuple):
    """A cause and its share of the cycle."""

    name: str
    colour: Colour
    share: float
    amount: str
    meaning: str


class CycleEntry(NamedTuple):
    """A step in words. `bar`, which ends at `bar_end`, shows it on the steady timeline."""

    step: int
    part: int
    length: int
    text: str
    task: str | None = None
    core: int | None = None
    bar: int = -1
    bar_end: int = 0
    layer: str | None = None


class LayerPart(NamedTuple):
    """A layer's share of the cycle, in all and for each of the cycle's parts."""

    name: str
    label: str
    share: float
    amount: str
    shares: Sequence[float]


class Arc(NamedTuple):
    """A stretch of the ring, in shares, with `steps` steps of one cause. The longest is `step`."""

    start: float
    end: float
    part: int
    step: int
    steps: int


@dataclass(frozen=True)
class CycleView:
    """`entries` has every step, or the longest and one an arc. `stages` are (start, end, stage)."""

    title: str
    centre: tuple[str, str]
    parts: Sequence[CauseShare]
    arcs: Sequence[Arc]
    entries: Sequence[CycleEntry]
    steps: int
    note: str
    stages: Sequence[tuple[float, float, int]] = ()
    # The largest first.
    layers: Sequence[LayerPart] = ()
    # What the compute is spent on, and which repeated layers take most.
    findings: str = ""


def _arcs(lengths: NDArray[np.float64], parts: NDArray[np.int64]) -> list[Arc]:
    if not lengths.sum():
        return []
    shares = lengths / lengths.sum()
    wide, slot = shares >= _THINNEST, (np.cumsum(shares) - shares) // _POOL
    pool = np.cumsum(np.append(False, wide[1:] | wide[:-1] | (slot[1:] != slot[:-1])))
    _, arc, counts = np.unique(pool * (parts.max() + 1) + parts, return_inverse=True, return_counts=True)
    longest = np.lexsort((shares, arc))[np.cumsum(counts) - 1]
    ends = np.cumsum(np.bincount(arc, shares))
    columns = (np.append(0, ends[:-1]), ends, parts[longest], longest, counts)
    return [
        Arc(*row) for row in zip(*(column.tolist() for column in columns), strict=True) if row[1] > row[0]
    ]


def _stages(lengths: NDArray[np.float64], stage_of_step: NDArray[np.int64]) -> list[tuple[float, float, int]]:
    runs = (list(run) for _, run in groupby(_arcs(lengths, stage_of_step), lambda arc: arc.part))
    return [(run[0].start, run[-1].end, run[0].part) for run in runs]


def _entries(
    lengths: NDArray[np.float64], arcs: Sequence[Arc], entry: Callable[[int], CycleEntry]
) -> list[CycleEntry]:
    longest = np.argsort(-lengths, kind="stable")[:MOST_LISTED].tolist()
    return [entry(step) for step in sorted({*longest, *(arc.step for arc in arcs)})]


def _by_layer(result: Result) -> tuple[list[LayerPart], list[str | None]]:
    """The layers' parts, and the layer of each step."""
    if not (isinstance(result, Evaluation) and result.graph.layer_labels):
        return [], [None] * len(timing_of(result).critical_cycle.steps)
    owners, total = owners_of(result), sum(result.timing.critical_cycle.by_cause.values())
    parts = [
        LayerPart(name, label, sum(own), format_ns(sum(own) * total), own)
        for name, label, own in zip(
            owners.names, owners.labels, critical_shares(result, owners).tolist(), strict=False
        )
        if sum(own)
    ]
    names = [*owners.names, None]
    return sorted(parts, key=lambda part: -part.share), [names[at] for at in layers_of_steps(result, owners)]


def _units(result: Result) -> str:
    shares = compute_shares(result) if isinstance(result, Evaluation) else {}
    named = [f"{share:.0%} {unit}" for unit, share in shares.items() if share >= 0.005]
    return f"The compute is {listed(named, most=len(named))}." if named else ""


def critical_cycle(result: Result) -> CycleView:
    """The steps that set a program's period."""
    timing, schedule = timing_of(result), schedule_of(result)
    cycle, steps = timing.critical_cycle, timing.critical_cycle.steps
    lengths = steps.ns.astype(np.float64)
    arcs, total = _arcs(lengths, steps.cause), sum(cycle.by_cause.values())
    bars, ends = (column.tolist() for column in bars_of_steps(timing))
    layers, layer_of = _by_layer(result)

    def entry(at: int) -> CycleEntry:
        step = steps[at]
        return CycleEntry(
            at,
            CAUSES.index(step.cause),
            step.ns,
            step.text,
            step.task,
            step.core,
            bars[at],
            ends[at],
            layer_of[at],
        )

    blocks = blocks_sentence([each.label for each in layers], [each.share for each in layers])
    whole = format_ns(float(lengths.sum()))
    if not total:
        note = "A sample takes no time, so no cycle limits the period."
    elif cycle.exact:
        periods = "the period" if cycle.samples == 1 else f"{cycle.samples:,} periods, which is {whole}"
        note = f"Each step starts when the one before it ends. Together they take exactly {periods}."
    else:
        note = (
            "Estimated: the run did not repeat. This is the chain of steps behind "
            f"{counted(cycle.samples, 'measured sample')}, which took {whole}."
        )
    if total and cycle.samples > 1:
        note += f" The totals are for one sample, and sum to {format_ns(total)}."
    return CycleView(
        "Critical cycle" if cycle.exact else "Critical cycle (estimated)",
        (str(timing.period), "period" if cycle.samples == 1 else f"period × {cycle.samples:,} samples"),
        [
            CauseShare(cause, CAUSE_COLOURS[cause], ns / (total or 1), format_ns(ns), CAUSE_MEANINGS[cause])
            for cause, ns in cycle.by_cause.items()
        ],
        arcs,
        _entries(lengths, arcs, entry),
        len(steps),
        note,
        _stages(lengths, np.array(schedule.stage_of_core)[steps.core]) if schedule else (),
        layers,
        f"{_units(result)} {blocks}".strip(),
    )


def periodic_cycle(graph: PeriodicGraph, found: CycleRatio) -> CycleView:
    """The edges that set a periodic graph's ratio. Events are numbered from 1, as in its file."""
    edges = np.asarray(found.edges, np.int64)
    lengths, crossing = graph.delay[edges].astype(np.float64), (graph.distance[edges] > 0).astype(np.int64)
    # A negative delay has no length on the ring.
    lengths = lengths.clip(0)
    arcs, span = _arcs(lengths, crossing), f"The longest path within one round is {found.span:,}."

    def entry(at: int) -> CycleEntry:
        source, target, delay, distance = (
            int(column[edges[at]]) for column in (graph.source, graph.target, graph.delay, graph.distance)
        )
        later = f", {counted(distance, 'round')} later," if distance else ""
        return CycleEntry(
            at,
            int(distance > 0),
            delay,
            f"Event {target + 1}{later} begins at least {delay:,} after event {source + 1}.",
        )

    if found.ratio is None:
        note = f"The graph has no cycle, so nothing limits how often a round can start. {span}"
        return CycleView("Critical cycle", ("none", "no cycle"), [], [], [], 0, note)
    delay, distance = int(graph.delay[edges].sum()), int(graph.distance[edges].sum())
    kinds = (
        ("same round", CAUSE_COLOURS["compute"], "Edges of distance 0"),
        ("later round", CAUSE_COLOURS["memory"], "Edges into a later round"),
    )
    sums = [int(graph.delay[edges[crossing == at]].sum()) for at in range(len(kinds))]
    ratio = f"{float(found.ratio):,.3f}".rstrip("0").rstrip(".")
    return CycleView(
        "Critical cycle",
        (ratio if (found.ratio * 1000).denominator == 1 else f"≈ {ratio}", "ratio"),
        [
            CauseShare(
                name, colour, lengths[crossing == at].sum() / (lengths.sum() or 1), f"{sums[at]:,}", meaning
            )
            for at, (name, colour, meaning) in enumerate(kinds)
        ],
        arcs,
        _entries(lengths, arcs, entry),
        len(edges),
        f"A delay of {delay:,} over {counted(distance, 'round')} is exactly {found.ratio} a round. {span}",
    )


def _point(share: float, radius: float) -> Point:
    return round(radius * sin(tau * share), 4), round(radius * cos(tau * share), 4)


def _sector(start: float, end: float, inner: float, outer: float) -> list[Point]:
    shares = np.linspace(start, end, 2 + int(120 * (end - start))).tolist()
    return [*(_point(share, outer) for share in shares), *(_point(share, inner) for share in shares[::-1])]


def _ring(view: CycleView) -> Iterator[Mark]:
    entries = {entry.step: entry for entry in view.entries}
    # The main cause lies under all arcs, so that no seams show between those of its own.
    yield Area(
        _sector(0, 1, 0.68, 1), max(view.parts, key=lambda part: part.share).colour if view.arcs else GRID
    )
    for start, end, part, step, steps in view.arcs:
        about = f"{view.parts[part].name} · {end - start:.1%} of the cycle"
        pooled = f"{counted(steps, 'short step')}, the longest being:\n" if steps > 1 else ""
        yield Area(
            _sector(start, end, 0.68, 1),
            view.parts[part].colour,
            f"{pooled}{entries[step].text}\n{about}",
            Pick(item=step),
        )
    for before, after in zip(view.arcs, [*view.arcs[1:], *view.arcs[:1]], strict=True):
        if all(arc.steps == 1 and arc.end - arc.start >= _THINNEST for arc in (before, after)):
            yield Line([_point(after.start, 0.67), _point(after.start, 1.01)], PAPER)
    for start, end, stage in view.stages:
        yield Area(_sector(start, end, 0.6, 0.65), stage_colour(stage), f"On cores of stage {stage}")
    yield Line([_point(share / 200, 1.06) for share in range(8)], MUTED, arrow=True)
    yield Label(0, 0, view.centre[0], size=20 if len(view.centre[0]) < 12 else 14, bold=True, shift=(0, -8))
    yield Label(0, 0, view.centre[1], MUTED, shift=(0, 13))


def _percent(share: float) -> str:
    return "<0.1%" if share < 0.001 else f"{share:.1%}"


def ring_chart(view: CycleView) -> Chart:
    """The steps clockwise from the top, coloured by cause, around a thin ring of their stages."""
    legend = [
        Key(f"{part.name} {part.amount} ({_percent(part.share)})", part.colour)
        for part in view.parts
        if part.share
    ]
    legend += [
        Key(f"stage {stage}", stage_colour(stage), "line")
        for stage in sorted({stage for *_, stage in view.stages})[:16]
    ]
    axis = Axis(-1.1, 1.1, hidden=True)
    return Chart(
        view.title, axis, axis, list(_ring(view)), legend, view.note, aspect=1, width=720, height=400
    )
