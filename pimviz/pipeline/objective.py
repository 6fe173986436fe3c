"""What a search makes small: the period, one sample's latency, its energy, or the period under a cap."""

from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from pimviz.hardware.energy import tasks_energy, transfer_energy
from pimviz.hardware.power import gives_energy, static_mw
from pimviz.model.errors import InputError
from pimviz.model.graph import Graph
from pimviz.model.program import Program
from pimviz.model.target import Target
from pimviz.model.units import format_ns, format_pj
from pimviz.pipeline.bounds.latency import latency_bound
from pimviz.pipeline.bounds.lower_bound import lower_bound
from pimviz.pipeline.options import ObjectiveName, SearchOptions
from pimviz.timing.result import Timing
from pimviz.timing.simulate import measure, single_round_ns


class Score(NamedTuple):
    value: float  # only a bound unless `simulated`, and only rough past the cutoff
    simulated: bool
    proved: bool


class LazyRun(Protocol):
    """A program that is timed only as far as the objective asks."""

    graph: Graph
    target: Target

    def period(self, cutoff: float) -> Score: ...

    def latency_ns(self) -> float: ...

    def events(self) -> NDArray[np.void]: ...


@dataclass
class FullRun:
    """A run of full length, unless its `timing` is known already."""

    graph: Graph
    target: Target
    program: Program
    timing: Timing | None = None

    def period(self, cutoff: float = inf) -> Score:
        period = self.timing.period if self.timing else measure(self.program, self.target)
        return Score(period.ns, True, not period.estimated)

    def latency_ns(self) -> float:
        ns = self.timing.single_round_ns if self.timing else single_round_ns(self.program, self.target)
        return inf if ns is None else ns

    def events(self) -> NDArray[np.void]:
        return self.program.events


@lru_cache(maxsize=8)
def _fixed_energy(graph: Graph, target: Target) -> tuple[float, float]:
    """What no schedule changes: the tasks' picojoules, and the chip's static milliwatts."""
    return tasks_energy(target, graph.task_table).pj, static_mw(target).total or 0


@dataclass(frozen=True)
class Objective:
    """Values are in nanoseconds or picojoules. Energy is that of the parts whose figures the target gives.

    Over the cap, the value is the latency plus the cap. That loses to every period within it, and leads a
    search back under it.
    """

    name: ObjectiveName = "period"
    max_latency_ns: int | None = None

    @classmethod
    def of(cls, options: SearchOptions) -> Self:
        return cls(options.objective, options.max_latency_ns)

    def __str__(self) -> str:
        cap = self.max_latency_ns
        return f"period at a latency of up to {format_ns(cap)}" if cap else self.name

    def check(self, target: Target) -> None:
        if self.name == "energy" and not gives_energy(target):
            raise InputError(
                f"{target.name or 'the target'} gives no energy figures, so energy cannot be the objective. "
                "Add energy_pj and static_mw to it, or use a preset."
            )

    def score(self, run: LazyRun, cutoff: float = inf) -> Score:
        if self.name == "latency":
            return Score(run.latency_ns(), True, True)
        if (cap := self.max_latency_ns) and (ns := run.latency_ns()) > cap:
            return Score(ns + cap, True, True)
        if self.name == "period":
            return run.period(cutoff)
        pj, milliwatts = _fixed_energy(run.graph, run.target)
        pj += transfer_energy(run.target, run.events()).pj
        period = run.period((cutoff - pj) / milliwatts if milliwatts else inf)
        return period._replace(value=pj + milliwatts * period.value)

    def least(self, graph: Graph, target: Target, period_bound_ns: float) -> float:
        """What follows for the value of a schedule whose period has this bound."""
        if self.name != "energy":
            return period_bound_ns if self.name == "period" else 0
        pj, milliwatts = _fixed_energy(graph, target)
        return pj + milliwatts * period_bound_ns

    def bound(self, graph: Graph, target: Target, options: SearchOptions) -> float:
        """A value that no schedule of the graph beats under these options."""
        if self.name == "latency":
            return latency_bound(graph, target).ns
        return self.least(graph, target, lower_bound(graph, target, options).ns)

    def is_over_cap(self, value: float) -> bool:
        return bool(self.max_latency_ns and value > 2 * self.max_latency_ns)

    def is_period(self, value: float) -> bool:
        return self.name == "period" and not self.is_over_cap(value)

    def words(self, value: float) -> str:
        """
        >>> Objective("energy").words(2.5e6), Objective("period", 900).words(1_900)
        ('2.5 µJ', 'a latency of 1,000 ns, over the cap')
        """
        if self.max_latency_ns and self.is_over_cap(value):
            return f"a latency of {format_ns(value - self.max_latency_ns)}, over the cap"
        return format_pj(value) if self.name == "energy" else format_ns(value)


PERIOD = Objective()
