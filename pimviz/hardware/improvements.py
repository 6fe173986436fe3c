"""A chip with one figure made twice as good."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from pimviz.hardware.figures import FIGURES, figures_of, with_figures
from pimviz.model.errors import InputError
from pimviz.model.target import Target

# These change which mappings fit, or which are worth having.
_STRUCTURAL = {
    "weight_capacity",
    "local.bytes",
    *(f"crossbar.{key}" for key in ("rows", "cols", "cell_bits", "at_once")),
}
# More of the first than there are of the second would have nothing to do.
_LIMITS = {
    "crossbar.cell_bits": "crossbar.weight_bits",
    "crossbar.converters.dac_bits": "crossbar.activation_bits",
    "crossbar.converters.dac_count": "crossbar.rows",
    "crossbar.converters.adc_count": "crossbar.cols",
}
# A larger crossbar takes longer to multiply, unless it has more of these too.
_SERVED_BY = {"crossbar.rows": "DACs", "crossbar.cols": "ADCs"}


class Improvement(NamedTuple):
    figure: str  # its dotted name
    label: str
    values: str  # before and after, in words
    target: Target
    maps_again: bool


def _halved(value: Any) -> Any:
    """A whole number stays whole and above 0, so 1 stays as it is."""
    if isinstance(value, tuple):
        return tuple(map(_halved, value))
    return value / 2 if isinstance(value, float) else max(value // 2, min(value, 1))


def improvements(target: Target) -> Iterator[Improvement]:
    """One for each figure that is known and can be better, except the cores, the registers and the areas."""
    figures = figures_of(target)
    for name, old in figures.items():
        words = FIGURES[name]
        if not (old and words.better) or name in ("cores", "registers") or name.startswith("area_mm2"):
            continue
        limit = figures.get(_LIMITS.get(name, ""))
        new = _halved(old) if words.better == "lower" else min(2 * old, limit or 2 * old)
        if new == old or (words.better == "higher" and new < old):
            continue
        label = (
            f"Static power of {words.label[0].lower()}{words.label[1:]}" if "static" in name else words.label
        )
        values = "halved" if isinstance(old, tuple) else f"{old:,.12g} → {new:,.12g}"
        renamed = target.name and f"{target.name} ({name} {values.split()[-1]})"
        if name in _SERVED_BY and target.crossbar and target.crossbar.converters:
            values += f", with no more {_SERVED_BY[name]}"
        # A figure may be at its limit already.
        with suppress(InputError):
            better = with_figures(target, {name: new, "name": renamed})
            yield Improvement(name, label, values, better, name in _STRUCTURAL)
