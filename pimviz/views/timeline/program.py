"""The timelines of a program: its steady state, its first samples, and the run into a deadlock."""

from dataclasses import replace
from math import ceil
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pimviz.model.target import Target
from pimviz.model.units import counted, format_ns
from pimviz.pipeline.evaluate import Evaluation
from pimviz.timing.engine.spans import Kind
from pimviz.timing.period.deadlock import Deadlock
from pimviz.timing.result import Timing
from pimviz.timing.simulate import trace_rounds
from pimviz.views.layers.owners import owners_of
from pimviz.views.render.palette import DANGER
from pimviz.views.results import Result, schedule_of, timing_of
from pimviz.views.timeline.bars import ARROW, BAR, Bracket, Style, Timeline, blank
from pimviz.views.timeline.trace_bars import trace_timeline

Phase = Literal["steady", "fill"]

_PERIODS_SHOWN = 3
_LEAST_PERIODS = 1.5
_MOST_BARS = 40_000
_MOST_FILL_EVENTS = 60_000


def _keys(spans: NDArray[np.void]) -> NDArray[np.int64]:
    return spans["event"].astype(np.int64) * len(Kind) + spans["kind"]


def _stretch(timing: Timing, periods: float = _LEAST_PERIODS) -> tuple[float, NDArray[np.int64]]:
    """When the drawn part of the steady state ends, and its spans."""
    (start, last), spans = timing.trace.window, timing.trace.spans
    share = _MOST_BARS / max(len(spans), 1)
    end = min(last, start + max(share * (last - start), periods * timing.period.ns))
    return end, np.flatnonzero((spans["end"] >= start) & (spans["start"] <= end))


