"""A table's columns, and their cells as people read them."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from math import floor, log10
from typing import Any, Literal, NamedTuple

_UNITS = {
    "ns": ("ns", "µs", "ms", "s"),
    "pj": ("pJ", "nJ", "µJ", "mJ", "J"),
    "bytes": ("B", "kB", "MB", "GB"),
}


class Column(NamedTuple):
    """`key` names it in a DataFrame, CSV and JSON. A column with no `heading` is only in those.

    Short of width, the columns that are most `spare` go first, and those at 0 never. Short of height, the
    rows stay that are largest in a column that `ranks`, and a row for the rest sums each column that `adds`.
    """

    key: str
    heading: str = ""
    kind: Literal["text", "count", "share", "change", "ratio", "ns", "pj", "bytes"] = "text"
    spare: int = 0
    note: str = ""
    ranks: bool = False
    adds: bool = False
    layers: bool = False  # it holds their names, whose containers may become initials
    compared: bool = False  # all such columns of a table have one unit


class _Marked(float):
    mark = ""


def marked(value: float | None, mark: str) -> float | None:
    """A number like any other, which is printed after its mark: ≥ or ≤ for a bound, ≈ for an estimate."""
    if value is None or not mark:
        return value
    number = _Marked(value)
    number.mark = mark
    return number


def mark_of(value: object) -> str:
    return value.mark if isinstance(value, _Marked) else ""


class Printed(NamedTuple):
    """A column's heading, with its unit, and then its cells."""

    column: Column
    texts: list[str]

    @property
    def numeric(self) -> bool:
        return self.column.kind != "text"


def _style(column: Column, sizes: Sequence[float]) -> tuple[str, float, int]:
    """One unit for all the sizes, what to divide them by, and their decimals."""
    most, least = (floor(log10(pick(sizes, default=1))) for pick in (max, min))
    if column.kind == "ratio":
        return "", 1, max(2, 2 - most, min(1 - least, 3 - most))
    if column.kind not in _UNITS:
        return ("", 1, 0) if column.kind == "count" else ("", 0.01, 1)
    # Four figures of the largest, or five for the smallest's sake, and whole numbers where that is enough.
    units = _UNITS[column.kind]
    level = 0 if most < 4 else min(most // 3, len(units) - 1)
    whole = not level and all(size == int(size) for size in sizes)
    return units[level], 1000.0**level, 0 if whole else max(3 - most + 3 * level + (most - least > 2), 0)


def _printed(column: Column, values: Sequence[Any], others: Sequence[Any]) -> Printed:
    if column.kind == "text":
        return Printed(column, [column.heading, *("–" if value is None else str(value) for value in values)])
    unit, scale, decimals = _style(column, [abs(value) for value in (*values, *others) if value])
    suffix, step = "%" * (column.kind in ("share", "change")), 10.0**-decimals

    def cell(value: float) -> str:
        number, mark = round(value / scale, decimals), mark_of(value)
        if not number and value > 0 and column.kind != "change" and mark in ("", "≤"):
            return f"< {step:.{decimals}f}{suffix}"
        if not number and value > 0 and mark == "≥":
            return "> 0"
        sign = "+" * (column.kind == "change" and number > 0)
        return f"{mark} {sign}{number:z,.{decimals}f}{suffix}".strip().replace("-", "−")

    heading = f"{column.heading} ({unit})" if unit else column.heading
    return Printed(column, [heading, *("–" if value is None else cell(value) for value in values)])


def printed_columns(columns: Sequence[Column], rows: Sequence[Sequence[Any]]) -> list[Printed]:
    """Those that have a heading and are not empty."""
    compared = [row[at] for at, column in enumerate(columns) if column.compared for row in rows]
    return [
        _printed(column, values, compared if column.compared else ())
        for at, column in enumerate(columns)
        for values in [[row[at] for row in rows]]
        if column.heading and (not values or any(value is not None for value in values))
    ]


def notes_of(shown: Sequence[Printed], note: str) -> str:
    """What these columns and their marks mean, each sentence once."""
    sentences = [part for each in shown for part in re.split(r"(?<=\.) ", each.column.note)]
    estimates = any(each.numeric and text.startswith("≈") for each in shown for text in each.texts[1:])
    return " ".join(filter(None, [*dict.fromkeys(sentences), "≈ marks an estimate." * estimates, note]))


def aligned(shown: Sequence[Printed]) -> Iterator[str]:
    """The lines of a table in plain text."""
    padded = [
        [text.rjust(width) if each.numeric else text.ljust(width) for text in each.texts]
        for each in shown
        for width in [max(map(len, each.texts))]
    ]
    return ("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def html_table(shown: Sequence[Printed]) -> str:
    cells = (
        [
            f'<{tag} style="text-align:{"right" if each.numeric else "left"}">{escape(text)}</{tag}>'
            for at, text in enumerate(each.texts)
            for tag in ["td" if at else "th"]
        ]
        for each in shown
    )
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
    # The class keeps a notebook from reading dollars in names as TeX.
    return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>'
