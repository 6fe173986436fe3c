"""The stage picture as a chart, for notebooks, SVG and the report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil, sqrt

import numpy as np

from pimviz.model.units import counted, format_bytes, format_ns
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.summary import summarise
from pimviz.views.layers.blocks import heaviest
from pimviz.views.layers.owners import critical_shares, owners_of
from pimviz.views.pipeline.stages import ROUTES, Arrow, Grouping, StageNode, StagePicture, stage_picture
from pimviz.views.render.callouts import Callout, callout_marks
from pimviz.views.render.chart import Axis, Box, Chart, Dot, Key, Label, Line, Mark, Pick
from pimviz.views.render.framing import SCREEN, Framing
from pimviz.views.render.palette import DANGER, INK, MUTED, tint
from pimviz.views.render.text import fitted_names, text_width
from pimviz.views.render.warp import Scale, warped

# Heights, from 0 at the bottom of the chart to 1 at the top.
_BARS, _GRAPH, _CORES, _NAMES = 0.2, 0.52, 0.87, 0.93
_GRAPH_HEIGHT, _LINE = 0.3, 0.05
_TIME_FLOOR, _TIME_HEIGHT = 0.42, 0.26
_FEW_NODES = 40
_MOST_POINTS = 12_000  # of all edges' curves together
# The pixels that a node needs for its edges to be told apart, and for its name.
_EDGES_PITCH, _NAMES_PITCH = 5, 30
_WORDS_WIDTH, _SCREEN_WIDTH = 64, 800
_MOST_CALLOUTS, _LEAST_SHARE = 3, 0.05


def _firsts(picture: StagePicture) -> list[int]:
    return [*(band.first for band in picture.bands), len(picture.nodes)]


def _edges(picture: StagePicture, width: float) -> list[float]:
    """The pixels at which stages meet. Each has room for its two numbers, if all can."""
    nodes = np.diff(_firsts(picture))
    least = np.array([text_width(str(max(at, band.cores)), 11) + 3 for at, band in enumerate(picture.bands)])
    widths = nodes * width / nodes.sum()
    if least.sum() > width:
        widths = np.full(len(nodes), width / len(nodes))
    elif (widths < least).any():
        spare = (widths - least).clip(0)
        widths = least + spare * (width - least.sum()) / spare.sum()
    return [0, *widths.cumsum().tolist()]


def _number_marks(picture: StagePicture, edges: Sequence[float]) -> Iterator[Mark]:
    """Each stage's number and cores. Where they would touch, those that set the period come first."""
    taken: list[tuple[float, float]] = []
    for stage, band in sorted(enumerate(picture.bands), key=lambda each: not each[1].limits):
        middle, half = (edges[stage] + edges[stage + 1]) / 2, text_width(str(max(stage, band.cores)), 11) / 2
        middle = min(max(middle, half), edges[-1] - half)
        if all(abs(middle - other) >= half + own + 2.9 for other, own in taken):
            taken.append((middle, half))
            yield Label(middle, (_NAMES + 1) / 2, str(stage), size=11, bold=band.limits)
            yield Label(middle, (_CORES + _NAMES) / 2, str(band.cores), size=11)


def _band_marks(picture: StagePicture, edges: Sequence[float], period_ns: float | None) -> Iterator[Mark]:
    roomy = float(np.diff(edges).min()) > _WORDS_WIDTH
    for stage, band in enumerate(picture.bands):
        pixels = edges[stage + 1] - edges[stage]
        left, right = edges[stage] + min(pixels / 8, 0.6), edges[stage + 1] - min(pixels / 8, 0.6)
        cores, time = counted(band.cores, "core"), format_ns(band.bound_ns)
        tip = f"Stage {stage}\n{cores}, {band.fill:.0%} full of weights"
        tip += "" if period_ns is None else f"\nat least {time} a sample"
        yield Box(left, right, 0, 1, tint(band.colour, 0.1), tip=tip)
        yield Box(left, right, _NAMES, 1, tint(band.colour, 0.45), f"Stage {stage}" * roomy, tip)
        yield Box(left, right, _CORES, _NAMES, tint(band.colour, 0.22), cores * roomy)
        if stage and min(pixels, edges[stage] - edges[stage - 1]) > 85:
            size = format_bytes(picture.cut_bytes[stage - 1])
            yield Label(edges[stage], _BARS + 0.04, f"{size} cross", MUTED, 11)
        if period_ns is None:
            continue
        height = _BARS * band.bound_ns / (period_ns or 1)
        # A number is written whole or not at all, and above a bar that is too low for it.
        text, tall = f"≥ {time}", height > _LINE
        text *= pixels > text_width(text, 11) + 10 * tall
        yield Box(left, right, 0, height, tint(band.colour, 1 if band.limits else 0.45), text * tall, tip)
        if text and not tall:
            yield Label((left + right) / 2, height, text, size=11, shift=(0, -9))
    if period_ns is not None:
        yield Line([(0, _BARS), (edges[-1], _BARS)], INK, dashed=True, tip=f"Period\n{format_ns(period_ns)}")
    if not roomy:
        yield from _number_marks(picture, edges)