def bars_of_steps(timing: Timing) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each step of the critical cycle, a bar of `steady_timeline` that shows it, or -1, and its end.

    A step outside the drawn stretch is shown by the same step of another sample.
    """
    spans, cycle = timing.trace.spans, timing.critical_cycle
    end, kept = _stretch(timing)
    if not len(kept):
        return np.full(len(cycle.steps), -1), np.zeros(len(cycle.steps), np.int64)
    wanted = cycle.steps.span
    drawn = spans[kept]
    cut_off = (drawn["start"] < timing.trace.window[0]) | (drawn["end"] > end)
    # Among the bars of one step: the whole ones first, and of those the ones on the cycle.
    order = np.lexsort((~np.isin(kept, cycle.spans), cut_off, _keys(drawn)))
    alike = order[np.searchsorted(_keys(drawn)[order], _keys(spans[wanted])).clip(max=len(kept) - 1)]
    own = np.searchsorted(kept, wanted).clip(max=len(kept) - 1)
    bars = np.where((kept[own] == wanted) & ~cut_off[own], own, alike)
    bars[_keys(drawn[bars]) != _keys(spans[wanted])] = -1
    return bars, drawn["end"][bars]


def _with_layers(timeline: Timeline, result: Result) -> Timeline:
    if not (isinstance(result, Evaluation) and result.graph.layer_labels):
        return timeline
    owners, bars = owners_of(result), timeline.bars
    # A bar's `words` are those of its event.
    bars["layer"] = owners.of_event[bars["words"]]
    return replace(timeline, layers=list(zip(owners.names, owners.labels, strict=True)))


def steady_timeline(result: Result, periods: float = _LEAST_PERIODS) -> Timeline:
    """A few periods once the pipeline is full, with one period and the critical cycle marked.

    A very long trace is cut short, though not to fewer than `periods`.
    """
    timing = timing_of(result)
    start, period, cycle = timing.trace.window[0], timing.period.ns, timing.critical_cycle
    end, kept = _stretch(timing, periods)
    timeline = _with_layers(trace_timeline(timing.trace, kept, schedule_of(result), cycle.spans), result)
    if not period:
        return replace(timeline, window=(0, 1), note="A sample takes no time, so there is nothing to draw.")
    shown = min(end, start + _PERIODS_SHOWN * period)
    # The bracket starts with a task on the critical cycle, so that it ends with the same one.
    bars = timeline.bars
    fitting = (bars["start"] >= start) & (bars["start"] + period <= shown)
    first = float(
        min(bars["start"][fitting & (bars["marked"] > 0) & (bars["style"] == Kind.WORK)], default=start)
    )
    mean = "" if cycle.samples == 1 or not cycle.exact else f", the mean of {cycle.samples:,}"
    return replace(
        timeline,
        title="Timeline, steady state",
        window=(start, shown),
        extent=(start, end),
        brackets=[Bracket(first, first + period, f"one period: {timing.period}{mean}")],
        marked_as="critical cycle" if cycle.exact else "estimated critical cycle",
    )


def fill_timeline(result: Result, target: Target) -> Timeline:
    """The first samples from time 0: enough to fill the pipeline, after which it drains.

    Raises InputError if the program does not suit the target.
    """
    timing = timing_of(result)
    program, period = timing.trace.program, timing.period.ns
    in_flight = ceil((timing.loaded_latency_ns or 0) / period) if period else 0
    rounds = max(min(in_flight + 3, 64, _MOST_FILL_EVENTS // max(len(program.events), 1)), 2)
    trace = trace_rounds(program, target, rounds, must_finish=False)
    timeline = _with_layers(trace_timeline(trace, np.arange(len(trace.spans)), schedule_of(result)), result)
    bars = timeline.bars
    first = bars[(bars["style"] == Kind.WORK) & (bars["sample"] == 0)]
    begun, done = (float(first["start"].min()), float(first["end"].max())) if len(first) else (0.0, 0.0)
    return replace(
        timeline,
        title="Timeline, filling the pipeline",
        window=(0, max(trace.window[1], 1)),
        brackets=[Bracket(begun, done, f"the first sample's work: {format_ns(done - begun)}")]
        if done
        else [],
        note=f"{counted(rounds, 'sample')} fill the pipeline, which then drains. {timeline.note}".strip(),
    )


def phase_timeline(result: Result, target: Target, phase: Phase) -> Timeline:
    return fill_timeline(result, target) if phase == "fill" else steady_timeline(result)


def deadlock_timeline(deadlock: Deadlock) -> Timeline:
    """The run up to a deadlock. Each core of the loop has an arrow to the core that it waits for."""
    trace, stuck = deadlock.trace, deadlock.stuck
    moment = max(blocked.since_ns for blocked in stuck)
    before = np.flatnonzero(trace.spans["start"] <= moment)
    starts = np.sort(trace.spans["start"][before])[-_MOST_BARS:]
    start = (
        int(starts[0])
        if len(starts) and (len(before) > _MOST_BARS or starts[0] >= trace.window[0])
        else trace.window[0]
    )
    start = min(start, moment)
    tail = max((moment - start) * 0.6, 8)
    kept = np.flatnonzero((trace.spans["end"] >= start) & (trace.spans["start"] <= moment + tail))[
        -4 * _MOST_BARS :
    ]
    timeline = trace_timeline(trace, kept, None)

    row_of_core = {row.core: number for number, row in enumerate(timeline.rows)}
    bar_of_core = {blocked.core: len(timeline.bars) + at for at, blocked in enumerate(stuck)}
    texts, bars = list(timeline.texts), blank(BAR, len(stuck))
    for bar, blocked in zip(bars, stuck, strict=True):
        bar["start"], bar["end"], bar["row"] = blocked.since_ns, moment + tail, row_of_core[blocked.core]
        bar["style"], bar["marked"] = len(timeline.styles), blocked in deadlock.loop
        bar["label"], bar["text"] = len(texts), len(texts) + 1
        texts += [f"stuck: {trace.program.describe(blocked.event)}", blocked.text]
    links = [blocked for blocked in deadlock.loop if blocked.waits_for in bar_of_core]
    arrows = blank(ARROW, len(links))
    for at, (arrow, blocked) in enumerate(zip(arrows, links, strict=True)):
        arrow["start"] = arrow["end"] = moment + tail * (0.86 + 0.13 * (at + 0.5) / len(links))
        arrow["source"], arrow["target"] = bar_of_core[blocked.core], bar_of_core[blocked.waits_for or 0]
        arrow["text"], arrow["marked"] = bars["text"][stuck.index(blocked)], 1
    return replace(
        timeline,
        title="Timeline, up to the deadlock",
        styles=[*timeline.styles, Style("stuck for ever", DANGER, "wait")],
        bars=np.concatenate([timeline.bars, bars]),
        texts=texts,
        arrows=arrows,
        window=(start, moment + tail),
        brackets=[Bracket(moment, moment, f"deadlock at {format_ns(moment)}")],
        marked_as="deadlock's loop",
        alarm=True,
        note=f"{'An arrow points to the core that is waited for.' if links else ''} {timeline.note}".strip(),
    )
