"""The points of a sweep, and their Pareto front."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal, Self

from pimviz.design.design import Design
from pimviz.design.search.design_search import DesignResult
from pimviz.design.sweep.axes import Value
from pimviz.hardware.power import Breakdown
from pimviz.model.display import Displayed
from pimviz.model.limits import FORMAT_VERSION
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.model.units import format_ns, format_pj
from pimviz.network.decoding import tokens_a_second
from pimviz.timing.result import Period

Merit = Literal["period", "latency", "energy", "area", "cores"]
MERITS: tuple[Merit, ...] = ("period", "latency", "energy", "area", "cores")
_WORDS: dict[Merit, Callable[[float], str]] = {
    "period": format_ns,
    "latency": format_ns,
    "energy": format_pj,
    "area": "{:,.4g} mm²".format,
    "cores": "{:,}".format,
}


@dataclass(frozen=True)
class SweepPoint:
    """One combination of values, with its target. A misfit has its reason, and none of the results."""

    values: dict[str, Value]
    target: Target = field(repr=False)
    design: Design | None = field(default=None, repr=False)
    period: Period | None = None
    latency_ns: int | None = None  # of one sample through an empty chip
    cores: int = 0  # that have tasks
    lower_bound_ns: float = 0  # for the point's own mappings
    energy_pj: float | None = None  # a sample; like the area, None if the target does not say
    area_mm2: float | None = None
    misfit: str | None = None
    at_least: tuple[Merit, ...] = ()  # figures that leave out parts of which the target says nothing

    @classmethod
    def of(cls, values: dict[str, Value], result: DesignResult) -> Self:
        best = result.evaluation
        sums: dict[Merit, Breakdown] = {"energy": best.power.total_pj, "area": best.power.area_mm2}
        return cls(
            values,
            best.target,
            result.design,
            best.timing.period,
            best.latency_ns,
            len(set(best.schedule.core_of.values())),
            result.lower_bound_ns,
            best.power.energy_pj,
            best.power.area_mm2.total,
            at_least=tuple(name for name, parts in sums.items() if parts.unknown and parts.by_part),
        )

    @property
    def schedule(self) -> Schedule | None:
        return self.design.schedule if self.design else None

    @property
    def tokens_a_second(self) -> float | None:
        return tokens_a_second(self.design.network, self.period.ns) if self.design and self.period else None

    def merit(self, name: Merit) -> float | None:
        """The figure, of which less is better, or None if it is unknown."""
        if self.period is None:
            return None
        figures = self.period.ns, self.latency_ns, self.energy_pj, self.area_mm2, self.cores
        return figures[MERITS.index(name)]

    def mark(self, name: Merit) -> str:
        """≥ for a figure that is only a lower bound, ≈ for an estimate, or else nothing."""
        estimated = self.period is not None and self.period.estimated
        return "≥" if name in self.at_least else "≈" * (estimated and name in ("period", "energy"))

    def in_words(self, name: Merit) -> str:
        figure = self.merit(name)
        return "unknown" if figure is None else f"{self.mark(name)} {_WORDS[name](figure)}".strip()

    def to_json(self) -> dict[str, Any]:
        figures = (
            "latency_ns",
            "energy_pj",
            "area_mm2",
            "cores",
            "lower_bound_ns",
            "tokens_a_second",
            "at_least",
            "misfit",
        )
        return {
            "values": self.values,
            "status": self.period.status if self.period else "misfit",
            "period_ns": self.merit("period"),
            **{name: getattr(self, name) for name in figures},
            "target": self.target.to_json(),
            "schedule": self.schedule.to_json() if self.schedule else None,
        }


@dataclass(frozen=True)
class Sweep(Displayed):
    """The points, with the last axis changing fastest."""

    axes: dict[str, tuple[Value, ...]]
    points: tuple[SweepPoint, ...]
    front: tuple[int, ...]  # positions in `points`
    merits: tuple[Merit, ...] = ("period", "latency", "cores")  # that the front weighs
    stopped: bool = False  # early, so that only some of the points are here

    @classmethod
    def of(
        cls,
        axes: dict[str, tuple[Value, ...]],
        points: Sequence[SweepPoint],
        merits: Sequence[Merit] = MERITS,
        stopped: bool = False,
    ) -> Self:
        """The front weighs those of the `merits` that some point has a figure for."""
        known = tuple(name for name in merits if any(point.merit(name) is not None for point in points))
        return cls(axes, tuple(points), pareto_front(points, known), known or ("period",), stopped)

    def to_json(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "axes": {name: list(values) for name, values in self.axes.items()},
            "points": [point.to_json() for point in self.points],
            "front": list(self.front),
            "merits": list(self.merits),
            "stopped": self.stopped,
        }


def pareto_front(points: Sequence[SweepPoint], merits: Sequence[Merit]) -> tuple[int, ...]:
    """The positions, by the first merit, of the points that no other beats on all of the merits together."""
    scores = {
        position: tuple(inf if (figure := point.merit(name)) is None else figure for name in merits)
        for position, point in enumerate(points)
        if point.period
    }

    def beats(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
        return one != other and all(a <= b for a, b in zip(one, other, strict=True))

    front: list[int] = []
    for position in sorted(scores, key=scores.__getitem__):
        # Another context is another job, and not a better way to do this one.
        context = points[position].values.get("context")
        rivals = (other for other in front if points[other].values.get("context") == context)
        if not any(beats(scores[other], scores[position]) for other in rivals):
            front.append(position)
    return tuple(front)
