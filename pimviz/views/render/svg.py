"""A chart as an SVG file, with no browser."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from math import atan2, cos, sin

from pimviz.model.labels import abbreviated
from pimviz.views.render.chart import Area, Box, Chart, Dot, Key, Label, Line, Mark, Point
from pimviz.views.render.framing import PIXELS_A_MM
from pimviz.views.render.palette import GRID, INK, MUTED, PAPER, Colour, Theme, text_on
from pimviz.views.render.text import LETTER, text_width
from pimviz.views.render.ticks import ticks_of

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Past this many marks, those that look alike share one path and have no tips, to keep the file small.
_MOST_APART = 600


def to_svg(chart: Chart, theme: Theme = "light") -> str:
    """One self-contained picture. Every name stays text."""
    return _Page(chart, theme).render()


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))


def _tag(name: str, inside: str = "", **attributes: object) -> str:
    written = "".join(
        f' {key.replace("_", "-")}="{round(value, 2) if isinstance(value, float) else value}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}>{inside}</{name}>" if inside else f"<{name}{written}/>"


def _tip(text: str) -> str:
    return text and _tag("title", _text(text))


def _path(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _moves(lines: Iterable[Sequence[Point]]) -> str:
    """Polylines as a path's data, in steps of tenths of a pixel."""
    steps, x, y = [], 0, 0
    for line in lines:
        for at, point in enumerate(line):
            across, down = round(point[0] * 10) - x, round(point[1] * 10) - y
            x, y = x + across, y + down
            steps.append(
                f"h{across / 10:g}"
                if at and not down
                else f"{'l' if at else 'm'}{across / 10:g} {down / 10:g}"
            )
    return "".join(steps)


def _barbs(line: Line, points: Sequence[Point]) -> list[Point]:
    """The corners of an arrow's head, ending at its tip."""
    (x0, y0), (x, y) = points[-2:]
    angle, size = atan2(y - y0, x - x0), 5 + line.width
    return [*((x - size * cos(angle + turn), y - size * sin(angle + turn)) for turn in (-0.45, 0.45)), (x, y)]


