"""Run one part of a program, under one tie order, until its period is proved or can be estimated."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from pimviz.model.errors import InputError
from pimviz.model.program import Op, Program
from pimviz.timing.deadlock import Deadlock, stuck_cores
from pimviz.timing.machine import NEVER, Machine, State
from pimviz.timing.simulator import Stop, advance, reset
from pimviz.timing.trace import Trace, recorded, tracing

# An unproved part runs for about this many events, within these rounds of its slowest core.
EVENT_BUDGET = 400_000
LEAST_ROUNDS, MOST_ROUNDS = 256, 65_536
# It runs up to this many times longer while its estimate is loose or a register is draining.
MOST_EXTENSION = 8
# Cores that run far faster than the slowest may take this many events on top.
_SPARE_EVENTS = 20_000_000
_BATCHES = 16
_TIGHT = 0.005
_LEAST_MARGIN = 0.002
_DEADLOCK_TRACE_EVENTS = 50_000

TOO_LONG = "the program's times are too large to simulate exactly. Check the units of costs and sizes."


@dataclass(frozen=True)
class Steady:
    """A part's long-run behaviour. If proved, it repeats every `rounds` of the laggard, or `samples`."""

    part: int
    highest_first: bool
    ns: float
    exact: Fraction | None
    interval: tuple[float, float]
    slowest_core: int
    rounds: int
    samples: int
    window_events: int
    events: int
    tied: bool


def _running(machine: Machine) -> NDArray[np.int64]:
    states = machine.cores["state"]
    return np.flatnonzero((states != State.OFF) & (states != State.SPINNING))


