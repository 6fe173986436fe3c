"""A few periods of a part's steady state, and the latency and utilisation read off them."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from pimviz.model.errors import InputError
from pimviz.model.program import Op, Program
from pimviz.timing.machine import NEVER, Machine, State
from pimviz.timing.simulator import Stop, advance
from pimviz.timing.spans import CAUSE_OF_KIND, CAUSES, Kind
from pimviz.timing.steady import TOO_LONG, Steady
from pimviz.timing.trace import recorded, tracing

_PERIODS = 6
_MOST_EVENTS = 200_000
USES = (*CAUSES, "waiting")
_USE_OF_KIND = np.array([USES.index(CAUSE_OF_KIND.get(kind, "waiting")) for kind in Kind])


@dataclass(frozen=True)
class Recording:
    """Spans whose last `spans_a_window` cover `window_ns`, in which each core ran its `rounds`.

    Time 0 is when every core is covered, which lasts until `end_ns`.
    """

    steady: Steady
    spans: NDArray[np.void]
    spans_a_window: int
    window_ns: int
    rounds: NDArray[np.int64]
    end_ns: int

    @property
    def last_window(self) -> NDArray[np.void]:
        return self.spans[len(self.spans) - self.spans_a_window :]


def record(machine: Machine, steady: Steady, period_ns: float) -> Recording:
    """Go on from the steady state, for a few times `period_ns`."""
    clock, cores = machine.clock[0], machine.cores
    wanted = ceil(_PERIODS * period_ns / (steady.ns * steady.samples))
    # A proof needs two repeats, since the first one's spans have no parents.
    windows = max(min(wanted, _MOST_EVENTS // steady.window_events), 2 if steady.exact else 1)
    running = (cores["state"] != State.OFF) & (cores["state"] != State.SPINNING)
    start, first_round = int(cores["clock"][running].max()), int(clock["slowest_round"])
    traced = tracing(machine, 2 * windows * steady.window_events)
    for to_round in (first_round + (windows - 1) * steady.rounds, first_round + windows * steady.rounds):
        spans_before, began, rounds_before = len(recorded(traced)), int(clock["now"]), cores["round"].copy()
        if to_round > first_round and advance(traced, to_round, NEVER, False) == Stop.OVERFLOW:
            raise InputError(TOO_LONG)
    spans = recorded(traced)
    spans["start"] -= start
    spans["end"] -= start
    spans["round"] -= first_round
    end = int(cores["clock"][running].min()) - start
    rounds = cores["round"] - rounds_before
    return Recording(steady, spans, len(spans) - spans_before, int(clock["now"]) - began, rounds, max(end, 1))


def time_shares(recording: Recording) -> NDArray[np.float64]:
    """For each core, the share of its time that goes to each of `USES`. Zero outside the part."""
    spans = recording.last_window
    ns = (spans["end"] - spans["start"]) * (spans["kind"] != Kind.MESSAGE)
    cells = spans["core"] * len(USES) + _USE_OF_KIND[spans["kind"]]
    totals = np.bincount(cells, ns, len(recording.rounds) * len(USES)).reshape(-1, len(USES))
    return totals / np.maximum(totals.sum(axis=1, keepdims=True), 1)


def memory_utilisation(recording: Recording) -> float:
    spans = recording.last_window
    busy = (spans["end"] - spans["start"])[spans["kind"] == Kind.ACCESS].sum()
    return min(float(busy / max(recording.window_ns, 1)), 1.0)


def talking_groups(program: Program, machine: Machine) -> NDArray[np.int64]:
    """Label the cores that pass samples to each other. Sharing the memory alone does not join them."""
    events = program.events[program.events["peer"] >= 0]
    awaited = np.append(machine.registers["awaited"][: len(program.registers)], 1)
    events = events[(events["op"] != Op.SIGNAL) | (awaited[events["register"]] > 0)]
    labels = np.arange(len(machine.cores))
    while True:
        merged = labels.copy()
        np.minimum.at(merged, events["core"], labels[events["peer"]])
        np.minimum.at(merged, events["peer"], labels[events["core"]])
        if (merged == labels).all():
            return labels
        labels = merged[merged]


def _group_latency(recording: Recording, work: NDArray[np.void]) -> int | None:
    rounds, exact = recording.rounds[work["core"]], recording.steady.exact is not None
    samples, ns = int(rounds.max()), recording.window_ns
    if not samples or rounds.min() < samples - (0 if exact else 1 + samples // 4):
        return None
    if not exact:
        # Samples that the recording holds from first task to last give their latency as it was.
        sample = work["round"] - work["round"].min()
        counts = np.bincount(np.minimum(sample, 2**20))
        whole = np.append(counts == len(np.unique(work["event"])), False)[np.minimum(sample, 2**20)]
        if whole.any():
            work, samples = work[whole], 2**21
    # Otherwise a task of one sample stands for the same task a whole number of windows later.
    windows, phase = np.divmod(work["round"] - work["round"].min(), samples)
    if float(windows.max()) * ns > 2**62:
        return None
    _, phase = np.unique(phase, return_inverse=True)
    first, last = np.full(phase.max() + 1, NEVER), np.full(phase.max() + 1, -NEVER)
    np.minimum.at(first, phase, work["start"] - windows * ns)
    np.maximum.at(last, phase, work["end"] - windows * ns)
    return int((last - first).max())


def latency(recording: Recording, groups: NDArray[np.int64]) -> int | None:
    """The longest time from a sample's first task to its last, or None if it grows without bound."""
    work = recording.last_window[recording.last_window["kind"] == Kind.WORK]
    group_of_work = groups[work["core"]]
    longest = 0
    for group in np.unique(group_of_work):
        if (ns := _group_latency(recording, work[group_of_work == group])) is None:
            return None
        longest = max(longest, ns)
    return longest