def _loop_marks(picture: StagePicture, link: Arrow, heights: list[float]) -> Iterator[Mark]:
    """An edge between samples hangs below its ends, with its distance at the lowest point."""
    along, floor = np.linspace(0, 1, 17), min(heights[link.source], heights[link.target])
    depth = min(0.07 + 0.015 * abs(link.target - link.source), floor - _BARS - 0.1)
    x = link.source + 0.5 + (link.target - link.source) * (1 - np.cos(np.pi * along)) / 2
    x += (link.source == link.target) * 0.015 * len(heights) * np.sin(2 * np.pi * along)
    y = np.interp(along, [0, 1], [heights[link.source], heights[link.target]]) - depth * np.sin(np.pi * along)
    words, colour = ROUTES[link.route]
    colour = DANGER if link.limits else colour
    ends = " → ".join(picture.nodes[end].name for end in (link.source, link.target))
    tip = f"{ends}, {counted(link.distance, 'sample')} later\n{format_bytes(link.bytes)}, {words}"
    yield Line(list(zip(x.tolist(), y.tolist(), strict=True)), colour, 1.5, dashed=True, tip=tip)
    if link.limits or link.source != link.target or len(heights) <= _FEW_NODES:
        way = "← " if link.target < link.source else "→ " if link.target > link.source else ""
        yield Label(float(x[8]), float(y[8]), f"{way}+{link.distance}", size=11, shift=(0, 8))


def _lane_heights(picture: StagePicture) -> list[float]:
    low, high = min(node.lane for node in picture.nodes), max(node.lane for node in picture.nodes)
    pitch = min(0.12, _GRAPH_HEIGHT / max(high - low, 1))
    return [_GRAPH - (node.lane - (low + high) / 2) * pitch for node in picture.nodes]


def _busiest_ns(picture: StagePicture, node: StageNode) -> int:
    work: Counter[int] = Counter()
    for task in picture.tasks[node.first : node.first + node.count]:
        work[task.core] += task.cost_ns
    return max(work.values())


def _time_heights(times: Sequence[int]) -> list[float]:
    return list(_TIME_FLOOR + _TIME_HEIGHT * np.array(times) / (max(times) or 1))


def _time_marks(picture: StagePicture, heights: list[float], leading: Sequence[int]) -> Iterator[Mark]:
    """A bar a node, in place of edges that would run together. The loop that sets the period stays."""
    for at, (node, height) in enumerate(zip(picture.nodes, heights, strict=True)):
        task, colour = picture.tasks[node.first], tint(picture.bands[node.stage].colour, 0.6)
        tip = f"{node.name}\n{format_ns(_busiest_ns(picture, node))} on its busiest core\nstage {node.stage}"
        colour = INK if at in leading else colour
        yield Box(at, at + 1, _TIME_FLOOR, height, colour, "", tip, Pick(task.id, task.core))
    for link in picture.links:
        if link.limits:
            yield from _loop_marks(picture, link, [_TIME_FLOOR] * len(heights))


