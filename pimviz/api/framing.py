"""A figure's size and time range, as users write them."""

from typing import TypeAlias

from pimviz.formats.options import NS_PER_UNIT
from pimviz.model.errors import InputError
from pimviz.views.render.framing import Framing
from pimviz.views.render.lengths import amount, millimetres, width_mm

# Millimetres, or a number with its unit. A width may also be "column" or "page".
Length: TypeAlias = float | str
# A start and an end, in nanoseconds or with their units; or both in one text, as "1ms:2.5ms".
TimeRange: TypeAlias = tuple[float | str, float | str] | str


def framing_of(width: Length | None, height: Length | None, time: TimeRange | None) -> Framing:
    """Raises InputError.

    >>> framing_of("column", "2in", "0:1.5ms")
    Framing(width_mm=85.0, height_mm=50.8, time=(0.0, 1500000.0))
    """
    window = None
    if time is not None:
        ends = time.split(":") if isinstance(time, str) else time
        if not isinstance(ends, list | tuple) or len(ends) != 2:
            raise InputError(f"{time!r:.40} is no range of time. Give its start and end, as in 0:2ms.")
        start, end = (amount(moment, NS_PER_UNIT, "time", "1.5ms") for moment in ends)
        if start >= end:
            raise InputError(f"the range of time {time!r} should end after it starts.")
        window = start, end
    if width is None and height is None:
        return Framing(time=window)
    return Framing(
        width_mm("column" if width is None else width),
        None if height is None else millimetres(height, "height", "60mm or 2.5in"),
        window,
    )
