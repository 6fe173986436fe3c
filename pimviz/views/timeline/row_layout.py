"""How high each row of a timeline's chart is, and which rows are named."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from pimviz.views.render.framing import Framing
from pimviz.views.render.text import fitted_names, text_width
from pimviz.views.timeline.bars import Bracket, Row, Timeline

_TEXT, HEADING = 12, 18  # the heights of a name, and of the line over a half of a comparison
_LEADING_SHARE, _MOST_LEADING = 0.08, 5


@dataclass(frozen=True)
class RowLayout:
    """In usual rows, which are `pitch` pixels high."""

    pitch: float
    tops: Sequence[float]
    heights: Sequence[float]

    @property
    def bottom(self) -> float:
        return self.tops[-1] + self.heights[-1]

    def at(self, level: float) -> float:
        """Where a level lies that is counted in rows."""
        row = min(max(int(level), 0), len(self.tops) - 1)
        return self.tops[row] + (level - row) * self.heights[row]


def halves_of(timeline: Timeline) -> list[tuple[range, Bracket]]:
    """The rows of each side of a comparison, with the bracket that names it and its period."""
    return [
        (range(each.rows[0], each.rows[1] + 1), each)
        for each in timeline.brackets
        if each.rows and each.start == each.end
    ]


def groups_of(timeline: Timeline) -> Iterator[range]:
    for _, members in groupby(range(len(timeline.rows)), lambda row: timeline.rows[row].group or row):
        rows = list(members)
        yield range(rows[0], rows[-1] + 1)


def _critical_ns(timeline: Timeline) -> list[float]:
    """Each row's marked time. Only whole periods count, or a sample's first layers would lead."""
    low, high = timeline.extent or timeline.window
    ends = np.full(len(timeline.rows), high, float)
    for start, end, _, rows in timeline.brackets[: len(halves_of(timeline)) or 1]:
        if 0 < (period := end if rows else end - start) <= high - low:
            ends[slice(rows[0], rows[1] + 1) if rows else slice(None)] -= (high - low) % period
    bars = timeline.bars[timeline.bars["marked"] > 0]
    lengths = np.minimum(bars["end"], ends[bars["row"]]) - bars["start"].clip(low)
    return list(np.bincount(bars["row"], lengths.clip(0), len(ends)))


def _leading(rows: Sequence[Row], ranks: Sequence[float], part: range) -> list[int]:
    """The rows that must be named: the layers with most of the critical cycle, and the shared memory."""
    layers = sorted((at for at in part if rows[at].layer and ranks[at]), key=lambda at: -ranks[at])
    least = _LEADING_SHARE * sum(ranks[at] for at in layers)
    memory = [at for at in part[-1:] if rows[at].core is None and not (rows[at].layer or rows[at].group)]
    return [*memory, *layers[:1], *(at for at in layers[1:_MOST_LEADING] if ranks[at] >= least)]


def row_layout(timeline: Timeline, framing: Framing) -> RowLayout:
    """Rows that must be named are high enough for it, however low the others are."""
    count, halves = max(len(timeline.rows), 1), [rows for rows, _ in halves_of(timeline)]
    ranks = _critical_ns(timeline)
    leading = [_leading(timeline.rows, ranks, part) for part in halves or [range(len(timeline.rows))]]
    if framing.height:
        room = max(framing.height - 44 - HEADING * len(halves[1:]), 10)
        tall = {at for own in leading for at in own[: int(0.6 * room / _TEXT / len(leading))]}
        pitch = min(room / count, (room - _TEXT * len(tall)) / max(count - len(tall), 1))
        pitch = room / count if room / count >= _TEXT else pitch
    else:
        tall = {at for own in leading for at in own}
        printed = min(18, 0.9 * framing.width / count, 420 / count)
        pitch = printed if framing.width_mm else min(30, max(3, 620 / count))
    heights = [max(_TEXT / pitch, 1) if at in tall else 1 for at in range(count)]
    headed, tops, level = {rows.start for rows in halves} - {0}, [], 0.0
    for at, height in enumerate(heights):
        tops.append(level + (at in headed) * HEADING / pitch)
        level = tops[-1] + height
    return RowLayout(pitch, tops, heights)


def _without_sides(timeline: Timeline) -> list[Row]:
    """A heading names each side of a comparison, so its rows need not."""
    rows = list(timeline.rows)
    for own, bracket in halves_of(timeline):
        side = bracket.text.rpartition(": ")[0]
        for at in own:
            label, group = (text.removeprefix(f"{side} · ") for text in rows[at][:2])
            rows[at] = rows[at]._replace(label=label, group="" if group == side else group)
    return rows


def row_names(timeline: Timeline, layout: RowLayout, width: int) -> list[tuple[float, str]]:
    """Every row's name if there is room; else those of the layers that rank highest, or of the groups."""
    rows, ranks = _without_sides(timeline), _critical_ns(timeline)
    if any(row.layer for row in rows):
        order = sorted(range(len(rows)), key=lambda at: (layout.heights[at] == 1, -ranks[at]))
        wishes = [(layout.at(at + 0.5), rows[at].label) for at in order]
    elif layout.pitch >= _TEXT:
        wishes = [
            (layout.at(at + 0.5), " · ".join(filter(None, (row.group * (width >= 600), row.label))))
            for at, row in enumerate(rows)
        ]
    else:
        # The shared memory first, then the groups with most of the critical cycle.
        groups = sorted(
            groups_of(timeline),
            key=lambda own: (layout.heights[own.start] == 1, -sum(ranks[own.start : own.stop])),
        )
        wishes = [
            (
                (layout.at(own.start) + layout.at(own[-1] + 0.999)) / 2,
                rows[own.start].group or rows[own.start].label,
            )
            for own in groups
        ]
    names: dict[float, str] = {}
    for middle, name in wishes:
        apart = [(abs(middle - other) * layout.pitch, written) for other, written in names.items()]
        # A layer that a cut divides has two rows, and among low rows one name does for both.
        twice = 3 * _TEXT * (layout.pitch < _TEXT)
        if all(pixels >= max(_TEXT - 0.5, twice * (written == name)) for pixels, written in apart):
            names[middle] = name
    # An odd long name is cut sooner than narrow the plot, unless it is among the first wishes.
    widths = [text_width(name) for name in names.values()]
    room = max(0.3 * width, *widths[:_MOST_LEADING], *sorted(widths)[: -(len(widths) // 10) or None], 0)
    return sorted(zip(names, fitted_names([*names.values()], min(room, 0.4 * width)), strict=True))
