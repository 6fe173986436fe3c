"""Two schedules side by side: aligned timelines, the tasks that moved, and the change by cause."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pimviz.model.display import Displayed
from pimviz.model.units import format_ns, format_pj, latency_words
from pimviz.pipeline.evaluate import Evaluation
from pimviz.timing.engine.spans import CAUSES, Cause, Kind
from pimviz.timing.result import Period
from pimviz.views.energy.words import UNKNOWN, power_fields
from pimviz.views.render.chart import Axis, Box, Chart, Key, Label, Mark
from pimviz.views.render.palette import CAUSE_COLOURS, MUTED, tint
from pimviz.views.results import CAUSE_MEANINGS, Result, power_in, timing_of
from pimviz.views.timeline.bars import Bracket, Timeline
from pimviz.views.timeline.program import steady_timeline
from pimviz.views.timeline.repeats import continued


class Move(NamedTuple):
    """A task's (stage, core) in each schedule, or None where the graph does not have it."""

    task: str
    name: str
    before: tuple[int, int] | None
    after: tuple[int, int] | None


@dataclass(frozen=True)
class Comparison(Displayed):
    """`by_cause` splits each period by the causes on its critical cycle, so the changes sum to the whole."""

    names: tuple[str, str]
    periods: tuple[Period, Period]
    by_cause: dict[Cause, tuple[float, float]]
    moves: Sequence[Move]
    timeline: Timeline = field(repr=False)
    sides: tuple[Result, Result] = field(repr=False)

    @property
    def headline(self) -> str:
        before, after = self.periods
        if before.ns == after.ns:
            return f"The period stays at {after}"
        share = f" ({(after.ns - before.ns) / before.ns:+.1%})".replace("-", "−") if before.ns else ""
        return f"Period {before} → {after}{share}"


def compare(before: Result, after: Result, names: tuple[str, str] = ("Before", "After")) -> Comparison:
    """The graphs and targets may differ too, and either side may be a program. Tasks are matched by id."""
    old, new = _split(before), _split(after)
    by_cause = {cause: (old[cause], new[cause]) for cause in CAUSES}
    periods = timing_of(before).period, timing_of(after).period
    return Comparison(
        names, periods, by_cause, _moves(before, after), _aligned(before, after, names), (before, after)
    )


def figure_changes(comparison: Comparison) -> list[tuple[str, str]]:
    """The figures other than the period that both sides know and that differ, as "before → after"."""
    sides = []
    for side in comparison.sides:
        timing, power = timing_of(side), power_in(side)
        figures: dict[str, str] = {"Routing": side.schedule.routing} if isinstance(side, Evaluation) else {}
        figures["Latency"] = latency_words(timing.latency_ns)
        if power and power.dynamic_pj.total is not None:
            figures["Dynamic energy"] = format_pj(power.dynamic_pj.total)
        sides.append(figures | (power_fields(power, timing.period.exact is None) if power else {}))
    old, new = ({name: value for name, value in side.items() if value != UNKNOWN} for side in sides)
    names = [name for name in old if new.get(name, old[name]) != old[name] and name != "Crossbars firing"]
    return [(name, f"{old[name]} → {new[name]}") for name in names]


def _split(result: Result) -> dict[Cause, float]:
    # An estimated cycle's steps sum to about the period only, so they are taken as shares of it.
    by_cause = timing_of(result).critical_cycle.by_cause
    scale = timing_of(result).period.ns / (sum(by_cause.values()) or 1)
    return {cause: ns * scale for cause, ns in by_cause.items()}


def _moves(before: Result, after: Result) -> list[Move]:
    if not (isinstance(before, Evaluation) and isinstance(after, Evaluation)):
        return []
    old, new = (
        {task: (side.schedule.stage_of(task), core) for task, core in side.schedule.core_of.items()}
        for side in (before, after)
    )
    names = {task: side.graph.labels[at] for side in (before, after) for task, at in side.graph.index.items()}
    moves = [
        Move(task, name, old.get(task), new.get(task))
        for task, name in names.items()
        if old.get(task) != new.get(task)
    ]
    return sorted(
        moves, key=lambda move: bool(move.before and move.after and move.before[0] == move.after[0])
    )


def _origin(result: Result, timeline: Timeline) -> float:
    """When a sample's first task starts."""
    if not isinstance(result, Evaluation):
        return timeline.window[0]
    graph, bars = result.graph, timeline.bars
    task = list(timeline.tasks).index(graph.tasks[graph.order[0]].id)
    starts = bars["start"][
        (bars["task"] == task) & (bars["style"] == Kind.WORK) & (bars["start"] >= timeline.window[0])
    ]
    return float(starts.min()) if len(starts) else timeline.window[0]


def _shifted(items: NDArray[np.void], origin: float, **offsets: int) -> NDArray[np.void]:
    items = items.copy()
    items["start"] -= origin
    items["end"] -= origin
    for name, offset in offsets.items():
        items[name] += offset * (items[name] >= 0)
    return items


