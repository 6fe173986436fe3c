"""What timing a program gives."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pimviz.model.display import Displayed
from pimviz.model.units import format_ns
from pimviz.timing.engine.spans import CAUSES, Cause
from pimviz.timing.engine.trace import Trace
from pimviz.timing.explain.steps import Steps

Tie = Literal["low", "high"]


@dataclass(frozen=True)
class Period:
    """The long-run time a sample: exact if proved, otherwise a mean within `interval`.

    It is `interrupted` if Ctrl-C cut short the rounds that were asked for.
    """

    status: Literal["proved", "estimated"]
    ns: float
    exact: Fraction | None
    interval: tuple[float, float]
    by_tie: dict[Tie, Fraction] | None
    events: int
    interrupted: bool = False

    @property
    def estimated(self) -> bool:
        return self.status == "estimated"

    def __str__(self) -> str:
        return "≈ " * self.estimated + format_ns(self.ns)


@dataclass(frozen=True)
class CriticalCycle:
    """Steps, each released by the one before. If `exact`, they sum to the period times `samples`."""

    samples: int
    exact: bool
    steps: Steps
    spans: NDArray[np.int64] = field(repr=False, compare=False)

    @cached_property
    def by_cause(self) -> dict[Cause, float]:
        """Nanoseconds a sample, by cause."""
        totals = self.steps.ns_by(self.steps.cause, len(CAUSES))
        return {cause: ns / self.samples for cause, ns in zip(CAUSES, totals, strict=True)}


@dataclass(frozen=True)
class Timing(Displayed):
    """A program's period and its explanation.

    `loaded_latency_ns` is a sample's time among others, or None if that grows without bound.
    `single_round_ns` is None if one round cannot finish alone.
    `core_time` splits one period of each core by cause, with the rest under "waiting".
    `core_rounds` has the rounds that each core runs in a period, which is over 1 for one that runs ahead.
    `memory_ns` is the shared memory's busy time for one round of every core.
    """

    period: Period
    loaded_latency_ns: int | None
    single_round_ns: int | None
    lower_bound_ns: float
    memory_utilisation: float
    memory_ns: int
    critical_cycle: CriticalCycle = field(repr=False)
    core_time: tuple[dict[str, float], ...] = field(repr=False)
    core_rounds: tuple[float, ...] = field(repr=False)
    trace: Trace = field(repr=False, compare=False)

    @property
    def latency_ns(self) -> int | None:
        """One sample through an empty chip, from its input to its output."""
        return self.single_round_ns

    @property
    def throughput(self) -> float:
        """Samples a second."""
        return 1e9 / self.period.ns if self.period.ns else inf
