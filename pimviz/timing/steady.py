"""Run one part of a program, under one tie order, until its period is proved or can be estimated."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pimviz.model.errors import InputError
from pimviz.model.program import Op, Program
from pimviz.timing.deadlock import deadlock_of, stuck_cores
from pimviz.timing.dependencies import DependencyBound, dependency_bound
from pimviz.timing.drift import jump_drift
from pimviz.timing.estimate import Estimate, Marks
from pimviz.timing.groups import groups_of
from pimviz.timing.machine import NEVER, TOO_LONG, Machine, running_cores
from pimviz.timing.simulator import Stop, advance, reset

# An unproved part runs for about this many events, within these rounds of its slowest core.
EVENT_BUDGET = 300_000
LEAST_ROUNDS, MOST_ROUNDS = 512, 65_536
# It runs up to this many times as long while its interval is wider than `_TIGHT`.
MOST_EXTENSION = 4
_TIGHT = 0.01
# A very large program gets fewer rounds, so that its run stays within this many events.
_MOST_EVENTS, _FEWEST_ROUNDS = 40_000_000, 32
# Cores that run far faster than the slowest may take this many events on top.
_SPARE_EVENTS = 20_000_000
_MARKS = 16
_MOST_JUMPS = 32

_TOO_UNEVEN = (
    f"some cores run over {_SPARE_EVENTS:,} events while the slowest finishes a few rounds, which is too "
    "uneven to time. Make the fast cores wait for the slow ones."
)


@dataclass(frozen=True, kw_only=True)
class Steady:
    """A part's long-run behaviour, after `events` were simulated.

    Each core runs its `gains` rounds in `gains_ns`. If `repeat_events` is not 0, that is exact: the state
    repeats after so many events. A period that is exact without a repeat comes from `bound`.
    """

    part: int
    highest_first: bool
    tied: bool
    events: int
    ns: float
    exact: Fraction | None
    interval: tuple[float, float]
    slowest_core: int
    gains: NDArray[np.int64]
    gains_ns: int
    events_a_sample: int
    repeat_events: int = 0
    bound: DependencyBound | None = None


def round_limit(events_a_round: int) -> int:
    """The rounds that an unproved part runs before its first estimate."""
    rounds = min(max(EVENT_BUDGET // events_a_round, LEAST_ROUNDS), MOST_ROUNDS)
    return max(min(rounds, _MOST_EVENTS // MOST_EXTENSION // events_a_round), _FEWEST_ROUNDS)


class _Run:
    def __init__(self, program: Program, machine: Machine, part: int, highest_first: bool) -> None:
        self.program, self.machine, self.part = program, machine, part
        self.clock = machine.clock[0]
        reset(machine, part, highest_first, NEVER)
        own = machine.cores["part"] == part
        self.events_a_round = int((machine.cores["end"] - machine.cores["first"])[own].sum())
        self.jumps = self.jumped_rounds = 0

    @property
    def rounds(self) -> int:
        """The slowest core's rounds, less those jumped over."""
        return max(int(self.clock["slowest_round"]), 0) - self.jumped_rounds

    @cached_property
    def complete_bound(self) -> DependencyBound | None:
        """The part's dependencies, if they alone set its period."""
        cores = self.program.events["core"]
        users = cores[(self.machine.ops["access_ns"] > 0) & (self.machine.cores["part"][cores] == self.part)]
        if len(users) and users[0] != users[-1]:
            return None
        bound = dependency_bound(self.program, self.machine, self.part)
        return bound if bound.complete else None

    def advance(self, rounds: int, most_events: int) -> Stop:
        """Run until `rounds` are done, looking out for a deadlock that leaves other cores running."""
        clock = self.clock
        while True:
            events = int(clock["events"])
            allowance = max(4 * (rounds - self.rounds + 64) * self.events_a_round, events // 2)
            pause = min(most_events, events + allowance)
            stop = Stop(advance(self.machine, rounds + self.jumped_rounds, pause, True))
            if stop == Stop.REPEATED or self.rounds >= rounds:
                return stop
            if stuck_cores(self.program, self.machine):
                raise deadlock_of(self.program, self.machine)
            uneven = clock["events"] > 2 * EVENT_BUDGET
            if stop != Stop.PAUSED or clock["events"] >= most_events or (uneven and self.complete_bound):
                return stop

    def jump(self) -> bool:
        jumped = jump_drift(self.machine) if self.jumps < _MOST_JUMPS else 0
        self.jumps += jumped > 0
        self.jumped_rounds += jumped
        return jumped > 0

    def refuse_unfed(self, draining: NDArray[np.bool_]) -> None:
        """A register that drains and that nothing signals makes a deadlock only a matter of time."""
        events, unfed = self.program.events, draining.copy()
        unfed[events["register"][events["op"] == Op.SIGNAL]] = False
        if unfed.any():
            self.machine.registers["preset"][: len(unfed)][unfed] = 0
            raise deadlock_of(self.program, self.machine, shortened=True)

    def result(self, found: Estimate, exact: Fraction | None, repeat_events: int = 0) -> Steady:
        events, samples = int(self.clock["events"]), int(found.gains[found.slowest_core])
        ns = found.ns if exact is None else float(exact)
        return Steady(
            part=self.part,
            highest_first=bool(self.clock["highest_first"]),
            tied=bool(self.clock["tied"]),
            events=events,
            ns=ns,
            exact=exact,
            interval=found.interval if exact is None else (ns, ns),
            slowest_core=found.slowest_core,
            gains=found.gains,
            gains_ns=found.gains_ns,
            events_a_sample=1
            + (repeat_events // samples if repeat_events else events // max(self.rounds, 1)),
            repeat_events=repeat_events,
            bound=None if repeat_events or not exact else self.complete_bound,
        )

    def repeated(self) -> Steady:
        clock, cores, running = self.clock, self.machine.cores, running_cores(self.machine)
        gains = np.zeros(len(cores), np.int64)
        if not len(running):
            return self.result(Estimate(0, (0, 0), 0, gains, 0), Fraction(0))
        gains[running] = (cores["round"] - cores["saved_round"])[running]
        slowest, ns = int(running[gains[running].argmin()]), int(clock["now"] - clock["saved_now"])
        exact = Fraction(ns, int(gains[slowest]))
        return self.result(
            Estimate(0, (0, 0), slowest, gains, ns), exact, int(clock["events"] - clock["saved_events"])
        )

    def so_far(self) -> Estimate:
        """What a run shows that is too short to estimate from."""
        rounds, running = self.machine.cores["round"], running_cores(self.machine)
        return Estimate(0, (0, 0), int(running[rounds[running].argmin()]), rounds + 1, int(self.clock["now"]))


def settle(program: Program, machine: Machine, part: int, highest_first: bool, rounds: int | None) -> Steady:
    """Raises Deadlock, or InputError if times overflow. The machine is left in the steady state."""
    run, marks = _Run(program, machine, part, highest_first), Marks(machine)
    limit = rounds or round_limit(run.events_a_round)
    last = rounds or limit * MOST_EXTENSION
    stride, most_events = -(-limit // _MARKS), 2 * last * run.events_a_round + _SPARE_EVENTS
    groups, drifting = None, False
    while True:
        to_round = min(run.rounds + stride, last)
        stop = run.advance(to_round, most_events)
        if stop in (Stop.REPEATED, Stop.STILL):
            return run.repeated()
        marks.add()
        cut_short = run.rounds < to_round
        ended = cut_short or to_round == last
        if not ended and (drifting or len(marks) % _MARKS == 2):
            drifting = run.jump()
        if not ended and (rounds or drifting or run.rounds < limit or len(marks) % (_MARKS // 2)):
            continue
        run.refuse_unfed(marks.draining())
        groups = groups or groups_of(program, len(machine.cores))
        found = marks.estimate(groups)
        if run.complete_bound:
            return run.result(found or run.so_far(), run.complete_bound.ns)
        if found and (ended or found.interval[1] - found.interval[0] <= _TIGHT * found.ns):
            return run.result(found, None)
        if ended:
            raise InputError(TOO_LONG if stop == Stop.OVERFLOW else _TOO_UNEVEN)
