"""The front between objectives on one chip: the best for each, and the least periods under caps."""

from collections.abc import Callable
from concurrent.futures import Executor
from threading import Event

import numpy as np

from pimviz.design.convert import OnSteps
from pimviz.design.design import Design
from pimviz.design.sweep.axes import Value
from pimviz.design.sweep.points import Sweep, SweepPoint
from pimviz.design.sweep.running import PointSearch, search_points
from pimviz.hardware.power import gives_energy
from pimviz.pipeline.options import SearchOptions

CAPS = 3
# Latencies that are nearer than this factor leave nothing to trade.
_APART = 1.02


def _caps(ends: list[SweepPoint], count: int) -> tuple[list[int], Design | None]:
    """Caps between the least latency and that of the least period, and the design that meets them all."""
    timed = [
        (point.latency_ns, point.period.ns, point) for point in ends if point.period and point.latency_ns
    ]
    if not timed:
        return [], None
    low, _, prompt = min(timed, key=lambda each: each[:2])
    high = min(timed, key=lambda each: each[1::-1])[0]
    caps = np.geomspace(low, high, count + 2)[1:-1] if high > low * _APART else ()
    return sorted({round(cap) for cap in caps}), prompt.design


def front(
    design: Design,
    options: SearchOptions | None = None,
    caps: int = CAPS,
    *,
    executor: Executor | None = None,
    progress: OnSteps | None = None,
    stop: Event | None = None,
    so_far: Callable[[Sweep], None] | None = None,
) -> Sweep:
    """Energy takes part if the target has figures for it. The keywords are those of `search_points`."""
    settings = options or SearchOptions()
    names = ["period", "latency", *["energy"] * gives_energy(design.target)]

    def search(start: Design, objective: str, cap: int | None) -> PointSearch:
        values: dict[str, Value] = {"objective": objective, "max_latency_ns": cap}
        return PointSearch(values, start, start.target, settings.replace(**values), refine=bool(cap))

    def result(points: list[SweepPoint]) -> Sweep:
        axes: dict[str, tuple[Value, ...]] = {"objective": tuple(names), "max_latency_ns": (None, *limits)}
        return Sweep.of(axes, points, ("period", "latency", "energy"), len(points) < len(names) + len(limits))

    def run(searches: list[PointSearch], before: list[SweepPoint]) -> list[SweepPoint]:
        report = progress and (lambda done, _: progress(len(before) + done, len(names) + caps))
        early = (lambda points: so_far(result(before + points))) if so_far else None
        return before + search_points(searches, executor, report, stop, early)

    limits: list[int] = []
    points = run([search(design, name, None) for name in names], [])
    limits, prompt = _caps(points, caps) if len(points) == len(names) else ([], None)
    return result(run([search(prompt, "period", cap) for cap in limits], points) if prompt else points)