class _Page:
    """The title, note and legend from the top down, then the frame that holds the marks."""

    def __init__(self, chart: Chart, theme: Theme) -> None:
        self.chart, self.theme = chart, theme
        self.pad = 2 if chart.printed_mm else 16
        self.top = -6.0 if chart.printed_mm else 24.0
        self.heading = list(self._heading())
        x, y, fixed_mm = chart.x, chart.y, chart.printed_mm and chart.printed_mm[1]
        self.height = round(fixed_mm * PIXELS_A_MM if fixed_mm else self.top + chart.height)
        self.y_ticks = ticks_of(y, (self.height - self.top) / 60)
        widest = max((text_width(text) for _, text in self.y_ticks), default=0)
        self.left = self.pad + widest + (6 if widest else 0) + (16 if y.title else 0)
        self.right = chart.width - self.pad - (0 if x.hidden else 14)
        self.ticks_height = 0 if x.hidden else 19
        self.bottom = max(self.height - self.pad - self.ticks_height - 15 * bool(x.title), self.top + 1)
        self.x_scale = (self.right - self.left) / ((x.high - x.low) or 1)
        self.y_scale = (self.top - self.bottom) / ((y.high - y.low) or 1)
        if chart.aspect:
            ratio = abs(self.x_scale / self.y_scale) / chart.aspect
            self.x_scale, self.y_scale = self.x_scale / max(ratio, 1), self.y_scale * min(ratio, 1)

    def at(self, x: float, y: float) -> Point:
        across, up = self.chart.x, self.chart.y
        return (
            (self.left + self.right) / 2 + (x - (across.low + across.high) / 2) * self.x_scale,
            (self.top + self.bottom) / 2 + (y - (up.low + up.high) / 2) * self.y_scale,
        )

    def render(self) -> str:
        width, height, marks, printed = self.chart.width, self.height, self.chart.marks, self.chart.printed_mm
        size = (
            (f"{printed[0]:g}mm", f"{printed[1] or height / PIXELS_A_MM:.4g}mm")
            if printed
            else (width, height)
        )
        parts = [
            _tip(self.chart.title),
            _tag("rect", width=width, height=height, fill=PAPER.on(self.theme)),
            *self.heading,
            *self._axes(),
            *(self._merged(marks) if len(marks) > _MOST_APART else map(self._mark, marks)),
        ]
        return _tag(
            "svg",
            "\n".join(parts),
            xmlns="http://www.w3.org/2000/svg",
            viewBox=f"0 0 {width} {height:g}",
            width=size[0],
            height=size[1],
            role="img",
            font_family="Helvetica, Arial, sans-serif",
            font_size=12,
        )

    def _write(self, x: float, y: float, text: str, colour: Colour = MUTED, **attributes: object) -> str:
        return _tag("text", _text(text), x=x, y=y + 4, fill=colour.on(self.theme), **attributes)

    def _heading(self) -> Iterator[str]:
        room, printed = self.chart.width - 2 * self.pad, self.chart.printed_mm
        if not printed:
            yield self._write(self.pad, self.top, self.chart.title, INK, font_size=16, font_weight=600)
            self.top += 6
            for line in textwrap.wrap(self.chart.note, int(room / 6)):
                self.top += 16
                yield self._write(self.pad, self.top, line)
        x = float(room)
        for key in self.chart.legend:
            length = 18 + text_width(key.text, 11)
            if x + length > room:
                x, self.top = self.pad, self.top + (14 if printed else 20)
            yield self._swatch(key, x, self.top) + self._write(x + 18, self.top, key.text, font_size=11)
            x += length + (7 if printed else 16)
        self.top += 14 if printed else 18

    def _swatch(self, key: Key, x: float, y: float) -> str:
        if key.shape in ("line", "dash"):
            return self._line(Line([], key.colour, 2, key.shape == "dash"), [(x, y), (x + 15, y)])
        colour = key.colour.on(self.theme)
        fill, corner = "none" if key.shape == "ring" else colour, 2 if key.shape == "box" else 5
        return _tag("rect", x=x + 4, y=y - 5, width=10, height=10, rx=corner, fill=fill, stroke=colour)

    def _axes(self) -> Iterator[str]:
        x, y, grid = self.chart.x, self.chart.y, Line([], GRID)
        spacing = (48 if x.unit == "ns" else 36) if self.chart.printed_mm else 110
        for value, text in ticks_of(x, (self.right - self.left) / spacing):
            across = self.at(value, 0)[0]
            yield self._line(grid, [(across, self.top), (across, self.bottom)])
            across = min(across, self.chart.width - text_width(text) / 2)
            yield self._write(across, self.bottom + 12, text, text_anchor="middle")
        for value, text in self.y_ticks:
            down = self.at(0, value)[1]
            if y.ticks is None:
                yield self._line(grid, [(self.left, down), (self.right, down)])
            yield self._write(self.left - 6, down, text, text_anchor="end")
        middle = min((self.left + self.right) / 2, self.chart.width - self.pad - text_width(x.title) / 2)
        yield self._write(middle, self.bottom + self.ticks_height + 9, x.title, text_anchor="middle")
        yield self._write(
            -(self.top + self.bottom) / 2,
            self.pad + 5,
            y.title,
            text_anchor="middle",
            transform="rotate(-90)",
        )

    def _merged(self, marks: Sequence[Mark]) -> Iterator[str]:
        """A box is a stroke as wide as the box is high, which takes the fewest letters to write."""
        # Boxes of one colour lie at one depth whatever their heights, or a late background would hide things.
        layers: dict[tuple[type, Colour], dict[tuple[float, bool], list[list[Point]]]]
        layers = defaultdict(lambda: defaultdict(list))
        above: list[str] = []
        for mark in marks:
            if isinstance(mark, Box) and not mark.outline:
                (x0, y0), (x1, y1) = self.at(mark.x0, mark.y0), self.at(mark.x1, mark.y1)
                stroke = [(x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2)]
                layers[Box, mark.colour][round(abs(y1 - y0), 1), False].append(stroke)
                above += self._box_text(mark)
            elif isinstance(mark, Line):
                points = [self.at(*point) for point in mark.points]
                layers[Line, mark.colour][mark.width, mark.dashed].append(
                    points + _barbs(mark, points) if mark.arrow else points
                )
            else:
                above.append(self._mark(mark if isinstance(mark, Label) else mark._replace(tip="")))
        for (_, colour), paths in layers.items():
            for (width, dashed), lines in paths.items():
                look = {"stroke_width": width, "stroke_dasharray": "4 3" if dashed else None}
                yield _tag("path", "", d=_moves(lines), fill="none", stroke=colour.on(self.theme), **look)
        yield from above

    def _mark(self, mark: Mark) -> str:
        colour = mark.colour.on(self.theme)
        match mark:
            case Box():
                return self._box(mark)
            case Line():
                return self._line(mark, [self.at(*point) for point in mark.points])
            case Area():
                return _tag(
                    "polygon", _tip(mark.tip), points=_path(self.at(*p) for p in mark.points), fill=colour
                )
            case Dot():
                x, y = self.at(mark.x, mark.y)
                paper = PAPER.on(self.theme)
                fill, edge = (paper, colour) if mark.hollow else (colour, paper)
                return _tag("circle", _tip(mark.tip), cx=x, cy=y, r=mark.radius, fill=fill, stroke=edge)
            case Label():
                x, y = self.at(mark.x, mark.y)
                font: dict[str, object] = {"font_size": mark.size, "font_weight": 600 if mark.bold else None}
                if mark.plate:
                    font |= {"stroke": PAPER.on(self.theme), "stroke_width": 5, "paint_order": "stroke"}
                return self._write(
                    x + mark.shift[0],
                    y + mark.shift[1],
                    mark.text,
                    mark.colour,
                    text_anchor=mark.anchor,
                    **font,
                )

    def _box(self, box: Box) -> str:
        (x0, y0), (x1, y1) = self.at(box.x0, box.y0), self.at(box.x1, box.y1)
        width, height = abs(x1 - x0), abs(y1 - y0)
        shape = _tag(
            "rect",
            _tip(box.tip),
            x=min(x0, x1),
            y=min(y0, y1),
            width=width,
            height=height,
            rx=2 if min(width, height) > 8 else None,
            fill=box.colour.on(self.theme),
            stroke=box.outline and box.outline.on(self.theme),
        )
        return shape + "".join(self._box_text(box))

    def _box_text(self, box: Box) -> Iterator[str]:
        (x0, y0), (x1, y1) = self.at(box.x0, box.y0), self.at(box.x1, box.y1)
        letters = int((abs(x1 - x0) - 2) / LETTER)
        lines = box.text.splitlines()[: int((abs(y1 - y0) + 2) / 13)]
        for number, line in enumerate(lines):
            if len(line) <= letters or letters >= 6:
                down = (y0 + y1) / 2 + 13 * (number - (len(lines) - 1) / 2)
                yield self._write(
                    (x0 + x1) / 2,
                    down,
                    abbreviated(line, letters),
                    text_on(box.colour),
                    text_anchor="middle",
                    font_size=11,
                    pointer_events="none",
                )

    def _line(self, line: Line, points: list[Point]) -> str:
        colour = line.colour.on(self.theme)
        shape = _tag(
            "polyline",
            _tip(line.tip),
            points=_path(points),
            fill="none",
            stroke=colour,
            stroke_width=line.width,
            stroke_linejoin="round",
            stroke_dasharray="4 3" if line.dashed else None,
        )
        if line.arrow:
            shape += _tag("polygon", points=_path(_barbs(line, points)), fill=colour)
        return shape
