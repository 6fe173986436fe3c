"""A table made to fit a paper's column or page, and what it had to give up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from pimviz.model.labels import container_of, initialled
from pimviz.model.units import counted, listed
from pimviz.views.render.tabular.cells import Column, Printed, mark_of, marked, notes_of, printed_columns
from pimviz.views.render.tabular.type_widths import POINTS_A_MM, points

GAP = 6.0  # the least between two columns, in points
_MOST_ROWS, _KEPT_ROWS = 30, 20
# A text wraps sooner than take more than this share of the width, and never in less than so many points.
_TEXT_SHARE, _LEAST_TEXT = 0.58, 50
_TURNS = 4  # of a column that adds up, for each of another, so that little of a sum is left to the rest
_SLACK = 2  # points, since some papers' columns are a little under 85 mm


class Source(Protocol):
    """What is read of a `Table`."""

    @property
    def columns(self) -> Sequence[Column]: ...
    @property
    def rows(self) -> Sequence[Sequence[Any]]: ...
    @property
    def note(self) -> str: ...
    @property
    def noun(self) -> str: ...
    @property
    def turns(self) -> bool: ...
    @property
    def own_columns(self) -> bool: ...
    @property
    def own_rows(self) -> bool: ...


@dataclass(frozen=True)
class Fitted:
    """`parts` are set one under another. `room` is the width of the whole, in points."""

    parts: Sequence[Sequence[Printed]]
    room: float
    notes: str = ""
    columns_left_out: Sequence[str] = ()
    rows_left_out: int = 0
    digested: int = 0  # rows, which these stand for

    @property
    def omissions(self) -> str:
        columns, rows = self.columns_left_out, self.rows_left_out
        words = [listed(columns, len(columns)), counted(rows, "row") * bool(rows)]
        summed = f"Its {counted(self.digested, 'row')} are summed into fewer. " * bool(self.digested)
        return (summed + f"Left out for lack of room: {'; '.join(filter(None, words))}." * any(words)).strip()


def heading_lines(each: Printed) -> tuple[str, str]:
    """A heading on two lines, the second of which is its unit unless that would widen the column."""
    words, cells = each.texts[0].split(" "), max(map(points, each.texts[1:]), default=0)
    splits = [(" ".join(words[:at]), " ".join(words[at:])) for at in range(len(words), 0, -1)]
    if words[1:] and words[-1].startswith("("):
        del splits[0]
    return min(splits, key=lambda lines: max(cells, *map(points, lines)))


def span(widths: Iterable[float]) -> float:
    """Of columns side by side."""
    return sum(width + GAP for width in widths) - GAP


def _least_width(each: Printed) -> float:
    return max(map(points, [*heading_lines(each), *each.texts[1:]]))


def _numbers_width(each: Printed) -> float:
    return max(map(points, each.texts[1:]), default=0) if each.numeric else 0


def _needs(each: Printed, longest_text: float) -> float:
    """A column's width, if no text but a number may be longer than this."""
    return max(min(_least_width(each), longest_text), _numbers_width(each))


def widths_of(part: Sequence[Printed], room: float) -> list[float]:
    """Each column's width. The longest texts wrap if there is no room for them."""
    sizes = [(_least_width(each), _numbers_width(each)) for each in part]
    for longest in range(max(int(room), _LEAST_TEXT), _LEAST_TEXT - 1, -1):
        widths = [max(min(whole, longest), numbers) for whole, numbers in sizes]
        if span(widths) <= room:
            break
    return widths


def most_important(shown: Sequence[Printed], widths: Sequence[float], room: float) -> list[int]:
    """The columns that cannot be spared, and of the others each that still fits, the least spare first."""
    kept: list[int] = []
    for at in sorted(range(len(shown)), key=lambda at: shown[at].column.spare):
        if not shown[at].column.spare or sum(widths[each] for each in (*kept, at)) <= room:
            kept.append(at)
    return sorted(kept)


