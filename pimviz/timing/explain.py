"""The critical cycle: go back from the slowest core to whatever released each step last."""

from functools import cache
from math import gcd

import numpy as np
from numpy.typing import NDArray

from pimviz.model.program import Program
from pimviz.model.units import format_ns
from pimviz.timing.dependencies import DependencyBound
from pimviz.timing.recording import Recording
from pimviz.timing.result import CriticalCycle, Step
from pimviz.timing.spans import CAUSE_OF_KIND, FIRST_BLOCKED, Cause, Kind
from pimviz.timing.trace import phrase

Rows = NDArray[np.int64]

NO_CYCLE = CriticalCycle(1, True, (), np.empty(0, np.int64))
_KINDS = tuple(Kind)
_OVERHEAD = (Kind.ISSUE, Kind.SIGNAL)


def _keys(spans: NDArray[np.void]) -> Rows:
    """A number for each kind of span of each event, the same in every round."""
    return spans["event"].astype(np.int64) * len(_KINDS) + spans["kind"]


def _steps(program: Program, rows: Rows, keys: Rows, times: Rows) -> tuple[Step, ...]:
    """Steps from a closed walk, given in the order of time with the rows that show it."""

    @cache
    def describe(key: int, ns: int, next_kind: Kind | None, next_core: int) -> tuple[Cause, str, str | None]:
        event, kind = key // len(_KINDS), _KINDS[key % len(_KINDS)]
        cause, text = CAUSE_OF_KIND[kind], phrase(program, event, kind)
        if next_kind == Kind.QUEUE:
            cause, text = "contention", f"{text}, while core {next_core} queues behind it"
        elif next_kind == Kind.PORT:
            cause, text = "link", f"{text}, holding up the port of core {next_core}"
        return cause, f"{text}: {format_ns(ns)}.", None if kind == Kind.ISSUE else program.task_of(event)

    kinds = [_KINDS[number] for number in (keys % len(_KINDS)).tolist()]
    cores = program.events["core"][keys // len(_KINDS)].tolist()
    walk = zip(
        rows.tolist(),
        keys.tolist(),
        times.tolist(),
        kinds,
        cores,
        kinds[1:] + kinds[:1],
        cores[1:] + cores[:1],
        strict=True,
    )
    steps: list[Step] = []
    run_ns = run_row = 0
    for position, (row, key, ns, kind, core, next_kind, next_core) in enumerate(walk, 1):
        if kind >= FIRST_BLOCKED:
            continue
        if kind in _OVERHEAD and next_kind in _OVERHEAD and next_core == core and position < len(kinds):
            # A run of tiny steps reads better as one.
            run_ns, run_row = run_ns + ns, run_row if run_ns else row
        elif run_ns:
            text = f"Core {core} issues events and signals: {format_ns(run_ns + ns)}."
            steps.append(Step(core, run_ns + ns, "sync", text, None, run_row))
            run_ns = 0
        else:
            held_up = (next_kind, next_core) if next_kind >= Kind.PORT else (None, -1)
            steps.append(Step(core, ns, *describe(key, ns, *held_up), row))
    return tuple(steps)


def _shown_rows(recording: Recording, keys: Rows) -> Rows:
    """For each key, a span for show that has it, from the middle on if there is one."""
    middle = recording.shown // 2
    rows = np.roll(np.arange(recording.shown), -middle)
    known, first = np.unique(_keys(recording.spans[: recording.shown])[rows], return_index=True)
    return rows[first[np.searchsorted(known, keys).clip(max=len(known) - 1)]]


def _steps_of_spans(program: Program, recording: Recording, rows: Rows) -> tuple[Step, ...]:
    """A step whose own span is not for show points at the same step of another sample."""
    spans = recording.spans
    keys = _keys(spans)[rows]
    times = spans["end"][rows] - spans["start"][rows]
    if (hidden := rows >= recording.shown).any():
        rows = np.where(hidden, _shown_rows(recording, keys), rows)
    return _steps(program, rows, keys, times)


def _last_span(recording: Recording) -> int:
    spans = recording.spans
    own = (spans["core"] == recording.steady.pace.slowest_core) & (spans["kind"] != Kind.MESSAGE.value)
    return int(np.flatnonzero(own)[-1]) if own.any() else len(spans) - 1


def _turns(keys: Rows, samples: int) -> int:
    """How many times over a closed walk runs one loop of whole samples."""
    most = gcd(len(keys), samples)
    fitting = (turns for turns in range(most, 0, -1) if most % turns == 0)
    return next(turns for turns in fitting if (keys.reshape(turns, -1) == keys[: len(keys) // turns]).all())


def proved_cycle(program: Program, recording: Recording) -> CriticalCycle:
    """Walk until the same span recurs at the same phase of the repeat."""
    window, base, steady = recording.window, recording.window_start, recording.steady
    size = len(window)
    parents = window["parent"].astype(np.int64) - base
    seen: dict[int, int] = {}
    phase = _last_span(recording) - base
    while phase not in seen:
        seen[phase] = len(seen)
        phase = parents.item(phase) % size
    phases = np.array(list(seen)[seen[phase] :][::-1])
    samples = -int((parents[phases] // size).sum()) * steady.pace.samples
    on_cycle = np.zeros(size, np.bool_)
    on_cycle[phases] = True
    overlay = np.flatnonzero(on_cycle[(np.arange(recording.shown) - base) % size])
    # Each step is shown at its first time after the trace is well under way, and a task comes first.
    anchor = recording.shown // 3
    rows = anchor + (base + phases - anchor) % size
    first = int((rows + len(recording.spans) * (window["kind"][phases] != Kind.WORK.value)).argmin())
    rows = np.roll(np.where(rows < len(recording.spans), rows, rows - size), -first)
    turns = _turns(_keys(window)[np.roll(phases, -first)], samples)
    steps = _steps_of_spans(program, recording, rows[: len(rows) // turns])
    return CriticalCycle(samples // turns, True, steps, overlay)


def measured_cycle(program: Program, recording: Recording) -> CriticalCycle:
    """The same walk over the recorded rounds, cut to the longest stretch between two runs of one step."""
    spans = recording.spans
    parents = spans["parent"]
    chain = [_last_span(recording)]
    while (parent := parents.item(chain[-1])) >= 0:
        chain.append(parent)
    rows = np.array(chain[::-1])
    _, firsts, alike = np.unique(_keys(spans)[rows], return_index=True, return_inverse=True)
    rounds = spans["round"][rows]
    gained = rounds - rounds[firsts[alike]]
    end = int(gained.argmax())
    steps = _steps_of_spans(program, recording, rows[firsts[alike[end]] : end] if gained[end] else rows)
    samples = max(round(sum(step.ns for step in steps) / recording.steady.ns), 1)
    return CriticalCycle(samples, False, steps, rows[rows < recording.shown])


def dependency_cycle(program: Program, recording: Recording, bound: DependencyBound) -> CriticalCycle:
    """The cycle of a part whose dependencies alone set its period."""
    events, kinds, times = bound.steps.T
    keys = events * len(_KINDS) + kinds
    overlay = np.flatnonzero(np.isin(_keys(recording.spans[: recording.shown]), keys))
    return CriticalCycle(
        bound.samples, True, _steps(program, _shown_rows(recording, keys), keys, times), overlay
    )
