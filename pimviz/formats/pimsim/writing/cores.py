"""One core's events as instructions, with its buffers and array groups."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pimviz.formats.pimsim.writing.encoding import Code, Encoder
from pimviz.formats.pimsim.writing.layout import Json, SharedLayout, constant_entry, group_entries
from pimviz.formats.pimsim.writing.memory import FOR_GOOD, LocalAllocator
from pimviz.model.graph import Graph
from pimviz.model.instructions import INSTRUCTION, Opcode
from pimviz.model.program import Op, Program
from pimviz.network.routines.routine import GROUPS, Constant, Nest
from pimviz.network.tasks import TaskPlan

# What a task sends: its id, and the label of the piece.
Message = tuple[str, str]


@dataclass(frozen=True)
class Lowering:
    """A lowered schedule, with all that its cores have in common."""

    graph: Graph
    program: Program
    plans: dict[str, TaskPlan]
    ids: dict[tuple[str, int], str]  # each task's, by its layer and its place there
    core_of: dict[str, int]
    served: list[int]  # for each event, the position of its task
    stored: dict[Message, int]  # the address of each that passes through the shared memory
    shared: SharedLayout
    encoder: Encoder


def message_of(graph: Graph, program: Program, carries: int) -> Message | None:
    """What a transfer moves, unless that is a task's own input or output."""
    edges = [graph.edges[position] for position in program.edge_sets[carries][:1]]
    return (edges[0].source, str(edges[0].tensor)) if edges else None


class WrittenCore(NamedTuple):
    code: Code
    groups: list[Json]
    constants: list[Json]
    local_bytes: int


class CoreWriter:
    """A first pass finds how long each buffer lives, and leaves each event's code to be made afterwards."""

    def __init__(self, lowering: Lowering, core: int) -> None:
        self.lowering, self.core, self.encoder = lowering, core, lowering.encoder
        self._memory, self._step = LocalAllocator(), 0
        self._addresses: dict[Hashable, int] = {}
        self._pending: list[Callable[[], Code]] = []
        self._groups: list[Json] = []
        self._first_group: dict[str, int] = {}
        self._constants: dict[Constant, Json] = {}

    def _use(self, buffer: Hashable, elements: int = 0, offset: int = 0) -> Callable[[], int]:
        """Gives a way to its address, once that is known."""
        self._memory.use(buffer, self._step, elements)
        return lambda: self._addresses[buffer] + offset

    def _message(self, message: Message, elements: int = 0) -> Callable[[], int]:
        """It is read where its task left it, if that is on this core."""
        source, label = message
        if self.lowering.core_of[source] != self.core:
            return self._use(message, elements)
        place = self.lowering.plans[source].messages[label]
        return self._use((source, place.buffer, None), offset=place.offset)

    def _work(self, plan: TaskPlan) -> None:
        task, routine, places = plan.task, plan.routine, dict[Hashable, Callable[[], int]]()
        for piece in plan.inputs:
            places[piece] = self._message((self.lowering.ids[piece.layer, piece.share], piece.label))
        for buffer, elements in (routine.buffers | plan.packing.buffers).items():
            if isinstance(buffer, Constant):
                self._constants[buffer] = constant_entry(buffer, plan.own.layer)
                self._memory.use(buffer, -1)
                self._memory.use(buffer, FOR_GOOD)
                places[buffer] = self._use(buffer, elements)
            elif buffer not in routine.aliases:
                places[buffer] = self._use((task.id, buffer, None), elements)
        places |= {name: places[buffer] for name, buffer in routine.aliases.items()}
        for weight in task.weights:
            if weight not in self._first_group:
                self._first_group[weight] = len(self._groups)
                self._groups += group_entries(plan)
            places[GROUPS] = partial(self._first_group.__getitem__, weight)
        nests = (
            nest for nest in (*routine.nests, *plan.packing.nests) if isinstance(nest, Nest) and nest.body
        )
        self._pending += [partial(self.encoder.nest, nest, lambda name: places[name]()) for nest in nests]

    def _access(
        self, opcode: Opcode, local: Callable[[], int], shared: int, elements: int, own: bool
    ) -> None:
        self._pending.append(lambda: self.encoder.access(opcode, local(), shared, elements, own))

    def _event(self, row: int) -> None:
        lowering, encoder = self.lowering, self.encoder
        amount, op, _, peer, register, _, carries = lowering.program.events[row].item()
        task = lowering.graph.tasks[lowering.served[row]].id
        if op == Op.WORK:
            self._work(lowering.plans[task])
        elif op in (Op.SIGNAL, Op.WAIT):
            number = int(lowering.program.registers["number"][register])
            make = partial(encoder.signal, peer) if op == Op.SIGNAL else encoder.wait
            self._pending.append(partial(make, number, amount))
        elif (message := message_of(lowering.graph, lowering.program, carries)) is None:
            ports = (lowering.shared.loads if op == Op.LOAD else lowering.shared.stores)[task]
            for port in ports:
                local = self._use((task, port.buffer, None))
                self._access(Opcode.LD if op == Op.LOAD else Opcode.ST, local, *port[1:], own=True)
        elif op in (Op.LOAD, Op.STORE):
            local = self._message(message, elements := amount // encoder.width)
            self._access(
                Opcode.LD if op == Op.LOAD else Opcode.ST, local, lowering.stored[message], elements, False
            )
        else:
            local = self._message(message, elements := amount // encoder.width)
            opcode = Opcode.SEND if op == Op.SEND else Opcode.RECV
            self._pending.append(lambda: encoder.message(opcode, peer, local(), elements))

    def write(self) -> WrittenCore:
        """No register has a preset: a signal that stands for one is given at the start of each round."""
        program, width = self.lowering.program, self.encoder.width
        rows = np.arange(program.starts[self.core], program.starts[self.core + 1])
        events, presets = program.events[rows], np.append(program.registers["preset"], 0)
        early = (events["op"] == Op.SIGNAL) & (presets[events["register"]] > 0)
        for self._step, row in enumerate([*rows[early], *rows[~early]]):
            self._event(row)
        self._addresses, end = self._memory.addresses()
        parts = [self.encoder.start(), *(make() for make in self._pending)] if len(rows) else []
        constants = [
            {"core": self.core, "address": self._addresses[constant] * width, **entry}
            for constant, entry in self._constants.items()
        ]
        groups = [{"core": self.core, "group": number, **entry} for number, entry in enumerate(self._groups)]
        return WrittenCore(np.concatenate([np.empty(0, INSTRUCTION), *parts]), groups, constants, end * width)
