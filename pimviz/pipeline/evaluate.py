"""What a schedule costs."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pimviz.hardware.energy import Energy
from pimviz.hardware.power import Power
from pimviz.model.display import Displayed
from pimviz.model.graph import Graph
from pimviz.model.program import Program
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.pipeline.energy import energy_by_layer, power_of
from pimviz.pipeline.lowering.lower import drafted, local_peaks, lower
from pimviz.timing.result import Period, Timing
from pimviz.timing.simulate import measure, period_and_latency, simulate


@dataclass(frozen=True)
class Evaluation(Displayed):
    graph: Graph = field(repr=False)
    target: Target = field(repr=False)
    schedule: Schedule = field(repr=False)
    program: Program = field(repr=False, compare=False)
    timing: Timing

    @property
    def latency_ns(self) -> int | None:
        """One sample through an empty chip, from its input to its output."""
        return self.timing.single_round_ns

    @cached_property
    def power(self) -> Power:
        """Energy a sample, power, area and efficiency, by part."""
        return power_of(self.graph, self.target, self.program, self.timing.period.ns)

    @cached_property
    def layer_energy(self) -> dict[str | None, Energy]:
        """Dynamic energy by layer, with that of barriers and buffers under None."""
        return energy_by_layer(self.graph, self.target, self.program)

    @cached_property
    def local_bytes(self) -> list[int]:
        """The most that each core holds in its local memory."""
        return local_peaks(self.graph, self.schedule, self.target)

    @property
    def cycle_ns_by_stage(self) -> list[int]:
        """The time that the critical cycle spends on each stage's cores."""
        steps, stages = self.timing.critical_cycle.steps, np.array(self.schedule.stage_of_core)
        return steps.ns_by(stages[steps.core], stages.max() + 1)


@dataclass(frozen=True)
class Glance:
    """A schedule's chief figures, without their explanation."""

    period: Period
    latency_ns: int | None
    power: Power


@dataclass(frozen=True)
class StageBounds:
    """Lower bounds on one schedule's period: from each stage alone, from the shared memory, and overall."""

    stage_ns: tuple[int, ...]
    memory_ns: int
    period_ns: int


def evaluate(graph: Graph, schedule: Schedule, target: Target, *, rounds: int | None = None) -> Evaluation:
    """Lower, simulate and explain a schedule. Raises InputError or DoesNotFit."""
    program = lower(graph, schedule, target)
    return Evaluation(graph, target, schedule, program, simulate(program, target, rounds=rounds))


def period_of(graph: Graph, schedule: Schedule, target: Target) -> Period:
    """The period that `evaluate` gives, without the explanation."""
    return measure(lower(graph, schedule, target), target)


def glance_at(graph: Graph, schedule: Schedule, target: Target) -> Glance:
    """Quicker than `evaluate`, which it agrees with. Raises InputError or DoesNotFit."""
    program = lower(graph, schedule, target)
    period, latency_ns = period_and_latency(program, target)
    return Glance(period, latency_ns, power_of(graph, target, program, period.ns))


def stage_bounds(graph: Graph, schedule: Schedule, target: Target) -> StageBounds:
    """Bounds that need no simulation. Raises InputError or DoesNotFit."""
    _, draft = drafted(graph, schedule, target)
    totals = draft.totals[0]
    stage_ns = tuple(draft.stage_ns[: schedule.stages].tolist())
    return StageBounds(stage_ns, int(totals["memory_ns"]), int(totals["bound_ns"]))
