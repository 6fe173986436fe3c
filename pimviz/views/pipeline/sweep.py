"""A sweep's points as a table, and their periods against another figure, with the Pareto front."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import pairwise
from math import inf

from pimviz.design.sweep.axes import DECODING_AXES, axis_title, worded
from pimviz.design.sweep.points import MERITS, Sweep, SweepPoint
from pimviz.model.units import counted, listed
from pimviz.pipeline.bounds.lower_bound import gap
from pimviz.views.pipeline.decoding import rate_words, tokens_chart
from pimviz.views.render.chart import Axis, Chart, Dot, Key, Label, Line, Mark, Pick, Point
from pimviz.views.render.palette import CAUSE_COLOURS, FAINT, MUTED, stage_colour
from pimviz.views.render.tabular.cells import Column, marked
from pimviz.views.render.tabular.table import Table
from pimviz.views.render.ticks import figure_axis

_FRONT = CAUSE_COLOURS["compute"]
_MOST_IN_TIP = 4
_LINE = 0.11  # of the plot's height, for a line of text in a short window
_TITLES = {"cores": "cores with tasks", "area": "area (mm²)"}
_COLUMNS = (
    Column("status"),
    Column("period_ns", "Period", "ns"),
    Column("lower_bound_ns", kind="ns"),
    Column("gap", "Gap", "share", 6),
    Column("latency_ns", "Latency", "ns", 2),
    Column("cores_used", "Cores used", "count", 5),
    Column("on_front", "On the front", "count", 4),
    Column("target"),
    Column("misfit", "Why not", spare=7),
    Column("energy_pj", "Energy", "pj", 1),
    Column("area_mm2", "Area (mm²)", "ratio", 3),
)


def front_words(sweep: Sweep) -> str:
    merits = listed([_TITLES.get(name, name).split(" (")[0] for name in sweep.merits])
    return f"The Pareto front is of {merits}" + ", at each context" * (len(sweep.axes.get("context", ())) > 1)


def sweep_table(sweep: Sweep) -> Table:
    """A row for each point, with a column for each axis first."""
    rows, decodes = [], any(point.tokens_a_second for point in sweep.points)
    for position, point in enumerate(sweep.points):
        figures: tuple[object, ...] = ("misfit", None, None, None, None, None)
        if period := point.period:
            bound, about = point.lower_bound_ns, point.mark("period")
            times = marked(period.ns, about), bound, marked(gap(period.ns, bound), about), point.latency_ns
            figures = (period.status, *times, point.cores)
        others = (
            int(position in sweep.front),
            point.target.name,
            point.misfit,
            marked(point.energy_pj, point.mark("energy")),
            marked(point.area_mm2, point.mark("area")),
        )
        rows.append(
            (
                *point.values.values(),
                *figures,
                *others,
                *[marked(point.tokens_a_second, point.mark("period"))] * decodes,
            )
        )
    tokens = [Column("tokens_a_second", "Tokens a second", "ratio")] * decodes
    return Table(front_words(sweep), [*(Column(name, name) for name in sweep.axes), *_COLUMNS, *tokens], rows)


def _tip(points: Sequence[SweepPoint]) -> str:
    first, others = points[0], [worded(point.values) for point in points[1 : _MOST_IN_TIP + 1]]
    lines = [
        worded(first.values),
        *(f"{name.title()} {first.in_words(name)}" for name in MERITS[:-1] if first.merit(name) is not None),
        first.tokens_a_second and f"{rate_words(first.tokens_a_second)} tokens a second",
        f"{counted(first.cores, 'core')} with tasks",
        others and f"Also here: {'; '.join(others)}" + "; …" * (len(points) > _MOST_IN_TIP + 1),
    ]
    return "\n".join(line for line in lines if isinstance(line, str))


def _padded(values: Sequence[float], margin: float) -> tuple[float, float]:
    low, high = min(values, default=0), max(values, default=1)
    spread = max(high - low, 0.1 * high, 2)
    return low - margin * spread, high + margin * spread


def _label(place: Point, text: str, x: Axis, y: Axis, dots: Collection[Point]) -> Label | None:
    """A name at a corner of its dot where it covers no other, which it would seem to name."""
    width, height = len(text) / 55 * (x.high - x.low), _LINE * (y.high - y.low)
    # Nothing lies below and to the left of the steps, so that corner comes first.
    for across, up in ((-1, -1), (1, 1), (1, -1), (-1, 1)):
        offsets = [((dot[0] - place[0]) * across, (dot[1] - place[1]) * up) for dot in dots]
        covers = any(0 < right < width and -height / 4 < above < height for right, above in offsets)
        if x.low < place[0] + across * width < x.high and not covers:
            shift = 8 * across, -9 * up
            return Label(*place, text, MUTED, 11, "start" if across > 0 else "end", shift=shift)
    return None


def _unbeaten(places: Iterable[Point]) -> list[Point]:
    """On these two axes, from left to right."""
    found: list[Point] = []
    for place in sorted(places):
        if place[1] < (found[-1][1] if found else inf):
            found.append(place)
    return found


def _across(point: SweepPoint, against: str) -> float | None:
    figure = point.merit(against) if against in MERITS else point.values[against]
    return None if isinstance(figure, str) else figure


def sweep_charts(sweep: Sweep) -> dict[str, Callable[[], Chart]]:
    """How to draw the period against each merit that is known, and against each figure that was varied."""
    known = [name for name in MERITS[1:] if name in ("latency", "cores", *sweep.merits)]
    varied = [name for name in sweep.axes if "objective" not in sweep.axes]
    first = [name for name in varied if name in DECODING_AXES]
    return {name: partial(sweep_chart, sweep, name) for name in (*first, *known, *varied)}


def usual_view(sweep: Sweep) -> str:
    """What to plot beside the latency: the first figure that was varied, or for a front the energy."""
    views = sweep_charts(sweep)
    varied = (name for name, values in sweep.axes.items() if len(values) > 1)
    return next(name for name in (*varied, "energy", "cores") if name in views)


def sweep_chart(sweep: Sweep, against: str = "latency") -> Chart:
    """Points that share a place are one dot. The steps join those that no other beats on these two axes."""
    if against in DECODING_AXES:
        return tokens_chart(sweep, against, _note(sweep).removeprefix(f"{front_words(sweep)}.").strip())
    places: dict[Point, list[int]] = {}
    for position in dict.fromkeys([*sweep.front, *range(len(sweep.points))]):
        point = sweep.points[position]
        if point.period and (across := _across(point, against)) is not None:
            places.setdefault((across, point.period.ns), []).append(position)
    ends = _padded([x for x, _ in places], 0.09)
    x = (
        figure_axis(*ends, against)
        if against in ("latency", "energy")
        else Axis(*ends, _TITLES.get(against) or axis_title(against))
    )
    y = Axis(*_padded([y for _, y in places], 0.16), "period", "ns")
    first = {place: sweep.points[positions[0]] for place, positions in places.items()}
    # Each context is another job, and so has a front of its own.
    contexts = list(dict.fromkeys(point.values.get("context") for point in sweep.points))
    colours = {each: stage_colour(at) if contexts[1:] else _FRONT for at, each in enumerate(contexts)}
    marks: list[Mark] = []
    labels: list[Label] = []
    for context, colour in colours.items() if against in MERITS else ():
        unbeaten = _unbeaten(place for place in places if first[place].values.get("context") == context)
        steps = [corner for one, other in pairwise(unbeaten) for corner in (one, (other[0], one[1]), other)]
        marks += [Line(list(dict.fromkeys(steps)), colour, 1.5)] * bool(steps)
        for place in unbeaten:
            values = {axis: value for axis, value in first[place].values.items() if axis != "context"}
            if values and all(abs(each.y - place[1]) > _LINE * (y.high - y.low) for each in labels):
                labels += filter(None, [_label(place, worded(values), x, y, places)])
    for place, positions in reversed(places.items()):
        points, on_front = [sweep.points[position] for position in positions], positions[0] in sweep.front
        colour, radius = (colours[points[0].values.get("context")], 5.5) if on_front else (FAINT, 4)
        estimated = bool(points[0].period and points[0].period.estimated)
        marks.append(Dot(*place, colour, radius, estimated, _tip(points), Pick(item=positions[0])))
    legend = [
        Key(f"front at context {context:,}" if contexts[1:] else "Pareto front", colour, "dot")
        for context, colour in colours.items()
    ]
    legend += [Key("beaten", FAINT, "dot")] * any(
        isinstance(mark, Dot) and mark.colour == FAINT for mark in marks
    )
    legend += [Key("estimated", MUTED, "ring")] * any(isinstance(mark, Dot) and mark.hollow for mark in marks)
    return Chart(f"Period against {against}", x, y, [*labels, *marks], legend, _note(sweep), width=640)


def _note(sweep: Sweep) -> str:
    note = f"{front_words(sweep)}." + " Only some of the points are done." * sweep.stopped
    if partial_sums := sorted({name for point in sweep.points for name in point.at_least}, reverse=True):
        note += f" Parts that the target gives no figure for are left out of the {listed(partial_sums)}."
    if not (misfits := [point for point in sweep.points if point.misfit]):
        return note
    count = f"{len(misfits):,} of {counted(len(sweep.points), 'point')}"
    return f"{note} {count} did not fit. With {worded(misfits[0].values)}: {misfits[0].misfit}"
