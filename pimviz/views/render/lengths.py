"""Lengths on paper, as users write them."""

import re
from collections.abc import Mapping

from pimviz.model.errors import InputError

# The usual widths of a column and of a page in a two-column paper.
_WIDTHS_MM = {"column": 85.0, "page": 178.0}
_MM_PER_UNIT = {"mm": 1, "cm": 10, "in": 25.4, "pt": 25.4 / 72}
_LEAST_MM, _MOST_MM = 30, 1_000


def amount(value: object, units: Mapping[str, float], what: str, example: str) -> float:
    text = str(value).strip().casefold().replace("μ", "u")
    found = re.fullmatch(r"(\d{1,16}\.?\d*(?:e[+-]?\d\d?)?|\.\d+) *([a-z]*)", text)
    # A bare number in a text could be in any unit, unless it is 0.
    if not found or not (
        found[2] in units or (not found[2] and not (isinstance(value, str) and float(found[1])))
    ):
        raise InputError(f"{value!r:.40} is no {what}. Give a number and its unit, as in {example}.")
    return float(found[1]) * units.get(found[2], 1)


def millimetres(value: float | str, what: str, example: str) -> float:
    length = amount(value, _MM_PER_UNIT, what, example)
    if not _LEAST_MM <= length <= _MOST_MM:
        raise InputError(f"a {what} of {length:g} mm cannot be drawn. Give {_LEAST_MM} to {_MOST_MM:,} mm.")
    return round(length, 2)


def width_mm(width: float | str) -> float:
    """Of "column", "page" or a length. Raises InputError."""
    named = _WIDTHS_MM.get(str(width).strip().casefold())
    return named or millimetres(width, "width", "85mm or 3.3in, or else column or page")