def _deadlock(program: Program, machine: Machine) -> Deadlock:
    """Run again with a trace, keeping the last stretch before the deadlock."""
    clock = machine.clock[0]
    stuck = stuck_cores(program, machine)
    end, total = max(blocked.since_ns for blocked in stuck), int(clock["events"])
    reset(machine, int(clock["part"]), bool(clock["highest_first"]), NEVER)
    traced, began, stop = tracing(machine, _DEADLOCK_TRACE_EVENTS), 0, Stop.PAUSED.value
    while stop == Stop.PAUSED and clock["now"] <= end + end // 4 and clock["events"] < total + 1:
        if clock["events"] - began > _DEADLOCK_TRACE_EVENTS * 0.9:
            traced, began = tracing(machine, _DEADLOCK_TRACE_EVENTS), int(clock["events"])
        stop = advance(traced, NEVER, int(clock["events"]) + max(50, total // 10_000), True)
    spans = recorded(traced)
    start = int(spans["start"].min()) if began and len(spans) else 0
    return Deadlock(stuck, Trace(program, spans, (start, int(spans["end"].max(initial=end)))))


def _run(program: Program, machine: Machine, to_round: int, to_event: int) -> Stop:
    """Advance, looking out for a deadlock that leaves other cores running."""
    clock = machine.clock[0]
    while True:
        allowance = 4 * (to_round - clock["slowest_round"] + 64) * clock["events_a_round"]
        pause = min(to_event, int(clock["events"] + max(allowance, clock["events"] // 2)))
        stop = Stop(advance(machine, to_round, pause, True))
        suspicious = stop != Stop.REPEATED and clock["slowest_round"] < to_round
        if suspicious and stuck_cores(program, machine):
            raise _deadlock(program, machine)
        if stop != Stop.PAUSED or not suspicious or clock["events"] >= to_event:
            return stop


def _mean_periods(marks: NDArray[np.void]) -> NDArray[np.float64]:
    return (marks["began"][-1] - marks["began"][0]) / np.maximum(marks["round"][-1] - marks["round"][0], 1)


def _estimate(marks: NDArray[np.void]) -> tuple[int, float, float]:
    """The slowest core's column, its mean over the later half of the marks, and a margin for that mean."""
    later = marks[len(marks) // 2 :] if len(marks) > 2 else marks
    means = _mean_periods(later)
    slowest = int(means.argmax())
    batches = np.diff(later["began"][:, slowest]) / np.maximum(np.diff(later["round"][:, slowest]), 1)
    drift = abs(_mean_periods(marks[len(marks) // 4 :])[slowest] - means[slowest])
    noise = 2.5 * batches.std() / np.sqrt(max(len(batches) - 1, 1))
    return slowest, float(means[slowest]), float(noise + 2 * drift + _LEAST_MARGIN * means[slowest])


def _draining(levels: list[NDArray[np.int64]]) -> NDArray[np.bool_]:
    """The registers that have fallen from mark to mark, so that the present rate cannot last."""
    recent = np.array(levels[len(levels) // 2 :])
    return (np.diff(recent, axis=0) <= 0).all(axis=0) & (recent[0] - recent[-1] > 1) & (recent[-1] > 0)


def settle(program: Program, machine: Machine, part: int, highest_first: bool, rounds: int | None) -> Steady:
    """Raises Deadlock, or InputError if times overflow. The machine is left in the steady state."""
    clock = machine.clock[0]
    reset(machine, part, highest_first, NEVER)
    own = machine.cores[machine.cores["part"] == part]
    events_a_round = int((own["end"] - own["first"]).sum())
    limit = rounds or min(max(EVENT_BUDGET // events_a_round, LEAST_ROUNDS), MOST_ROUNDS)
    last = rounds or limit * MOST_EXTENSION
    stride, most_events = -(-limit // _BATCHES), 2 * last * events_a_round + _SPARE_EVENTS
    registers = machine.registers[: len(program.registers)]
    marks, levels = [], []
    while True:
        to_round = min(int(max(clock["slowest_round"], 0)) + stride, last)
        stop = _run(program, machine, to_round, most_events)
        if stop in (Stop.REPEATED, Stop.STILL) or not len(_running(machine)):
            return _proved(program, machine)
        marks.append(machine.cores.copy())
        levels.append(registers["value"].copy())
        ended = clock["slowest_round"] < to_round or to_round >= last
        if not ended and (rounds or len(marks) % _BATCHES):
            continue
        running, draining = _running(machine), _draining(levels)
        if _drop_unfed(program, registers, draining):
            last += stride * _BATCHES
            continue
        history = np.array([marks[0], *marks] if len(marks) < 2 else marks)[:, running]
        if (history["round"][-1] <= history["round"][len(history) // 2 if len(history) > 2 else 0]).any():
            raise InputError(TOO_LONG if stop == Stop.OVERFLOW else _TOO_UNEVEN)
        slowest, ns, margin = _estimate(history)
        if ended or (margin <= _TIGHT * ns and not draining.any()):
            break
    # A register that is still draining will change the rate, by an amount that no run has shown.
    margin = max(margin, ns) if draining.any() else margin
    window = min(max(60_000 // events_a_round, 8), 64)
    events = int(clock["events"])
    return Steady(
        *(part, highest_first, ns, None, (max(ns - margin, 0.0), ns + margin), int(running[slowest])),
        *(
            window,
            window,
            window * events // max(int(clock["slowest_round"]), 1),
            events,
            bool(clock["tied"]),
        ),
    )


_TOO_UNEVEN = (
    f"some cores run over {_SPARE_EVENTS:,} events while the slowest finishes a few rounds, which is too "
    "uneven to time. Make the fast cores wait for the slow ones."
)


def _drop_unfed(program: Program, registers: NDArray[np.void], draining: NDArray[np.bool_]) -> bool:
    """Empty the draining registers that nothing signals, as their deadlock is only a matter of time."""
    unfed = draining.copy()
    unfed[program.events["register"][program.events["op"] == Op.SIGNAL]] = False
    registers["preset"][unfed] = registers["value"][unfed] = 0
    return bool(unfed.any())


def _proved(program: Program, machine: Machine) -> Steady:
    clock, running = machine.clock[0], _running(machine)
    part, highest_first, events = int(clock["part"]), bool(clock["highest_first"]), int(clock["events"])
    if not len(running):
        return Steady(part, highest_first, 0.0, Fraction(0), (0.0, 0.0), -1, 1, 1, 0, events, False)
    rounds = (machine.cores["round"] - machine.cores["saved_round"])[running]
    if not rounds.all():
        raise _deadlock(program, machine)
    exact = Fraction(int(clock["now"] - clock["saved_now"]), int(rounds.min()))
    return Steady(
        *(part, highest_first, float(exact), exact, (float(exact),) * 2, int(running[rounds.argmin()])),
        *(int(clock["checkpoints"] - clock["saved_checkpoints"]), int(rounds.min())),
        *(events - int(clock["saved_events"]), events, bool(clock["tied"])),
    )