def _covered(sides: Sequence[Timeline], origins: Sequence[float]) -> list[float]:
    return [(side.extent or side.window)[1] - origin for side, origin in zip(sides, origins, strict=True)]


def whole_timeline(comparison: Comparison) -> Timeline:
    """For a figure: the quicker side goes on to the end, if its trace shows how."""
    return _aligned(*comparison.sides, comparison.names, whole=True)


def _aligned(before: Result, after: Result, names: tuple[str, str], whole: bool = False) -> Timeline:
    programs = not (isinstance(before, Evaluation) and isinstance(after, Evaluation))
    upper, lower = (steady_timeline(side, periods=1.1 if programs else 2.5) for side in (before, after))
    origins = _origin(before, upper), _origin(after, lower)
    periods = timing_of(before).period, timing_of(after).period
    longest = max(period.ns for period in periods) or 1
    end = max(min(*_covered((upper, lower), origins), 2.2 * longest), 1.1 * longest)
    if whole and not programs:
        upper, lower = (
            continued(side, period, ceil(origin + end))
            for side, period, origin in zip((upper, lower), periods, origins, strict=True)
        )
    tasks = {task: at for at, task in enumerate(dict.fromkeys([*upper.tasks, *lower.tasks]))}
    texts, count = len(upper.texts), len(upper.bars)
    bars = _shifted(
        lower.bars,
        origins[1],
        row=len(upper.rows),
        label=texts,
        text=texts,
        words=len(upper.words),
        parent=count,
    )
    bars["task"] = np.array([*map(tasks.get, lower.tasks), -1])[bars["task"]]
    layers = {layer: at for at, layer in enumerate(dict.fromkeys([*upper.layers, *lower.layers]))}
    bars["layer"] = np.array([*map(layers.get, lower.layers), -1])[bars["layer"]]
    rows = [
        row._replace(group=f"{name} · {row.group.lower()}")
        if row.group
        else row._replace(label=f"{name} · memory")
        if row.core is None
        else row._replace(group=name)
        for name, side in zip(names, (upper, lower), strict=True)
        for row in side.rows
    ]
    halves = (0, len(upper.rows) - 1), (len(upper.rows), len(rows) - 1)
    covered = _covered((upper, lower), origins)
    brackets = sorted(
        Bracket(period.ns, period.ns, f"{name}: {period}", half)
        for name, period, half in zip(names, periods, halves, strict=True)
    )
    note = "Both start as the first task of a sample does. " * (not programs)
    note += "A dashed line ends each one's period."
    for name, half, traced in zip(names, halves, covered, strict=True):
        if traced < end:
            note += f" What {name} starts after {format_ns(traced)} is not traced."
            brackets += [Bracket(traced, end, "goes on, not traced", half)]
    return replace(
        upper,
        title="Side by side" if programs else "Two schedules",
        rows=rows,
        bars=np.concatenate([_shifted(upper.bars, origins[0]), bars]),
        arrows=np.concatenate(
            [
                _shifted(upper.arrows, origins[0]),
                _shifted(lower.arrows, origins[1], source=count, target=count),
            ]
        ),
        texts=[*upper.texts, *lower.texts],
        words=np.concatenate([upper.words, lower.words + texts]),
        tasks=list(tasks),
        layers=[] if programs else list(layers),
        window=(0, end),
        extent=(0, max(min(covered), end)),
        brackets=brackets,
        marked_as=max(upper.marked_as, lower.marked_as, key=len),
        note=note,
    )


def _pair(level: int, cause: Cause, comparison: Comparison, edge: float) -> Iterator[Mark]:
    colours = tint(CAUSE_COLOURS[cause], 0.5), CAUSE_COLOURS[cause]
    old, new = comparison.by_cause[cause]
    for name, ns, colour, top in zip(comparison.names, (old, new), colours, (0.12, 0.52), strict=True):
        tip = f"{name}: {format_ns(ns)} of {cause}\n{CAUSE_MEANINGS[cause]}"
        yield Box(0, ns, level + top, level + top + 0.36, colour, tip=tip)
    same = abs(new - old) < 0.005
    change = "no change" if same else f"{'+' if new > old else '−'}{format_ns(abs(new - old))}"
    change = "≈ " * (not same and any(period.exact is None for period in comparison.periods)) + change
    yield Label(edge, level + 0.5, change, anchor="end", bold=not same, shift=(-2, 0), plate=True)


def causes_chart(comparison: Comparison) -> Chart:
    """For each cause, its part of each period, and the change."""
    causes = [cause for cause, pair in comparison.by_cause.items() if any(pair)]
    edge = 1.4 * max(max(pair) for pair in comparison.by_cause.values()) or 1
    return Chart(
        comparison.headline,
        Axis(0, edge, unit="ns"),
        Axis(len(causes), 0, ticks=[(level + 0.5, cause) for level, cause in enumerate(causes)]),
        [mark for level, cause in enumerate(causes) for mark in _pair(level, cause, comparison, edge)],
        [Key(f"{comparison.names[0]} (pale)", tint(MUTED, 0.5)), Key(f"{comparison.names[1]} (dark)", MUTED)],
        width=640,
        height=240,
    )
