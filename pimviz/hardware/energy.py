"""The dynamic energy of instructions, tasks and transfers. A milliwatt for a nanosecond is a picojoule."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pimviz.hardware.prices import prices_of
from pimviz.hardware.topology import hops
from pimviz.model.graph_tables import TaskTable
from pimviz.model.operations import Operation
from pimviz.model.parts import PARTS, Part
from pimviz.model.program import Op
from pimviz.model.target import Mesh, Target

# A part, how often each item does some action on it, and the action's picojoules if they are known.
_Charge = tuple[Part, ArrayLike, ArrayLike | None]


@dataclass(frozen=True)
class Energy:
    """Picojoules. A part in `unknown` did something that the target gives no figure for."""

    by_part: Mapping[Part, float] = field(default_factory=dict)
    unknown: frozenset[Part] = frozenset()
    # The time for which crossbars fire, summed over the crossbars.
    firing_ns: float = 0.0

    @property
    def pj(self) -> float:
        """The sum of what is known."""
        return sum(self.by_part.values())

    def __add__(self, other: "Energy") -> "Energy":
        parts = (part for part in PARTS if part in self.by_part or part in other.by_part)
        return Energy(
            {part: self.by_part.get(part, 0) + other.by_part.get(part, 0) for part in parts},
            self.unknown | other.unknown,
            self.firing_ns + other.firing_ns,
        )


def _by_group(
    charges: Iterable[_Charge], firing_ns: ArrayLike, group: NDArray[np.int64], groups: int
) -> list[Energy]:
    def summed(values: ArrayLike) -> NDArray[np.float64]:
        each = np.broadcast_to(np.asarray(values, np.float64), group.shape)
        return each.sum(keepdims=True) if groups == 1 else np.asarray(np.bincount(group, each, groups), float)

    known: dict[Part, NDArray[np.float64]] = {}
    unpriced: dict[Part, NDArray[np.float64]] = {}
    for part, times, pj in charges:
        sums = unpriced if pj is None else known
        sums[part] = sums.get(part, 0) + summed(times if pj is None else np.multiply(times, pj))
    return [
        Energy(
            {part: float(known[part][at]) for part in PARTS if part in known},
            frozenset(part for part, times in unpriced.items() if times[at]),
            ns,
        )
        for at, ns in enumerate(summed(firing_ns).tolist())
    ]


def _instruction_charges(
    target: Target, operation: ArrayLike, size: ArrayLike, times: ArrayLike, *widths: ArrayLike | None
) -> tuple[list[_Charge], ArrayLike]:
    prices, pj, count = prices_of(target), target.energy_pj, np.asarray(times, np.float64)
    done = prices.actions(operation, size, *widths)
    steps = count * done.crossbars * done.input_steps
    scalars = count * (np.asarray(operation) == Operation.SCALAR.value)
    charges: list[_Charge] = [
        ("vector", count * done.vector_steps, pj.vector),
        ("control", count - scalars, pj.instruction),
        ("control", scalars, pj.instruction if pj.scalar is None else pj.scalar),
    ]
    if target.local:
        charges.append(("local_memory", count * done.words_read, pj.local_read))
        charges.append(("local_memory", count * done.words_written, pj.local_write))
    if prices.crossbar.converters:
        charges.append(("crossbars", steps, pj.array))
        charges.append(("dacs", steps * prices.dacs, pj.dac))
        charges.append(("adcs", steps * prices.adcs * prices.conversions, pj.adc))
    else:
        charges.append(("crossbars", steps, pj.fire))
    return charges, count * done.crossbars * prices.fire_ns(done.input_steps)


def instruction_energy(
    target: Target,
    operation: ArrayLike,
    size: ArrayLike,
    times: ArrayLike = 1,
    input_bits: ArrayLike | None = None,
    output_bits: ArrayLike | None = None,
    weight_bits: ArrayLike | None = None,
) -> Energy:
    """All that some instructions take, given as for `Prices.actions`.

    >>> from pimviz.hardware.presets import PRESETS
    >>> round(instruction_energy(PRESETS["pimcomp"], Operation.MULTIPLY, 1).pj, 2)
    24490.24
    """
    given = (operation, size, times, input_bits, output_bits, weight_bits)
    count = np.broadcast(*(each for each in given if each is not None)).size
    return _by_group(*_instruction_charges(target, *given), np.zeros(count, np.int64), 1)[0]


def tasks_energy_by(target: Target, tasks: TaskTable, group: ArrayLike, groups: int) -> list[Energy]:
    """The energy of each group of tasks. That of a task with a cost but no counts is unknown."""
    counted, group = target.crossbar is not None, np.asarray(group, np.int64)
    vague = (tasks.cost_ns > 0) & ~(counted & (tasks.op_rows > 0))
    energies = _by_group([("crossbars", vague, None), ("vector", vague, None)], 0, group, groups)
    if not counted:
        return energies
    operation, times, size, _, bits = np.ascontiguousarray(tasks.ops.T)
    charges, firing_ns = _instruction_charges(target, operation, size, times, None, None, bits)
    priced = _by_group(charges, firing_ns, group[tasks.counts.owners], groups)
    return [one + other for one, other in zip(energies, priced, strict=True)]


def tasks_energy(target: Target, tasks: TaskTable) -> Energy:
    return tasks_energy_by(target, tasks, np.zeros(len(tasks.cost_ns), np.int64), 1)[0]


def flit_pj(target: Target, source: ArrayLike, sink: ArrayLike) -> NDArray[np.float64] | None:
    """The energy of a flit between cores, if it is known."""
    flit, hop = target.energy_pj.flit, target.energy_pj.hop
    if flit is None and hop is None:
        return None
    pj = np.array(flit)[np.asarray(source), np.asarray(sink)] if isinstance(flit, tuple) else flit or 0
    distance = hops(target.link_ns, source, sink) if isinstance(target.link_ns, Mesh) else 0
    return np.asarray((pj + distance * (hop or 0)) * np.not_equal(source, sink), np.float64)


def transfer_energy_by(
    target: Target, events: NDArray[np.void], group: ArrayLike, groups: int
) -> list[Energy]:
    """The energy of each group of a program's events, work apart. Control messages count too."""
    pj, op, core = target.energy_pj, events["op"], events["core"]
    work, signal, _, store, load, send, receive = (op == each.value for each in Op)
    size = events["amount"].astype(np.float64)
    flits, words = np.ceil(size / target.flit_bytes), np.ceil(size / target.memory.word_bytes)
    control = -(-target.control_bytes // target.flit_bytes)
    request, response = (
        np.array(each)[core] if isinstance(each, tuple) else each for each in (pj.request, pj.response)
    )
    link = flit_pj(target, core, np.maximum(events["peer"], 0))
    charges: list[_Charge] = [
        ("shared_memory", load * words, pj.memory_read),
        ("shared_memory", store * words, pj.memory_write),
        ("links", (signal | send | receive) * control + send * flits, link),
        ("links", load * control + store * flits, request),
        ("links", store * control + load * flits, response),
        ("control", ~work, pj.instruction),
    ]
    if target.local:
        local_words = np.ceil(size / target.local.word_bytes)
        charges.append(("local_memory", (store | send) * local_words, pj.local_read))
        charges.append(("local_memory", (load | receive) * local_words, pj.local_write))
    return _by_group(charges, 0, np.asarray(group, np.int64), groups)


def transfer_energy(target: Target, events: NDArray[np.void]) -> Energy:
    return transfer_energy_by(target, events, np.zeros(len(events), np.int64), 1)[0]
