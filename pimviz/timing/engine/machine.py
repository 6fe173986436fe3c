"""The simulator's state, and how a program is loaded into it."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pimviz.hardware.transfers import Chip, issue_gap, price
from pimviz.jit import Row, by_reference, compiled, helper
from pimviz.model.program import Op
from pimviz.model.rows import copied, row_type
from pimviz.timing.engine.spans import SPAN

NEVER = 2**63 - 1
# A register or a port that a zero-time round fills without end.
ENDLESS = 2**61
TOO_LONG = "the program's times are too large to simulate exactly. Check the units of costs and sizes."


class State(IntEnum):
    OFF = 0  # no events, another part, or out of rounds
    RUNNING = 1
    BETWEEN_ROUNDS = 2
    AT_MEMORY = 3
    SPINNING = 4  # its rounds take no time, for ever
    # From here on, only another core can release it.
    WAITING = 5
    SENDING = 6
    RECEIVING = 7


_OP = row_type(
    op=int,  # an `Op`
    peer=int,  # the other core
    register=int,  # a row of `Machine.registers`
    count=int,  # the event's amount
    own_ns=int,  # in the core
    out_ns=int,  # out through its port
    access_ns=int,  # in the shared memory
    back_ns=int,  # the memory's response, or a send's payload
    next_signal=int,  # in the ring of its core's signals
    arrival=int,  # of this signal's latest posting
    span=int,  # of that posting
)
_CORE = row_type(
    first=int,  # its first row of `Machine.ops`
    end=int,  # one past its last
    part=int,  # the group of cores that can affect it
    signals=int,  # in its list
    blocks_on_port=int,  # whether any of its events waits for its port
    state=int,  # a `State`
    pc=int,  # the event at hand
    clock=int,  # its own time, which may be ahead of `now`
    round=int,  # counted from 0
    began=int,  # when this round began
    span=int,  # the last that it spent
    next_ready=int,  # in the list of cores that can go on
    port_free=int,  # when its port can next be used
    port_span=int,  # the last on its port
    in_flight=int,  # signals that have not arrived
    head=int,  # the oldest of them
    head_arrival=int,  # when that one arrives
    head_span=int,  # and its span
    queued_posts=int,  # signals posted since its port was last idle
    port_idled=int,  # whether that happened since the snapshot
    saved_round=int,  # at the snapshot
    saved_in_flight=int,  # likewise
)
_REGISTER = row_type(
    core=int,  # that owns it
    preset=int,  # its value at time 0
    awaited=int,  # whether any event waits on it
    value=int,  # now
    lowest=int,  # the least value since the snapshot, or -1 if a wait has blocked on it
    saved=int,  # its value at the snapshot
)
_CLOCK = row_type(
    parts=int,  # groups of cores that cannot affect each other
    events_a_round=int,  # of all cores
    register_count=int,  # in use
    issue_ns=int,  # between two events of a core
    rank_bits=int,  # for a core in an agenda key
    horizon=int,  # the latest time that a key can hold
    part=int,  # the one being run
    highest_first=int,  # the order of memory accesses that tie
    last_round=int,  # at which cores stop
    now=int,  # the time of the turn at hand
    events=int,  # run so far
    ready=int,  # the first core that can go on, or -1
    tied=int,  # whether two accesses have arrived together
    memory_free=int,  # when the shared memory can next serve
    memory_span=int,  # of its last access
    last_arrival=int,  # of an access
    slowest_round=int,  # the least of the cores' rounds
    laggards=int,  # cores still in that round
    checkpoints=int,  # at which a repeat was looked for
    same_instant=int,  # rounds begun since time last passed
    spans=int,  # recorded so far
    first_span=int,  # the one in row 0 of `Machine.spans`
    order=int,  # a hash of whose turns came in what order
    time_sum=int,  # of those turns
    saved_now=int,  # at the snapshot
    saved_events=int,  # likewise
    saved_length=int,  # of the snapshot, or -1
    next_snapshot=int,  # the checkpoint at which to renew it
)


@by_reference
class Machine(NamedTuple):
    clock: NDArray[np.void]
    ops: NDArray[np.void]
    cores: NDArray[np.void]
    registers: NDArray[np.void]
    # A tournament tree with two leaves a core: its port's next delivery, and its own next turn.
    agenda: NDArray[np.int64]
    # The saved state, and room for the present one.
    snapshots: NDArray[np.int64]
    # Empty unless tracing.
    spans: NDArray[np.void]


def new_machine(cores: int, events: int, registers: int) -> Machine:
    """A machine with room for any program of this size."""
    clock = np.zeros(1, _CLOCK)
    clock["rank_bits"] = bits = (cores - 1).bit_length()
    # An agenda key is a time, two bits of phase, and a core.
    clock["horizon"] = 2 ** (60 - bits)
    return Machine(
        clock,
        np.empty(events, _OP),
        np.zeros(cores, _CORE),
        np.empty(registers, _REGISTER),
        np.empty(4 << bits, np.int64),
        np.empty((2, 7 * cores + events + 1), np.int64),
        np.empty(0, SPAN),
    )


def copy_of(machine: Machine) -> Machine:
    return Machine._make(map(copied, machine))


def running_cores(machine: Machine) -> NDArray[np.int64]:
    """The cores of the part being run whose rounds take time."""
    states = machine.cores["state"]
    return np.flatnonzero((states != State.OFF.value) & (states != State.SPINNING.value))


@helper
def _root(cores: NDArray[np.void], index: int) -> int:
    while cores[index].part != index:
        cores[index].part = cores[cores[index].part].part
        index = cores[index].part
    return index


@helper
def _find_parts(machine: Machine) -> None:
    """Number the groups of cores that can affect each other. A core with no events is in none."""
    cores, ops = machine.cores, machine.ops
    memory_user, queues = -1, False
    # An access that takes no time still waits behind one that does.
    for at in range(cores[len(cores) - 1].end):
        queues |= ops[at].access_ns > 0
    for index in range(len(cores)):
        for at in range(cores[index].first, cores[index].end):
            op: Row = ops[at]
            other = op.peer
            if queues and (op.op == Op.LOAD or op.op == Op.STORE):
                other, memory_user = memory_user, index
            elif op.op == Op.SIGNAL and not machine.registers[op.register].awaited:
                other = -1
            if other >= 0 and cores[other].first < cores[other].end:
                one, two = _root(cores, index), _root(cores, other)
                cores[max(one, two)].part = min(one, two)
    parts = 0
    for index in range(len(cores)):
        core: Row = cores[index]
        if core.first == core.end:
            core.part = -1
        elif core.part == index:
            core.part = parts
            parts += 1
        else:
            # Links point to lower cores, which have their numbers by now.
            core.part = cores[core.part].part
    machine.clock[0].parts = parts


@compiled
def load(
    machine: Machine,
    chip: Chip,
    events: NDArray[np.void],
    starts: NDArray[np.int64],
    registers: NDArray[np.void],
) -> bool:
    """Price a program's events and find its parts. False if a round is too long to time exactly."""
    clock: Row = machine.clock[0]
    clock.issue_ns = issue_gap(chip)
    clock.events_a_round = starts[len(starts) - 1]
    clock.register_count = len(registers)
    for index in range(len(registers)):
        register: Row = machine.registers[index]
        register.core, register.preset, register.awaited = registers[index].core, registers[index].preset, 0
    total = 0.0
    for index in range(len(machine.cores)):
        core: Row = machine.cores[index]
        core.first, core.end = starts[min(index, len(starts) - 1)], starts[min(index + 1, len(starts) - 1)]
        core.part, core.signals, core.blocks_on_port = index, 0, 0
        last_signal = -1
        for at in range(core.first, core.end):
            event, op = events[at], machine.ops[at]
            op.op, op.peer, op.register, op.count = event.op, event.peer, event.register, event.amount
            op.own_ns, op.out_ns, op.access_ns, op.back_ns = price(chip, op.op, index, op.peer, op.count)
            total += op.own_ns + op.out_ns + op.access_ns + op.back_ns + clock.issue_ns
            if op.op == Op.SIGNAL:
                # A core's signals form a ring.
                op.next_signal = machine.ops[last_signal].next_signal if core.signals else at
                if core.signals:
                    machine.ops[last_signal].next_signal = at
                last_signal = at
                core.signals += 1
            elif op.op == Op.WAIT:
                machine.registers[op.register].awaited = 1
            elif op.op != Op.WORK:
                core.blocks_on_port = 1
    _find_parts(machine)
    return total < clock.horizon // 8