def _graph_marks(picture: StagePicture, heights: list[float], width: float) -> Iterator[Mark]:
    nodes, column = picture.nodes, width / len(picture.nodes)
    along = np.linspace(0, 1, min(17, max(2, _MOST_POINTS // max(len(picture.links), 1))))
    for link in picture.links:
        if link.distance:
            yield from _loop_marks(picture, link, heights)
            continue
        source, target = nodes[link.source], nodes[link.target]
        passes = source.lane == target.lane and link.target - link.source > 1
        x = link.source + 0.5 + along * (link.target - link.source)
        y = heights[link.source] + (heights[link.target] - heights[link.source]) * along**2 * (3 - 2 * along)
        y += passes * 0.09 * np.sin(np.pi * along)
        words, colour = ROUTES[link.route]
        tip = f"{source.name} → {target.name}\n{format_bytes(link.bytes)}, {words}"
        points = list(zip(x.tolist(), y.tolist(), strict=True))
        yield Line(points, colour, 1.5, dashed=target.stage > source.stage + 1, tip=tip)
    most = max(node.cost_ns for node in nodes) or 1
    every = 1 if column >= _NAMES_PITCH else ceil(90 / column)
    room = column * (1.6 if every == 1 else 0.95 * every)
    # In print, a few names chosen by their places would only hide the edges.
    named = range(every // 2, len(nodes) - every // 2, every) if every == 1 or width > _SCREEN_WIDTH else ()
    names = dict(zip(named, fitted_names([nodes[at].name for at in named], room, 11), strict=True))
    staggered = every == 1 and any(text_width(name, 11) > 0.9 * column for name in names.values())
    for at, (node, height) in enumerate(zip(nodes, heights, strict=True)):
        task = picture.tasks[node.first]
        radius = max(2, min(column * 0.42, 13) * (0.4 + 0.6 * sqrt(node.cost_ns / most)))
        tip = f"{node.name}\n{format_ns(node.cost_ns)} of work\nstage {node.stage}"
        yield Dot(
            at + 0.5, height, picture.bands[node.stage].colour, radius, tip=tip, pick=Pick(task.id, task.core)
        )
        if at in names:
            half = text_width(names[at], 11) / 2 / column
            across, side = (
                min(max(at + 0.5, half), len(nodes) - half),
                1 if at % 2 or not staggered else -1,
            )
            yield Label(across, height, names[at], size=11, shift=(0, side * (radius + 9)), plate=True)


def _leading(evaluation: Evaluation, picture: StagePicture, room: float) -> list[tuple[str, list[int]]]:
    """The layers with most of the critical cycle: their names and shares, and their nodes."""
    owners = owners_of(evaluation)
    shares = critical_shares(evaluation, owners)[:-1].sum(axis=1)
    node_of = {
        task.layer or task.id: at
        for at, node in enumerate(picture.nodes)
        for task in picture.tasks[node.first : node.first + node.count]
    }
    groups = heaviest(owners.labels, shares.tolist())[:_MOST_CALLOUTS]
    groups[1:] = [group for group in groups[1:] if shares[group.layers].sum() >= _LEAST_SHARE]
    about = "≈ " * (not evaluation.timing.critical_cycle.exact)
    return [
        (f"{name}: {about}{shares[layers].sum():.0%}", [node_of[owners.names[at]] for at in layers])
        for name, (_, layers) in zip(fitted_names([g.counted for g in groups], room, 11), groups, strict=True)
    ]


def _keys(picture: StagePicture, links: Sequence[Arrow]) -> list[Key]:
    """For the kinds of edge that are drawn."""
    routes, stage = {link.route for link in links if not link.limits}, [node.stage for node in picture.nodes]
    dashes = {
        ("skips a stage", MUTED): any(stage[link.target] > stage[link.source] + 1 for link in links),
        ("+1: to the next sample", MUTED): any(link.distance and not link.limits for link in links),
        ("to a later sample; sets the period", DANGER): any(link.limits for link in links),
    }
    return [
        *(Key(*ROUTES[route], "line") for route in ROUTES if route in routes),
        *(Key(*key, "dash") for key, drawn in dashes.items() if drawn),
    ]


def _row_names(evaluation: Evaluation, longest_ns: int | None = None) -> list[tuple[float, str]]:
    node = "layer" if evaluation.graph.layer_labels else "task"
    middle = [(_GRAPH, f"{node}s")]
    if longest_ns is not None:
        names = "0", f"{node} time", format_ns(longest_ns)
        middle = [(_TIME_FLOOR + _TIME_HEIGHT * at / 2, name) for at, name in enumerate(names)]
    return [((_NAMES + 1) / 2, "stage"), ((_CORES + _NAMES) / 2, "cores"), *middle]


def _in_pixels(picture: StagePicture, edges: Sequence[float]) -> Scale:
    firsts = _firsts(picture)
    return lambda node: float(np.interp(node, firsts, edges))


def stages_chart(
    evaluation: Evaluation, grouping: Grouping | None = None, framing: Framing = SCREEN
) -> Chart:
    """The graph in stage bands, over a bar for the least time that each stage needs."""
    summary = summarise(evaluation)
    picture = stage_picture(evaluation, summary, grouping)
    period, height = (
        evaluation.timing.period,
        framing.height or (380 if framing.width > _SCREEN_WIDTH else 250),
    )
    axis = [(0.01, "0"), (_BARS / 2, "least time"), (_BARS, str(period))]
    width = framing.width - max(text_width(text) for _, text in axis) - (10 if framing.width_mm else 38)
    edges, pitch = _edges(picture, max(width, 1)), width / len(picture.nodes)
    across = _in_pixels(picture, edges)
    is_tangled = pitch < _NAMES_PITCH and width < _EDGES_PITCH * len(picture.links)
    dense = pitch < _EDGES_PITCH or is_tangled
    times = [_busiest_ns(picture, node) for node in picture.nodes] if dense else []
    heights, longest = _time_heights(times) if dense else _lane_heights(picture), max(times, default=None)
    leading = _leading(evaluation, picture, 0.55 * width) if pitch < _NAMES_PITCH else []
    first = leading[0][1] if leading else []
    graph = _time_marks(picture, heights, first) if dense else _graph_marks(picture, heights, width)
    callouts = [Callout(text, [(across(at + 0.5), heights[at]) for at in own]) for text, own in leading]
    lines = np.arange(_CORES - 9 / height, 0.7, -13 / height).tolist()
    legend = _keys(picture, [link for link in picture.links if link.limits or not dense])
    legend += [Key("period", INK, "dash"), *[Key("share of the critical cycle", INK, "ring")] * bool(leading)]
    loops = " +1 marks an edge to the next sample." * any(link.distance for link in picture.links)
    ticks = [*axis[:: 1 if height > 200 else 2], *_row_names(evaluation, longest)]
    marks = [
        *_band_marks(picture, edges, period.ns),
        *(warped(mark, across) for mark in graph),
        *callout_marks(callouts, lines, edges[-1]),
    ]

    def up(level: float) -> float:
        """However low the chart is, its two rows of numbers keep their height."""
        row = min(max(1 - _NAMES, 13 / height), 0.25)
        return float(np.interp(level, (0, _CORES, _NAMES, 1), (0, 1 - 2 * row, 1 - row, 1)))

    return Chart(
        title="Stages",
        x=Axis(0, edges[-1], hidden=True),
        y=Axis(0, 1, ticks=[(up(level), text) for level, text in ticks]),
        marks=[warped(mark, y=up) for mark in marks],
        legend=legend,
        note=f"{summary.headline} A bar is a stage's least time, and a size is what crosses a cut.{loops}",
        width=framing.width,
        height=height,
    )


def untimed_stages_chart(evaluation: Evaluation, width: int = 1000) -> Chart:
    """The graph in stage bands, with each node's work and nothing that was found by timing it."""
    picture = stage_picture(evaluation, summarise(evaluation), None)
    picture = replace(
        picture,
        links=tuple(replace(link, limits=False) for link in picture.links),
        bands=tuple(replace(band, limits=False) for band in picture.bands),
    )
    nodes, edges = picture.nodes if len(picture.nodes) <= width / 60 else [], _edges(picture, width)
    costs = [
        Label(at + 0.5, _BARS / 2, format_ns(node.cost_ns), size=14, bold=True)
        for at, node in enumerate(nodes)
    ]
    graph, across = (
        [*_graph_marks(picture, _lane_heights(picture), width), *costs],
        _in_pixels(picture, edges),
    )
    return Chart(
        title="Stages",
        x=Axis(0, width, hidden=True),
        y=Axis(0, 1, ticks=_row_names(evaluation)),
        marks=[*_band_marks(picture, edges, None), *(warped(mark, across) for mark in graph)],
        legend=_keys(picture, picture.links),
        note="A time is a task's own work." if costs else "Point at a task for its work.",
        width=width,
    )