def main_rows(table: Source, count: int) -> tuple[list[int], str]:
    """The rows to keep, and how they were chosen. The columns that rank take turns to choose."""
    rows, ranking = table.rows, [at for at, column in enumerate(table.columns) if column.ranks]
    places = dict.fromkeys(range(len(rows)), _TURNS * len(rows))
    ranking = [by for by in ranking if any(row[by] for row in rows)]
    for by in ranking:
        sizes = {at: abs(row[by]) for at, row in enumerate(rows) if row[by]}
        for place, at in enumerate(sorted(sizes, key=lambda at: -sizes[at])):
            places[at] = min(places[at], place if table.columns[by].adds else _TURNS * place)
    kept, whole = sorted(sorted(places, key=places.__getitem__)[:count]), counted(len(rows), table.noun)
    if not ranking:
        return kept, f"Shown: the first {len(kept)} of {whole}."
    names = " or ".join(table.columns[by].heading for by in ranking)
    return kept, f"Shown: the {len(kept)} of {whole} that rank highest in {names}."


def _summed(values: Sequence[Any]) -> float | None:
    known = [value for value in values if value is not None]
    return marked(sum(known), max(map(mark_of, known))) if known else None


def _shortened(table: Source) -> tuple[list[Printed], str, int]:
    """The columns of the rows that matter, with one that sums the rest; a note; and how many those are."""
    if table.own_rows or len(table.rows) <= _MOST_ROWS:
        return printed_columns(table.columns, table.rows), "", 0
    kept, note = main_rows(table, _KEPT_ROWS)
    rows, rest = [table.rows[at] for at in kept], [row for at, row in enumerate(table.rows) if at not in kept]
    sums = [_summed([row[at] for row in rest]) if own.adds else None for at, own in enumerate(table.columns)]
    shown = printed_columns(table.columns, [*rows, sums])
    blank = [each for each in shown if not each.column.adds]
    for each in shown:
        if len(blank) in (0, len(shown)):
            each.texts.pop()
        elif not each.column.adds:
            each.texts[-1] = f"{len(rest):,} others" * (each is blank[0])
    return shown, note, len(rest)


def _initialled(each: Printed, room: float) -> Printed:
    """Names that would wrap have their containers as initials, which a note explains."""
    heading, *names = each.texts
    if not each.column.layers or _least_width(each) <= _TEXT_SHARE * room:
        return each
    meanings = {container_of(initialled(name)): container_of(name) for name in names}
    # A long name that stays long gains nothing, and an initial must stand for one thing.
    if initialled(longest := max(names, key=points)) == longest or len(meanings) < len(
        {*map(container_of, names)}
    ):
        return each
    words = [
        f"{short.strip('._')} is {long.strip('._')}." for short, long in meanings.items() if short != long
    ]
    note = " ".join(f"In names, {sentence}" for sentence in words)
    return Printed(each.column._replace(note=note), [heading, *map(initialled, names)])


def _turned(shown: Sequence[Printed]) -> list[Printed]:
    headings, *rows = zip(*(each.texts for each in shown), strict=True)
    return [
        Printed(Column(""), ["", *headings[1:]]),
        *(Printed(Column("", "", "count"), [*row]) for row in rows),
    ]


def _parted(shown: Sequence[Printed], room: float) -> list[list[Printed]]:
    """Columns that do not fit side by side go on underneath, after the first one again."""
    if span(widths_of(shown, room)) <= room:
        return [list(shown)]
    parts = [list(shown[:2])]
    for each in shown[2:]:
        if span(_needs(own, _TEXT_SHARE * room) for own in (*parts[-1], each)) > room:
            parts.append([shown[0]])
        parts[-1].append(each)
    return parts


def fitted(table: Source, width_mm: float) -> Fitted:
    """Headings take two lines; then a few rows become columns, or else columns go; then texts wrap."""
    room = width_mm * POINTS_A_MM - _SLACK
    shown, chosen, rest = _shortened(table)
    whole = Fitted([shown], room, f"{notes_of(shown, table.note)} {chosen}".strip(), (), rest)
    if span(map(_least_width, shown)) <= room:
        return whole
    if table.turns and not shown[0].numeric:
        turned = _turned(shown)
        if span(map(_least_width, turned)) <= room:
            return replace(whole, parts=[turned])
    if table.own_columns:
        return replace(whole, parts=_parted(shown, room))
    shown = [_initialled(each, room) for each in shown]
    places = most_important(shown, [_needs(each, _TEXT_SHARE * room) + GAP for each in shown], room + GAP)
    kept = [shown[at] for at in places]
    dropped = [each.column.heading for at, each in enumerate(shown) if at not in places]
    return Fitted(_parted(kept, room), room, f"{notes_of(kept, table.note)} {chosen}".strip(), dropped, rest)
