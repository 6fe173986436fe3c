"""How a timing, and the schedule that it belongs to, are printed for people and as JSON."""

from math import isfinite
from typing import Any

from pimviz.cli.output import print_table
from pimviz.model.units import counted, format_ns, format_pj, latency_words, loaded_latency_words
from pimviz.pipeline.bounds.lower_bound import gap
from pimviz.timing.instructions.result import InstructionTiming
from pimviz.timing.result import Period, Timing
from pimviz.views.energy.words import power_lines

# A compiler's program has hundreds of thousands of steps on its critical cycle.
_MOST_STEPS = 1_000


def _compiled_json(timing: Timing) -> dict[str, Any]:
    if not isinstance(timing, InstructionTiming):
        return {}
    return {
        "headline": timing.headline,
        "notes": timing.notes,
        "instructions": len(timing.program.instructions),
        "core_rounds": timing.core_rounds,
        "power": timing.power.to_json(),
    }


def timing_json(timing: Timing, bound_ns: float) -> dict[str, Any]:
    period, cycle = timing.period, timing.critical_cycle
    compiled = isinstance(timing, InstructionTiming)
    steps = [cycle.steps[at] for at in cycle.steps.longest(_MOST_STEPS)] if compiled else cycle.steps
    return _compiled_json(timing) | {
        "status": period.status,
        "period_ns": period.ns,
        "period": None if period.exact is None else str(period.exact),
        "interval_ns": list(period.interval),
        "by_tie": {tie: str(period.by_tie[tie]) if period.by_tie else None for tie in ("low", "high")},
        "throughput": timing.throughput if isfinite(timing.throughput) else None,
        "single_round_ns": timing.single_round_ns,
        "latency_ns": timing.latency_ns,
        "loaded_latency_ns": timing.loaded_latency_ns,
        "lower_bound_ns": bound_ns,
        "gap": gap(period.ns, bound_ns),
        "memory_utilisation": timing.memory_utilisation,
        "core_time": timing.core_time,
        "critical_cycle": {
            "samples": cycle.samples,
            "exact": cycle.exact,
            "by_cause": cycle.by_cause,
            "steps": [
                {"core": step.core, "ns": step.ns, "cause": step.cause, "task": step.task, "text": step.text}
                for step in steps
            ],
            "step_count": len(cycle.steps),
        },
        "events": period.events,
    }


def period_words(period: Period) -> str:
    if not period.estimated:
        return f"{period}, proved"
    return f"{period}, estimated: between {format_ns(period.interval[0])} and {format_ns(period.interval[1])}"


def bound_scope(stages: int | None, max_stages: int | None) -> str:
    """The schedules that a search's lower bound holds for."""
    if stages:
        return f"any schedule of {counted(stages, 'stage')}"
    return f"any schedule of up to {counted(max_stages, 'stage')}" if max_stages else "any schedule"


def timing_fields(timing: Timing, bound_ns: float, bound_of: str) -> list[tuple[str, str]]:
    about = "≈ " * timing.period.estimated
    rate = timing.throughput
    causes = sorted(timing.critical_cycle.by_cause.items(), key=lambda item: -item[1])
    loaded = loaded_latency_words(timing.loaded_latency_ns, bool(about))
    total = sum(ns for _, ns in causes)
    return [
        ("Period", period_words(timing.period)),
        (
            "Lower bound",
            f"{format_ns(bound_ns)} for {bound_of}, gap {about}{gap(timing.period.ns, bound_ns):.1%}",
        ),
        (
            "Throughput",
            f"{about}{rate:{',.0f' if rate >= 100 else '.3g'}} samples/s" if isfinite(rate) else "unbounded",
        ),
        ("One round", latency_words(timing.single_round_ns))
        if isinstance(timing, InstructionTiming)
        else ("Latency", f"{latency_words(timing.latency_ns)}; under load {loaded}"),
        ("Shared memory", f"busy {about}{timing.memory_utilisation:.0%} of the time"),
        (
            "Critical cycle",
            ", ".join(f"{ns / total:.0%} {cause}" for cause, ns in causes if ns > total / 200) or "none",
        ),
        *(_compiled_fields(timing) if isinstance(timing, InstructionTiming) else ()),
    ]


def _compiled_fields(timing: InstructionTiming) -> list[tuple[str, str]]:
    energy, dynamic = power_lines(timing.power, timing.period.exact is None), timing.power.dynamic_pj.total
    if dynamic:
        energy.insert(0, ("Dynamic energy", f"{format_pj(dynamic)} a round"))
    return [*energy, ("Why", timing.headline), *(("Note", note) for note in timing.notes)]


def print_cycle(timing: Timing, most: int = 8) -> None:
    """The longest steps of the critical cycle, in their order."""
    cycle = timing.critical_cycle
    shown = cycle.steps.longest(most)
    title = f"Critical cycle over {counted(cycle.samples, 'sample')}" + (
        "" if cycle.exact else ", as measured"
    )
    if len(shown) < len(cycle.steps):
        title += f": the longest {most} of {len(cycle.steps):,} steps"
    if steps := [cycle.steps[at] for at in shown]:
        rows = [(step.core, format_ns(step.ns), step.cause, step.text) for step in steps]
        print_table(title, (">Core", ">Time", "Cause", "Step"), rows)
