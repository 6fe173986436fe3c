"""A steady timeline drawn on past the end of its trace, where it is seen to repeat."""

from dataclasses import replace
from fractions import Fraction
from math import ceil

import numpy as np
from numpy.typing import NDArray

from pimviz.timing.engine.spans import Kind
from pimviz.timing.result import Period
from pimviz.views.timeline.bars import Timeline

_MOST_BARS = 1_000_000


def _between(items: NDArray[np.void], start: float, end: float) -> NDArray[np.void]:
    return items[(items["start"] > start) & (items["start"] <= end)]


def _repeat_ns(timeline: Timeline, period: Fraction) -> float | None:
    """The least number of periods after which all the traced work comes again, as a time."""
    start, end = timeline.extent or timeline.window
    work = timeline.bars[timeline.bars["style"] == Kind.WORK]

    def pattern(low: float, high: float) -> set[tuple[int, int, float]]:
        own = _between(work, low, high)
        return set(zip(own["row"].tolist(), own["task"].tolist(), (own["start"] - low).tolist(), strict=True))

    # What starts just as the trace ends may be missing from it.
    shifts, last = (float(period * times) for times in range(1, int((end - start) / period / 2) + 1)), end - 1
    return next((ns for ns in shifts if pattern(start, last - ns) == pattern(start + ns, last)), None)


def continued(timeline: Timeline, period: Period, until: float) -> Timeline:
    """It stays as it is if its period is an estimate, its trace shows no repeat, or it would be too large."""
    start, end = timeline.extent or timeline.window
    if end >= until or not period.exact or not (ns := _repeat_ns(timeline, period.exact)):
        return timeline
    times, kept = ceil((until - start) / ns), timeline.bars["start"] <= start + ns
    if times * kept.sum() > _MOST_BARS:
        return timeline

    def repeated(items: NDArray[np.void]) -> NDArray[np.void]:
        one = _between(items, start, start + ns)
        copies = np.tile(one, times)
        for edge in ("start", "end"):
            copies[edge] += np.repeat(np.arange(1, times + 1) * ns, len(one))
        return np.concatenate([items, copies])

    bars, arrows = repeated(timeline.bars[kept]), timeline.arrows
    bars["parent"] = -1
    arrows = arrows[kept[arrows["source"]] & kept[arrows["target"]]]
    for side in ("source", "target"):
        arrows[side] = np.cumsum(kept)[arrows[side]] - 1
    return replace(timeline, bars=bars, arrows=repeated(arrows), extent=(start, until))
