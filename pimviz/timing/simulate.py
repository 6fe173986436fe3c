"""Time a program on a target: its period, and why it is what it is."""

from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from pimviz.model.errors import InputError
from pimviz.model.limits import check_count
from pimviz.model.program import Program
from pimviz.model.target import Target
from pimviz.timing.costs import chip_of
from pimviz.timing.deadlock import Deadlock, stuck_cores
from pimviz.timing.dependencies import DependencyBound, dependency_bound
from pimviz.timing.explain import NO_CYCLE, dependency_cycle, measured_cycle, proved_cycle
from pimviz.timing.machine import NEVER, Machine, State, load, new_machine
from pimviz.timing.recording import (
    USES,
    Recording,
    latency,
    memory_utilisation,
    record,
    talking_groups,
    time_shares,
)
from pimviz.timing.result import CriticalCycle, Period, Tie, Timing
from pimviz.timing.simulator import ALL_PARTS, Stop, advance, reset
from pimviz.timing.spans import SPAN
from pimviz.timing.steady import TOO_LONG, Steady, settle
from pimviz.timing.trace import Trace, recorded, tracing

MAX_ROUNDS = 10_000_000
MAX_TRACED_EVENTS = 10_000_000


def loaded_machine(program: Program, target: Target) -> Machine:
    """Raises InputError if the program does not suit the target, or its times would overflow."""
    program.check(target)
    machine = new_machine(target.cores, len(program.events), len(program.registers))
    if not load(machine, chip_of(target), program.events, program.starts, program.registers):
        raise InputError(TOO_LONG)
    return machine


def _slowest(runs: list[Steady]) -> Steady:
    return max(runs, key=lambda run: run.ns if run.exact is None else run.exact)


class _Runs:
    """Every part of a program, settled under both tie orders."""

    def __init__(self, program: Program, target: Target, rounds: int | None) -> None:
        if rounds is not None and not 16 <= rounds <= MAX_ROUNDS:
            raise InputError(f"rounds is {rounds:,}, but should be from 16 to {MAX_ROUNDS:,}.")
        self.program, self.target, self.rounds = program, target, rounds
        self.machine = loaded_machine(program, target)
        self.low: list[Steady] = []
        self.high: list[Steady] = []
        # The machine that each tie order used last, still in that run's steady state.
        self.held: dict[bool, tuple[Steady, Machine]] = {}
        self.events = 0
        for part in range(self.machine.clock["parts"][0]):
            self.low.append(self._settle(part, highest_first=False))
            self.high.append(self._settle(part, highest_first=True) if self.low[-1].tied else self.low[-1])

    def _settle(self, part: int, highest_first: bool) -> Steady:
        machine = loaded_machine(self.program, self.target) if highest_first else self.machine
        steady = settle(self.program, machine, part, highest_first, self.rounds)
        self.held[highest_first] = steady, machine
        self.events += steady.events
        return steady

    @cached_property
    def bound(self) -> DependencyBound:
        return dependency_bound(self.program, self.machine)

    @cached_property
    def period(self) -> Period:
        runs = self.low + self.high
        if all(run.exact is not None for run in runs):
            low, high = (
                max((run.exact or Fraction(0) for run in tie), default=Fraction(0))
                for tie in (self.low, self.high)
            )
        elif self.bound.complete:
            low = high = self.bound.ns
        else:
            least = float(self.bound.ns)
            ns, lowest, highest = (
                max(least, *ends) for ends in zip(*((run.ns, *run.interval) for run in runs), strict=True)
            )
            return Period("estimated", ns, None, (lowest, highest), None, self.events)
        exact = max(low, high)
        by_tie: dict[Tie, Fraction] = {"low": low, "high": high}
        return Period("proved", float(exact), exact, (float(exact), float(exact)), by_tie, self.events)

    def recordings(self) -> list[Recording]:
        """Each part under its slower tie order, the slowest part first."""
        chosen = [_slowest([low, high]) for low, high in zip(self.low, self.high, strict=True)]
        recordings = []
        for steady in sorted((run for run in chosen if run.ns), key=lambda run: -(run.exact or run.ns)):
            if self.held[steady.highest_first][0] is not steady:
                self._settle(steady.part, steady.highest_first)
            recordings.append(record(self.held[steady.highest_first][1], steady, self.period.ns))
        return recordings

    def critical_cycle(self, recordings: list[Recording], trace: Trace) -> CriticalCycle:
        exact = self.period.exact
        if not recordings:
            return NO_CYCLE
        if recordings[0].steady.exact is None:
            if exact is None:
                return measured_cycle(self.program, recordings[0])
        elif exact in (None, recordings[0].steady.exact):
            return replace(proved_cycle(self.program, recordings[0]), exact=exact is not None)
        return dependency_cycle(self.program, trace.spans, self.bound)


def _joined(program: Program, recordings: list[Recording]) -> Trace:
    blocks, offset = [np.empty(0, SPAN)], 0
    for recording in recordings:
        blocks.append(recording.spans.copy())
        blocks[-1]["parent"] += offset * (recording.spans["parent"] >= 0)
        offset += len(recording.spans)
    return Trace(program, np.concatenate(blocks), (0, recordings[0].end_ns if recordings else 0))


def _run_rounds(machine: Machine) -> bool:
    """Whether every core got through its rounds."""
    if advance(machine, NEVER, NEVER, False) == Stop.OVERFLOW:
        raise InputError(TOO_LONG)
    return not (machine.cores["state"] != State.OFF).any()


def _finish_ns(machine: Machine) -> int:
    return int(max(machine.cores["clock"].max() - machine.clock["issue_ns"][0], 0))


def measure(program: Program, target: Target, *, rounds: int | None = None) -> Period:
    """The period that `simulate` gives, without the explanation. Raises Deadlock or InputError."""
    return _Runs(program, target, rounds).period


def simulate(program: Program, target: Target, *, rounds: int | None = None) -> Timing:
    """Time a program under both tie orders, and explain its period.

    A program whose state does not repeat runs for `rounds` rounds, or a number that suits its size.
    Raises Deadlock, or InputError if it does not suit the target or its times would overflow.

    >>> from pimviz.model.presets import PRESETS
    >>> program = Program.from_json({"cores": [[{"op": "work", "ns": 97}]]})
    >>> simulate(program, PRESETS["puma"]).period.exact
    Fraction(100, 1)
    """
    runs = _Runs(program, target, rounds)
    period, recordings = runs.period, runs.recordings()
    trace = _joined(program, recordings)
    groups = talking_groups(program, runs.machine)
    latencies = [latency(recording, groups) for recording in recordings]
    shares = sum(map(time_shares, recordings), np.zeros((target.cores, len(USES))))
    shares[shares.sum(axis=1) == 0, -1] = 1
    cycle = runs.critical_cycle(recordings, trace)
    reset(runs.machine, ALL_PARTS, False, 1)
    return Timing(
        period=period,
        latency_ns=None if None in latencies else max(filter(None, latencies), default=0),
        single_round_ns=_finish_ns(runs.machine) if _run_rounds(runs.machine) else None,
        lower_bound_ns=float(runs.bound.ns),
        memory_utilisation=max(map(memory_utilisation, recordings), default=0.0),
        critical_cycle=cycle,
        core_time=tuple(dict(zip(USES, row, strict=True)) for row in (shares * period.ns).tolist()),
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
