"""Time a program on a target: its period, and why it is what it is."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from pimviz.hardware.transfers import chip_of, without_issue
from pimviz.model.errors import InputError
from pimviz.model.limits import check_count
from pimviz.model.program import Program
from pimviz.model.target import Target
from pimviz.timing.engine.machine import NEVER, TOO_LONG, Machine, State, copy_of, load, new_machine
from pimviz.timing.engine.simulator import ALL_PARTS, Stop, advance, reset
from pimviz.timing.engine.spans import SPAN
from pimviz.timing.engine.trace import Trace, recorded, tracing
from pimviz.timing.explain.critical_cycle import dependency_cycle, measured_cycle, no_cycle, proved_cycle
from pimviz.timing.period.deadlock import Deadlock, stuck_cores
from pimviz.timing.period.estimate import LEAST_MARGIN
from pimviz.timing.period.groups import part_by_groups
from pimviz.timing.period.recording import (
    SHOWN_EVENTS,
    USES,
    Recording,
    loaded_latency,
    memory_utilisation,
    record,
    time_shares,
)
from pimviz.timing.period.steady import Steady, TooUneven, settle
from pimviz.timing.period.structure import Structure
from pimviz.timing.result import CriticalCycle, Period, Tie, Timing

MIN_ROUNDS, MAX_ROUNDS = 16, 10_000_000
MAX_TRACED_EVENTS = 10_000_000
_MOST_HELD = 8


def loaded_machine(program: Program, target: Target) -> Machine:
    """Raises InputError if the program does not suit the target, or its times would overflow."""
    program.check(target)
    machine = new_machine(target.cores, len(program.events), len(program.registers))
    chip = chip_of(without_issue(target) if program.of_instructions else target)
    if not load(machine, chip, program.events, program.starts, program.registers):
        raise InputError(TOO_LONG)
    return machine


def _ns(run: Steady) -> Fraction | float:
    return run.ns if run.exact is None else run.exact


class _Runs:
    """Every part of a program, settled under both tie orders."""

    def __init__(self, program: Program, target: Target, rounds: int | None, most_held: int = 0) -> None:
        if rounds is not None and not MIN_ROUNDS <= rounds <= MAX_ROUNDS:
            raise InputError(f"rounds is {rounds:,}, but should be from {MIN_ROUNDS} to {MAX_ROUNDS:,}.")
        self.program, self.rounds, self._most_held = program, rounds, most_held
        self.machine = loaded_machine(program, target)
        # What sharing the memory may add to the period of parts that had to be timed apart.
        self.queueing_ns = 0
        try:
            self._settle_parts()
        except TooUneven:
            self.queueing_ns = part_by_groups(self.machine, self.structure.groups)
            if not self.queueing_ns:
                raise
            self._settle_parts()

    def _settle_parts(self) -> None:
        self.structure = Structure(self.program, self.machine)
        self.low: list[Steady] = []
        self.high: list[Steady] = []
        # Machines still in the steady state of a part and a tie order. The others are run again if wanted.
        self.held: dict[tuple[int, bool], Machine] = {}
        self.events = 0
        for part in range(self.machine.clock["parts"][0]):
            self.low.append(self._settle(part, highest_first=False))
            self.high.append(self._settle(part, highest_first=True) if self.low[-1].tied else self.low[-1])

    def _settle(self, part: int, highest_first: bool) -> Steady:
        machine = self.machine
        if len(self.held) < self._most_held:
            machine = self.held[part, highest_first] = copy_of(machine)
        steady = settle(self.structure, machine, part, highest_first, self.rounds)
        self.events += steady.events
        self.rounds = None if steady.interrupted else self.rounds
        return steady

    @cached_property
    def period(self) -> Period:
        runs = self.low + self.high
        if self.queueing_ns or any(run.exact is None for run in runs):
            ns, lowest, highest = (
                max(ends) for ends in zip(*((run.ns, *run.interval) for run in runs), strict=True)
            )
            interval = lowest, max(highest + self.queueing_ns, ns * (1 + LEAST_MARGIN))
            return Period(
                "estimated", ns, None, interval, None, self.events, any(run.interrupted for run in runs)
            )
        low, high = (Fraction(max(map(_ns, tie), default=0)) for tie in (self.low, self.high))
        exact = max(low, high)
        by_tie: dict[Tie, Fraction] = {"low": low, "high": high}
        return Period("proved", float(exact), exact, (float(exact), float(exact)), by_tie, self.events)

    def recordings(self) -> list[Recording]:
        """Each part under its slower tie order, the slowest part first."""
        chosen = [max(low, high, key=_ns) for low, high in zip(self.low, self.high, strict=True)]
        recordings: list[Recording] = []
        for steady in sorted((run for run in chosen if run.ns), key=_ns, reverse=True):
            machine = self.held.get((steady.part, steady.highest_first), self.machine)
            if machine is self.machine:
                settle(self.structure, machine, steady.part, steady.highest_first, self.rounds)
            most_shown = SHOWN_EVENTS // (len(chosen) if recordings else 1)
            recordings.append(record(machine, steady, self.period.ns, most_shown))
        return recordings

    def critical_cycle(self, slowest: Recording) -> CriticalCycle:
        exact = self.period.exact is not None
        if slowest.repeats:
            return replace(proved_cycle(self.program, slowest), exact=exact)
        if slowest.steady.bound:
            return replace(dependency_cycle(self.program, slowest, slowest.steady.bound), exact=exact)
        return measured_cycle(self.program, slowest)


def _joined(program: Program, recordings: list[Recording]) -> Trace:
    if len(recordings) == 1 and 2 * recordings[0].shown > len(recordings[0].spans):
        return Trace(program, recordings[0].spans[: recordings[0].shown], (0, recordings[0].end_ns))
    spans, offset = np.empty(sum(recording.shown for recording in recordings), SPAN), 0
    for recording in recordings:
        block = spans[offset : offset + recording.shown]
        block[:] = recording.spans[: recording.shown]
        block["parent"] += offset * (block["parent"] >= 0)
        offset += recording.shown
    # A part far faster than the slowest runs out of events early, and must not shrink the window to nothing.
    ends = [recording.end_ns for recording in recordings] or [0]
    return Trace(program, spans, (0, min(end for end in ends if 3 * end >= ends[0])))


def _run_rounds(machine: Machine) -> bool:
    """Whether every core got through its rounds."""
    if advance(machine, NEVER, NEVER, False) == Stop.OVERFLOW:
        raise InputError(TOO_LONG)
    return not (machine.cores["state"] != State.OFF).any()


def _finish_ns(machine: Machine) -> int:
    return int(max(machine.cores["clock"].max() - machine.clock["issue_ns"][0], 0))


def first_round_ns(machine: Machine) -> int | None:
    """When every core of a loaded machine has run its list once, or None if one round cannot finish alone."""
    reset(machine, ALL_PARTS, False, 1)
    return _finish_ns(machine) if _run_rounds(machine) else None


def single_round_ns(program: Program, target: Target) -> int | None:
    """That figure of `simulate` alone. Raises InputError."""
    return first_round_ns(loaded_machine(program, target))


def measure(program: Program, target: Target, *, rounds: int | None = None) -> Period:
    """The period that `simulate` gives, without the explanation. Raises Deadlock or InputError."""
    return _Runs(program, target, rounds).period


def period_and_latency(program: Program, target: Target) -> tuple[Period, int | None]:
    """What `measure` and `single_round_ns` give."""
    runs = _Runs(program, target, None)
    return runs.period, first_round_ns(runs.machine)


def simulate(program: Program, target: Target, *, rounds: int | None = None) -> Timing:
    """Time a program under both tie orders, and explain its period.

    A program whose state does not repeat runs for `rounds` rounds, or a number that suits its size.
    Raises Deadlock, or InputError if it does not suit the target or its times would overflow.

    >>> from pimviz.hardware.presets import PRESETS
    >>> program = Program.from_json({"cores": [[{"op": "work", "ns": 98}]]})
    >>> simulate(program, PRESETS["puma"]).period.exact
    Fraction(100, 1)
    """
    runs = _Runs(program, target, rounds, _MOST_HELD)
    period, recordings = runs.period, runs.recordings()
    trace = _joined(program, recordings)
    latencies = [loaded_latency(recording, program, runs.structure.groups) for recording in recordings]
    shares = sum(map(time_shares, recordings), np.zeros((target.cores, len(USES))))
    shares[shares.sum(axis=1) == 0, -1] = 1
    cycle = runs.critical_cycle(recordings[0]) if recordings else no_cycle(program)
    rates = sum((each.steady.rates for each in recordings), np.zeros(target.cores))
    return Timing(
        period=period,
        loaded_latency_ns=None if None in latencies else max(filter(None, latencies), default=0),
        single_round_ns=first_round_ns(runs.machine),
        lower_bound_ns=float(runs.structure.bound().ns),
        memory_utilisation=max(map(memory_utilisation, recordings), default=0.0),
        memory_ns=int(runs.machine.ops["access_ns"][: len(program.events)].sum()),
        critical_cycle=cycle,
        core_time=tuple(dict(zip(USES, row, strict=True)) for row in (shares * period.ns).tolist()),
        core_rounds=tuple((rates * period.ns).tolist()),
        trace=trace,
    )


def trace_rounds(program: Program, target: Target, rounds: int, *, must_finish: bool = True) -> Trace:
    """From time 0, run each core's list `rounds` times, lowest core first.

    Raises Deadlock if a core is left waiting, unless `must_finish` is off: cores that run at different
    rates do not finish together.
    """
    check_count(rounds * len(program.events), MAX_TRACED_EVENTS, "traced events")
    machine = loaded_machine(program, target)
    reset(machine, ALL_PARTS, False, max(rounds, 0))
    machine = tracing(machine, rounds * len(program.events))
    finished = _run_rounds(machine)
    trace = Trace(program, recorded(machine), (0, _finish_ns(machine)))
    if must_finish and not finished:
        raise Deadlock(stuck_cores(program, machine), trace)
    return trace
