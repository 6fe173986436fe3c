"""The figures that a lesson may set a goal or a limit on, or hide until they are guessed."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from pimviz.model.units import format_ns, format_pj
from pimviz.pipeline.evaluate import Evaluation

GoalFigure = Literal["period_ns", "latency_ns", "energy_pj"]
LimitedFigure = Literal[GoalFigure, "stages", "cores", "buffers"]


class Measure(NamedTuple):
    name: str
    of: Callable[[Evaluation], float | None]  # None where the chip does not give it
    written: Callable[[float], str] = "{:,.0f}".format
    follows_period: bool = False  # and so is an estimate when the period is

    def is_estimated(self, result: Evaluation) -> bool:
        return self.follows_period and result.timing.period.estimated

    def shown(self, result: Evaluation) -> str:
        value = self.of(result)
        return "unknown" if value is None else "≈ " * self.is_estimated(result) + self.written(value)


MEASURES: Mapping[LimitedFigure, Measure] = {
    "period_ns": Measure("period", lambda result: result.timing.period.ns, format_ns, True),
    "latency_ns": Measure("latency", lambda result: result.latency_ns, format_ns),
    "energy_pj": Measure("energy", lambda result: result.power.energy_pj, format_pj, True),
    "stages": Measure("number of stages", lambda result: result.schedule.stages),
    "cores": Measure("number of cores with tasks", lambda result: len(set(result.schedule.core_of.values()))),
    "buffers": Measure("number of buffers", lambda result: result.schedule.buffers),
}
