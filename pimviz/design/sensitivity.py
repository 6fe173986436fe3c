"""What matters: the gain from making each figure of a design's chip twice as good."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pimviz.design.changes import chosen_again, kept_rules, with_target
from pimviz.design.convert import OnSteps
from pimviz.design.design import Design, TimedDesign
from pimviz.design.targets import grown
from pimviz.hardware.improvements import Improvement, improvements
from pimviz.model.errors import PimvizError
from pimviz.model.program import Op
from pimviz.pipeline.search.guided import Search
from pimviz.timing.simulate import simulate

_CLEARLY = 0.005
_MENDING_BUDGETS = (10, 30, 100)


@dataclass(frozen=True)
class Gain:
    """Each change is a share of the figure before, so a gain is below 0. An unknown one is None."""

    improvement: Improvement
    design: Design | None  # on the better chip, or None if it could not be scheduled there
    period: float | None = None
    latency: float | None = None
    energy: float | None = None
    area: float | None = None
    estimated: bool = False
    periods: tuple[str, ...] = ()  # before and after, in words
    refusal: str | None = None
    # The period of `design`, if that is longer than `period_ns`, which the gain is for.
    relisted: str | None = None
    period_ns: float = 0.0


def _figures(timed: TimedDesign) -> tuple[float | None, ...]:
    return timed.timing.period.ns, timed.latency_ns, timed.power.energy_pj, timed.power.area_mm2.total


def _gain(improvement: Improvement, before: TimedDesign, after: TimedDesign) -> Gain:
    period, latency, energy, area = (
        new / old - 1 if old and new is not None else None
        for old, new in zip(_figures(before), _figures(after), strict=True)
    )
    estimated = any(side.timing.period.estimated for side in (before, after))
    return Gain(
        improvement,
        after.design,
        period,
        latency,
        energy,
        area,
        estimated,
        (str(before.timing.period), str(after.timing.period)),
    )


def _same_program(before: TimedDesign, after: TimedDesign) -> TimedDesign | None:
    """The first one's events on the second one's chip, if they suit it and differ from its own."""
    tables = zip(before.graph.edge_table, after.graph.edge_table, strict=True)
    if before.schedule != after.schedule or not all(np.array_equal(*pair) for pair in tables):
        return None
    events = before.program.events.copy()
    work, costs = events["op"] == Op.WORK, np.array([task.cost_ns for task in after.graph.tasks])
    events["amount"][work] = costs[events["tag"][work]]
    if np.array_equal(events, after.program.events):
        return None
    program = replace(before.program, events=events)
    return replace(after, program=program, timing=simulate(program, after.target))


def _priced_gain(improvement: Improvement, before: TimedDesign) -> Gain:
    """Lowering lists the transfers greedily, and a quicker chip can lead it to a slower order."""
    after = with_target(before.design, improvement.target).evaluate()
    kept = _same_program(before, after)
    if kept and kept.timing.period.ns < after.timing.period.ns * (1 - _CLEARLY):
        gain = _gain(improvement, before, kept)
        return replace(
            gain, estimated=True, relisted=str(after.timing.period), period_ns=kept.timing.period.ns
        )
    return _gain(improvement, before, after)


def mended(design: Design, period_ns: float) -> Design:
    """The first schedule with about this period that ever longer searches find, or else the best."""
    schedule = design.own_schedule()
    for budget in _MENDING_BUDGETS:
        options = kept_rules(design).replace(**dict(schedule.rules), budget=budget, stages=schedule.stages)
        best = Search(design.graph, design.target, options, schedule).run().evaluation
        if best.timing.period.ns <= period_ns * (1 + _CLEARLY):
            break
    return design.with_schedule(best.schedule)


def gains(timed: TimedDesign, progress: OnSteps | None = None) -> Iterator[Gain]:
    """The quick ones first: those that keep the mappings and the schedule, and only price them again.

    Where more room or another shape of crossbar calls for other mappings, both chips are mapped afresh, so
    that the gain is the chip's alone and not that of a better mapping.
    """
    design, target = timed.design, timed.target
    wishes = list(improvements(target))
    try:
        larger = grown(target, 2 * target.cores, exactly=True)
        wishes.append(Improvement("cores", "Cores", f"{target.cores:,} → {larger.cores:,}", larger, True))
    except PimvizError:
        pass  # Its links are given core by core, and say nothing of more.
    wishes = sorted((each for each in wishes if each.target != target), key=lambda each: each.maps_again)
    report: Callable[[int, int], None] = progress or (lambda done, total: None)

    @cache
    def afresh() -> TimedDesign:
        return chosen_again(design, progress=lambda *_: report(done, len(wishes))).evaluate()

    for done, wish in enumerate(wishes):
        report(done, len(wishes))
        try:
            if wish.maps_again:
                moved = chosen_again(
                    design, progress=lambda *_, done=done: report(done, len(wishes)), target=wish.target
                )
                yield _gain(wish, afresh(), moved.evaluate())
            else:
                yield _priced_gain(wish, timed)
        except PimvizError as refusal:
            yield Gain(wish, None, refusal=str(refusal))
