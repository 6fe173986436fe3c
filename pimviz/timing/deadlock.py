"""Which cores can never go on, and the loop of events that holds them."""

from dataclasses import dataclass

import numpy as np

from pimviz.model.errors import PimvizError
from pimviz.model.program import Op, Program
from pimviz.model.units import listed
from pimviz.timing.machine import Machine, State
from pimviz.timing.trace import Trace

_MOST_NAMED = 8


@dataclass(frozen=True)
class Blocked:
    """A core that is stuck in an event, a row of `Program.events`."""

    core: int
    event: int
    since_ns: int
    waits_for: int | None
    text: str


class Deadlock(PimvizError):
    """Some cores can never go on. `loop` is the cause, and `stuck` has those behind it too."""

    def __init__(self, stuck: tuple[Blocked, ...], trace: Trace) -> None:
        super().__init__(stuck, trace)
        self.stuck, self.trace = stuck, trace
        by_core = {blocked.core: blocked for blocked in stuck}
        walk: list[Blocked] = []
        step: Blocked | None = stuck[0]
        while step and step not in walk:
            walk.append(step)
            step = None if step.waits_for is None else by_core.get(step.waits_for)
        self.loop = tuple(walk[walk.index(step) :] if step else walk[-1:])

    def __str__(self) -> str:
        sentences = [blocked.text for blocked in self.loop[:_MOST_NAMED]]
        if len(self.loop) > _MOST_NAMED:
            sentences.append(f"The loop closes through {len(self.loop) - _MOST_NAMED} more cores.")
        if behind := sorted(
            {blocked.core for blocked in self.stuck} - {blocked.core for blocked in self.loop}
        ):
            sentences.append(f"Also stuck: core{'s' * (len(behind) > 1)} {listed(behind)}.")
        return "Deadlock. " + " ".join(sentences)


def _releasers(program: Program, core: int, event: int) -> list[int]:
    """The cores that have an event which could release this one."""
    events = program.events
    _, op, _, peer, register, _, _ = events[event].item()
    if op == Op.WAIT:
        releasing = (events["op"] == Op.SIGNAL) & (events["register"] == register)
        return sorted(set(events["core"][releasing].tolist()))
    theirs = events[events["core"] == peer]
    matching = (theirs["op"] == (Op.RECEIVE if op == Op.SEND else Op.SEND)) & (theirs["peer"] == core)
    return [peer] if matching.any() else []


def _blocked(program: Program, machine: Machine, core: int, waits_for: int | None) -> Blocked:
    event = int(machine.cores["pc"][core])
    text = f"Core {core} is stuck at its event {event - program.starts[core]}, a {program.describe(event)}, "
    if waits_for is not None:
        text += f"which needs core {waits_for} to go on."
    elif program.events["op"][event] == Op.WAIT:
        text += "which no core signals. Add the signal, or remove the wait."
    else:
        text += "which that core has no event to meet. Add one, or remove this one."
    return Blocked(core, event, int(machine.cores["clock"][core]), waits_for, text)


def stuck_cores(program: Program, machine: Machine) -> tuple[Blocked, ...]:
    """The blocked cores that no running core and no signal in flight can ever release."""
    cores = machine.cores
    blocked = np.flatnonzero(cores["state"] >= State.WAITING).tolist()
    releasers = {core: _releasers(program, core, cores["pc"][core]) for core in blocked}
    moving = (cores["state"] > State.OFF) & (cores["state"] <= State.AT_MEMORY)
    live = np.flatnonzero(moving | (cores["in_flight"] > 0)).tolist()
    released: dict[int, list[int]] = {}
    for core, others in releasers.items():
        for other in others:
            released.setdefault(other, []).append(core)
    while live:
        for core in released.pop(live.pop(), ()):
            releasers.pop(core, None)
            live.append(core)
    return tuple(
        _blocked(program, machine, core, min(others, key=lambda other: other not in releasers, default=None))
        for core, others in releasers.items()
    )
