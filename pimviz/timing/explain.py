"""The critical cycle: go back from the slowest core to whatever released each step last."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pimviz.model.program import Program
from pimviz.model.units import format_ns
from pimviz.timing.dependencies import DependencyBound
from pimviz.timing.recording import Recording
from pimviz.timing.result import CriticalCycle, Step
from pimviz.timing.spans import CAUSE_OF_KIND, FIRST_BLOCKED, Cause, Kind
from pimviz.timing.trace import phrase

NO_CYCLE = CriticalCycle(1, True, (), np.empty(0, np.int64))
_OVERHEAD = (Kind.ISSUE, Kind.SIGNAL)


def _steps(program: Program, walk: Iterable[tuple[int, int, int, int]]) -> tuple[Step, ...]:
    """Steps from a closed walk of (span, event, kind, ns), in the order of time."""
    rows = list(walk)
    cores = program.events["core"]
    steps: list[Step] = []
    overhead_core = None
    for position, (span, event, number, ns) in enumerate(rows):
        if number >= FIRST_BLOCKED:
            continue
        kind, core = Kind(number), int(cores[event])
        if kind in _OVERHEAD and core == overhead_core:
            # A run of tiny steps reads better as one.
            earlier = steps.pop()
            ns, span, text = ns + earlier.ns, earlier.span, f"Core {core} issues events and signals"
        else:
            text = phrase(program, event, kind)
        overhead_core = core if kind in _OVERHEAD else None
        cause: Cause = CAUSE_OF_KIND[kind]
        _, next_event, next_kind, _ = rows[(position + 1) % len(rows)]
        if next_kind == Kind.QUEUE:
            cause, text = "contention", f"{text}, while core {cores[next_event]} queues behind it"
        elif next_kind == Kind.PORT:
            cause, text = "link", f"{text}, holding up the port of core {cores[next_event]}"
        task = None if kind == Kind.ISSUE else program.task_of(event)
        steps.append(Step(core, ns, cause, f"{text}: {format_ns(ns)}.", task, span))
    return tuple(steps)


def _steps_of_spans(program: Program, spans: NDArray[np.void], rows: NDArray[np.int64]) -> tuple[Step, ...]:
    chosen = spans[rows]
    columns = (rows, chosen["event"], chosen["kind"], chosen["end"] - chosen["start"])
    return _steps(program, zip(*(column.tolist() for column in columns), strict=True))


def _last_span(recording: Recording) -> int:
    spans = recording.spans
    own = (spans["core"] == recording.steady.slowest_core) & (spans["kind"] != Kind.MESSAGE)
    return int(np.flatnonzero(own)[-1])


def proved_cycle(program: Program, recording: Recording) -> CriticalCycle:
    """Walk until the same span recurs at the same phase of the repeat."""
    spans, size = recording.spans, recording.spans_a_window
    base = len(spans) - size
    parents = spans["parent"][base:].astype(np.int64) - base
    phase_of_parent = (parents % size).tolist()
    seen: dict[int, int] = {}
    phase = (_last_span(recording) - base) % size
    while phase not in seen:
        seen[phase] = len(seen)
        phase = phase_of_parent[phase]
    phases = np.array(list(seen)[seen[phase] :][::-1])
    windows = -int((parents[phases] // size).sum())
    # Start at a task, and point at a repeat that the trace's window covers.
    phases = np.roll(phases, -int((spans["kind"][base + phases] == Kind.WORK).argmax()))
    shown = base - size * ((base // size) // 2)
    on_cycle = np.zeros(size, np.bool_)
    on_cycle[phases] = True
    overlay = np.flatnonzero(on_cycle[(np.arange(len(spans)) - base) % size])
    steps = _steps_of_spans(program, spans, shown + phases)
    return CriticalCycle(windows * recording.steady.samples, True, steps, overlay)


def measured_cycle(program: Program, recording: Recording) -> CriticalCycle:
    """The same walk over the recorded rounds, cut to the longest stretch between two runs of one step."""
    spans = recording.spans
    parents = spans["parent"]
    chain = [_last_span(recording)]
    while (parent := parents.item(chain[-1])) >= 0:
        chain.append(parent)
    rows = np.array(chain[::-1])
    keys = spans["event"][rows].astype(np.int64) * len(Kind) + spans["kind"][rows]
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    rounds = spans["round"][rows]
    gained = rounds - rounds[firsts[groups]]
    end = int(gained.argmax())
    walk = rows[firsts[groups[end]] : end] if gained[end] else rows
    steps = _steps_of_spans(program, spans, walk)
    samples = max(round(sum(step.ns for step in steps) / (recording.steady.ns or 1)), 1)
    return CriticalCycle(samples, False, steps, rows)


def dependency_cycle(program: Program, spans: NDArray[np.void], bound: DependencyBound) -> CriticalCycle:
    """The cycle of a program whose dependencies alone set its period."""
    keys = spans["event"].astype(np.int64) * len(Kind) + spans["kind"]
    span_of_key = dict(zip(keys.tolist(), range(len(spans)), strict=True))
    wanted = bound.steps[:, 0] * len(Kind) + bound.steps[:, 1]
    rows = [span_of_key.get(key, 0) for key in wanted.tolist()]
    steps = _steps(program, ((row, *step) for row, step in zip(rows, bound.steps.tolist(), strict=True)))
    return CriticalCycle(bound.samples, True, steps, np.flatnonzero(np.isin(keys, wanted)))
