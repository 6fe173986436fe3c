"""A few names above a chart's marks, each on a leader that crosses no other name. Across is in pixels."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

from pimviz.views.render.chart import Dot, Label, Line, Mark, Point
from pimviz.views.render.palette import INK
from pimviz.views.render.text import text_width

_GAP = 3


class Callout(NamedTuple):
    """Its leader goes to one of its points."""

    text: str
    points: Sequence[Point]


class _Place(NamedTuple):
    point: Point
    left: float
    right: float


def _places(callout: Callout, width: float) -> list[_Place]:
    length = text_width(callout.text, 11) + _GAP
    ends = dict.fromkeys([callout.points[0], callout.points[-1]])
    sides = [_Place(end, left, left + length) for end in ends for left in (end[0], end[0] - length)]
    return [place for place in sides if place.left >= 0 and place.right <= width]


def _clear(places: Sequence[_Place]) -> bool:
    """From the top down, so each leader passes the lines of all the later names."""
    return not any(
        lower.left - 1 < upper.point[0] < lower.right + 1
        for at, upper in enumerate(places)
        for lower in places[at + 1 :]
    )


def callout_marks(callouts: Sequence[Callout], lines: Sequence[float], width: float) -> Iterator[Mark]:
    """As many of the first as can be placed, one on each of `lines`, which run from the top down."""
    layouts = (
        zip(order, places, lines, strict=False)
        for count in range(min(len(callouts), len(lines)), 0, -1)
        for order in permutations(callouts[:count])
        for places in product(*(_places(callout, width) for callout in order))
        if _clear(places)
    )
    for callout, ((x, y), left, _), line in next(layouts, ()):
        yield Line([(x, y), (x, line)], INK, 0.7)
        yield Dot(x, y, INK, 2.5, hollow=True)
        if left == x:
            yield Label(x, line, callout.text, size=11, anchor="start", shift=(_GAP, 0))
        else:
            yield Label(x, line, callout.text, size=11, anchor="end", shift=(-_GAP, 0))
