"""A timeline as a chart, for files and notebooks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pimviz.model.errors import InputError
from pimviz.views.render.chart import Axis, Box, Chart, Key, Label, Line, Mark
from pimviz.views.render.framing import SCREEN, Framing
from pimviz.views.render.palette import DANGER, GRID, INK, MUTED, PANEL, Colour, tint
from pimviz.views.render.text import LETTER, text_width
from pimviz.views.render.warp import warped
from pimviz.views.timeline.bars import MOST_ARROWS, Style, Timeline
from pimviz.views.timeline.row_layout import HEADING, RowLayout, groups_of, halves_of, row_layout, row_names
from pimviz.views.timeline.zoom import Zoom, needs_zoom

_SHADES = 6
# With more marks than this, a chart is drawn again with coarser columns, so that its file stays small.
_MOST_MARKS = 12_000
_MOST_LINKS = 80  # past this, the critical cycle's steps from row to row would hide the bars


def bars_chart(timeline: Timeline, framing: Framing = SCREEN) -> Chart:
    """The timeline's window. Bars narrower than a pixel shade it by the share that they fill.

    Raises InputError for a time that the timeline does not cover.
    """
    timeline = _windowed(timeline, framing.time)
    start, end = timeline.window
    summarised: list[int] = []
    if needs_zoom(timeline):
        zoomed = Zoom(timeline).at(start, end, _MOST_MARKS)
        timeline, summarised = replace(zoomed.timeline, note=timeline.note), zoomed.legend
    bars = timeline.bars[(timeline.bars["end"] >= start) & (timeline.bars["start"] <= end)]
    lengths = bars["end"] - bars["start"]
    bars["start"], bars["end"] = bars["start"].clip(start, end), bars["end"].clip(start, end)
    flags = np.array([style.shape == "flag" for style in timeline.styles])[bars["style"]]
    rows = max(len(timeline.rows), 1)
    layout, emphasis = row_layout(timeline, framing), DANGER if timeline.alarm else INK
    pitch, halves = layout.pitch, halves_of(timeline)
    lane = (HEADING if halves else 22) / pitch
    # On paper, what is too thin to be seen needs no key.
    cover = np.bincount(bars["style"], np.where(flags, np.inf, bars["end"] - bars["start"]))
    least = (end - start) * rows / 1000 if framing.width_mm else 0
    styles = (timeline.styles[at] for at in [*summarised, *np.flatnonzero(cover > least)])
    legend = [
        Key(one.name, _fill(one), "line" if one.shape == "thin" else "box") for one in styles if one.name
    ]
    if bars["marked"].any():
        legend.append(Key(timeline.marked_as, emphasis, "line"))
    if any(start <= bracket.end <= end for _, bracket in halves):
        legend.append(Key("end of one period", MUTED, "dash"))
    if framing.width_mm and len(strips := {row.colour: None for row in timeline.rows if row.colour}) > 1:
        legend.append(Key("stages (left edge)", next(iter(strips))))
    columns, strip = int(0.9 * framing.width), (end - start) * 7 / framing.width
    while True:
        pixel = (end - start) / columns
        wide = flags | (bars["end"] - bars["start"] >= pixel)
        if wide.sum() > _MOST_MARKS and columns >= 16:
            columns = columns * 2 // 3
            continue
        boxes = [
            *_shades(timeline, bars[~wide], columns),
            *_boxes(timeline, bars[wide], lengths[wide], pixel),
        ]
        if len(boxes) <= _MOST_MARKS or columns < 16:
            break
        columns = columns * 2 // 3
    in_rows = [
        *_bands(timeline, strip),
        *boxes,
        *_lines(timeline, emphasis),
        *_underlines(bars, pixel, emphasis, min(2.5, max(pitch / 4, 1))),
    ]
    names = row_names(timeline, layout, framing.width)
    room = framing.width - max((text_width(name) for _, name in names), default=0) - 40
    marks = [
        *_guides(timeline, names),
        *(warped(mark, y=layout.at) for mark in in_rows),
        *_brackets(timeline, layout, -lane / 4, room),
        *_sides(timeline, layout, room),
    ]
    in_ns = timeline.unit == "ns"
    title = "" if framing.width_mm else "time"
    return Chart(
        timeline.title,
        Axis(start - 1.5 * strip, end + strip, title if in_ns else timeline.unit, "ns" if in_ns else "count"),
        Axis(layout.bottom, -lane, ticks=names),
        marks,
        list(dict.fromkeys(legend)),
        timeline.note,
        width=framing.width,
        height=round(layout.bottom * pitch + (44 if framing.width_mm else 70)),
    )


def _windowed(timeline: Timeline, time: tuple[float, float] | None) -> Timeline:
    if time is None:
        return timeline
    low, high = timeline.extent or timeline.window
    # A limit that was read off a message is rounded to four figures.
    if time[0] < low or time[0] >= high or time[1] > high * 1.001:
        raise InputError(
            f"the timeline runs from {timeline.time(low)} to {timeline.time(high)}. Choose a time in that."
        )
    return replace(timeline, window=(time[0], min(time[1], high)))


def _fill(style: Style) -> Colour:
    return tint(style.colour, 0.3) if style.shape == "wait" else style.colour


def _bands(timeline: Timeline, strip: float) -> Iterator[Mark]:
    start = timeline.window[0]
    for rows in groups_of(timeline):
        if colour := timeline.rows[rows.start].colour:
            yield Box(start - 1.5 * strip, start - 0.6 * strip, rows.start + 0.1, rows.stop - 0.1, colour)


def _guides(timeline: Timeline, names: Sequence[tuple[float, str]]) -> Iterator[Mark]:
    """Where only some layers are named, a line leads from each name to its bars."""
    if len(names) < len(timeline.rows) and any(row.layer for row in timeline.rows):
        yield from (Line([(end, middle) for end in timeline.window], GRID) for middle, _ in names)


def _boxes(
    timeline: Timeline, bars: NDArray[np.void], lengths: NDArray[np.float64], pixel: float
) -> Iterator[Mark]:
    fills = [_fill(style) for style in timeline.styles]
    for bar, length in zip(bars, lengths.tolist(), strict=True):
        start, end, row, style, label, *_ = bar.item()
        shape = timeline.styles[style].shape
        top, bottom = {"thin": (0.86, 0.96), "wait": (0.3, 0.7), "flag": (0.04, 0.96)}.get(
            shape, (0.14, 0.86)
        )
        tip = f"{timeline.sentence(bar)}\n{timeline.rows[row].label} · {timeline.time(length)}"
        if shape == "flag":
            start, end = start - pixel, start + pixel
        elif end - start > 12 * pixel:
            end -= pixel
        written = timeline.texts[label] if label >= 0 and shape == "solid" else ""
        yield Box(start, end, row + top, row + bottom, fills[style], written, tip)


def _shades(timeline: Timeline, bars: NDArray[np.void], columns: int) -> Iterator[Mark]:
    """Each pixel in the style that fills most of it, as strong as all of them together."""
    start, end = timeline.window
    pixel = (end - start) / columns
    solid = np.array([style.shape == "solid" for style in timeline.styles])
    bars = bars[solid[bars["style"]]]
    left, right = (bars["start"] - start) / pixel, (bars["end"] - start) / pixel
    column = left.astype(np.int64)
    spill = np.maximum(right - column - 1, 0)
    cell = bars["row"] * np.int64(columns + 2) + column
    cells, inverse = np.unique(np.concatenate([cell, cell + 1]), return_inverse=True)
    cover = np.zeros((len(cells), len(solid)))
    np.add.at(cover, (inverse, np.tile(bars["style"], 2)), np.concatenate([right - left - spill, spill]))
    shade = np.rint(cover.sum(axis=1).clip(max=1) * _SHADES).astype(np.int64)
    runs = zip(
        (cells - np.arange(len(cells))).tolist(), cover.argmax(axis=1).tolist(), shade.tolist(), strict=True
    )
    at = 0
    for (offset, style, strength), run in groupby(runs):
        (row, first), count = divmod(offset + at, columns + 2), len(list(run))
        at += count
        if strength:
            colour = tint(timeline.styles[style].colour, strength / _SHADES)
            yield Box(start + first * pixel, start + (first + count) * pixel, row + 0.14, row + 0.86, colour)


def _lines(timeline: Timeline, emphasis: Colour) -> Iterator[Mark]:
    low, high = timeline.window
    arrows, rows = timeline.arrows, timeline.bars["row"]
    arrows = arrows[(arrows["start"] >= low) & (arrows["end"] <= high)]
    if len(arrows) > MOST_ARROWS:
        arrows = arrows[arrows["marked"] > 0]
    for start, end, source, target, text, marked in arrows.tolist():
        if marked and text < 0 and not timeline.alarm:
            if len(arrows) <= _MOST_LINKS:
                yield Line([(start, rows[source] + 0.88), (end, rows[target] + 0.88)], emphasis)
        else:
            yield Line(
                [(start, rows[source] + 0.5), (end, rows[target] + 0.5)],
                emphasis if marked else MUTED,
                arrow=True,
            )


def _underlines(bars: NDArray[np.void], pixel: float, emphasis: Colour, width: float) -> Iterator[Mark]:
    """A line under the marked bars of a row, unbroken by gaps that are too small to see."""
    runs: list[list[float]] = []
    for row, start, end in sorted(bars[bars["marked"] > 0][["row", "start", "end"]].tolist()):
        if runs and runs[-1][0] == row and start - runs[-1][2] < pixel / 2:
            runs[-1][2] = max(runs[-1][2], end)
        else:
            runs.append([row, start, end])
    for row, start, end in runs:
        if end - start > pixel / 5:
            yield Line([(start, row + 0.88), (end, row + 0.88)], emphasis, width)


def _brackets(timeline: Timeline, layout: RowLayout, level: float, room: float) -> Iterator[Mark]:
    low, high = timeline.window
    for at, (start, end, text, rows) in enumerate(timeline.brackets):
        if not rows and low <= start <= end <= high:
            for edge in {start, end}:
                yield Line([(edge, level), (edge, layout.bottom)], MUTED, dashed=True)
            yield Line([(start, level), (end, level)], MUTED)
            side: Literal["start", "end"] = "start" if 0 < at == len(timeline.brackets) - 1 else "end"
            half = min(text_width(text, 11) / max(room, 1) / 2, 0.5) * (high - low)
            middle = start if start == end else min(max((start + end) / 2, low + half), high - half)
            yield Label(
                middle, level, text, size=11, anchor=side if start == end else "middle", shift=(0, -8)
            )


def _sides(timeline: Timeline, layout: RowLayout, room: float) -> Iterator[Mark]:
    """A heading over each side of a comparison, the end of its period, and any time that its trace lacks."""
    low, high = timeline.window
    for start, end, text, rows in timeline.brackets:
        if not rows:
            continue
        top, bottom = layout.at(rows[0]), layout.at(rows[1] + 0.999)
        if start == end:
            name, _, period = text.rpartition(": ")
            letters = max(int(room / LETTER) - len(period) - 9, 8)
            # A design's name is the user's own, so no word of it is changed.
            name = name if len(name) <= letters else f"{name[: letters // 2]}…{name[1 - letters // 2 :]}"
            yield Label(low, top, f"{name}: period {period}", INK, 11, "start", True, (0, -8), True)
            if low <= end <= high:
                yield Line([(end, top), (end, bottom)], INK, dashed=True)
        elif (left := max(start, low)) < high:
            yield Box(left, high, top, bottom, PANEL, outline=PANEL)
            if (high - left) / (high - low) * room > text_width(text, 11):
                yield Label((left + high) / 2, (top + bottom) / 2, text, MUTED, 11)
