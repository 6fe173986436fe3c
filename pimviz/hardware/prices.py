"""The time of the instructions that stay on one core. A task costs what its instructions cost."""

from collections.abc import Sequence
from functools import lru_cache
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pimviz.model.crossbar import Crossbar
from pimviz.model.errors import InputError
from pimviz.model.limits import MAX_VALUE
from pimviz.model.operations import CountTable, OpCount, Operation
from pimviz.model.target import LocalMemory, Target

Floats = NDArray[np.float64]

# Where a task's time goes.
UNITS = ("crossbars", "vector unit", "local memory", "instruction issue")
FREE_MEMORY = LocalMemory.model_construct(word_bytes=1, read_ns=0, write_ns=0)
# By operation: the vectors that it reads, whether it writes one, and its cycles of issue and commit.
_READS = np.array([0, 1, 2, 1, 1, 0], np.int8)
_WRITES = np.array([0, 1, 1, 1, 1, 1], np.int8)
_CYCLES = np.array([1, 3, 2, 2, 2, 2], np.int8)
# A sum of decimal fractions may land this far above the whole number that it stands for.
_ROUNDING = 1e-6
# A longer batch of multiplies goes on at the pace of this many.
_LONGEST_BATCH = 2_048


class Actions(NamedTuple):
    """What one of each of some instructions does. Both time and energy are sums over these."""

    words_read: Floats
    words_written: Floats
    vector_steps: Floats
    # A multiply's steps through its converters, or 1 where those are not described.
    input_steps: Floats
    crossbars: Floats


class InstructionTimes(NamedTuple):
    """An instruction reads through the local memory's port, uses its unit, and writes through the port."""

    read_ns: Floats
    unit_ns: Floats
    write_ns: Floats
    # Issue and commit, with the wait for the clock's next edge.
    cycles_ns: Floats

    @property
    def ns(self) -> Floats:
        """The whole time, with one instruction in flight."""
        return self.read_ns + self.unit_ns + self.write_ns + self.cycles_ns


@lru_cache(maxsize=4_096)
def _overlapped_ns(
    at_once: int, batch: int, read_ns: float, unit_ns: float, write_ns: float, cycles_ns: float
) -> float:
    """The mean time of multiplies that are issued together. The port serves reads and writes as they come."""
    batch = min(batch, _LONGEST_BATCH)
    fired: list[float] = []
    done: list[float] = []
    port_free = 0.0
    while len(done) < batch:
        freed = len(fired) - at_once
        issued = inf if len(fired) == batch or freed >= len(done) else done[freed] if freed >= 0 else 0.0
        if len(done) == len(fired) or issued <= fired[len(done)]:
            port_free = max(port_free, issued) + read_ns
            fired.append(port_free + unit_ns)
        else:
            port_free = max(port_free, fired[len(done)]) + write_ns
            done.append(port_free + cycles_ns)
    return done[-1] / batch


class Prices:
    """Arguments are numbers or arrays, which broadcast. Widths that are left out are the target's.

    >>> from pimviz.hardware.presets import PRESETS
    >>> prices_of(PRESETS["pimcomp"]).task_ns([OpCount(Operation.MULTIPLY, times=10, size=1)])
    16880
    """

    def __init__(self, crossbar: Crossbar, local: LocalMemory | None) -> None:
        self.crossbar, self.local = crossbar, local or FREE_MEMORY

    @property
    def dacs(self) -> int:
        """The DACs of one crossbar. More than its rows would have nothing to drive."""
        return min(self.crossbar.converters.dac_count, self.crossbar.rows) if self.crossbar.converters else 0

    @property
    def adcs(self) -> int:
        return min(self.crossbar.converters.adc_count, self.crossbar.cols) if self.crossbar.converters else 0

    @property
    def conversions(self) -> int:
        """How many columns each ADC reads in a step."""
        return self.crossbar.cols // self.adcs if self.adcs else 0

    def input_steps(self, input_bits: ArrayLike | None = None) -> Floats:
        """The steps in which a multiply's input goes through the DACs, rounded down as in pimsim-nn."""
        crossbar = self.crossbar
        if crossbar.converters is None:
            return np.ones(())
        bits = np.asarray(crossbar.activation_bits if input_bits is None else input_bits, np.float64)
        return np.maximum(bits // crossbar.converters.dac_bits, bits > 0) * (crossbar.rows // self.dacs)

    def fire_ns(self, steps: ArrayLike | None = None) -> Floats:
        """The time for which a multiply of so many input steps holds its crossbars."""
        converters = self.crossbar.converters
        if converters is None:
            return np.asarray(self.crossbar.mvm_ns or self.crossbar.fire_ns or 0, np.float64)
        count = self.input_steps() if steps is None else np.asarray(steps, np.float64)
        front, adc, shift_add = converters.drive_ns, converters.adc_ns, converters.shift_add_ns
        back = adc + shift_add + (self.conversions - 1) * max(adc, shift_add)
        if converters.overlap == "none":
            return count * (front + back)
        return count * max(front, back) + (min(front, back) if converters.overlap == "steps" else 0)

    def actions(
        self,
        operation: ArrayLike,
        size: ArrayLike,
        input_bits: ArrayLike | None = None,
        output_bits: ArrayLike | None = None,
        weight_bits: ArrayLike | None = None,
    ) -> Actions:
        """`size` is as in `OpCount`, and `output_bits` is the width that is written."""
        crossbar, word = self.crossbar, self.local.word_bytes
        kind, length = np.asarray(operation), np.asarray(size, np.float64)
        multiplies = kind == Operation.MULTIPLY.value
        on_vectors = (kind == Operation.BINARY.value) | (kind == Operation.UNARY.value)
        input_bytes, output_bytes = (
            np.where(multiplies | on_vectors, self._bytes(bits), 1) for bits in (input_bits, output_bits)
        )
        widths = np.asarray(0 if weight_bits is None else weight_bits)
        widths = np.where(widths > 0, widths, crossbar.weight_bits or 1)
        outputs = np.where(multiplies, crossbar.cols * (crossbar.cell_bits or 1) // widths, 1) * length
        inputs = np.where(multiplies, crossbar.read_factor * crossbar.rows, length)
        return Actions(
            _READS[kind] * np.ceil(inputs * input_bytes / word),
            _WRITES[kind] * np.ceil(outputs * output_bytes / word),
            on_vectors * np.ceil(length / crossbar.vector_lanes),
            multiplies * self.input_steps(input_bits),
            multiplies * length,
        )

    def _bytes(self, bits: ArrayLike | None) -> ArrayLike:
        return self.crossbar.activation_bytes if bits is None else np.ceil(np.asarray(bits) / 8)

    def instructions(
        self,
        operation: ArrayLike,
        size: ArrayLike,
        input_bits: ArrayLike | None = None,
        output_bits: ArrayLike | None = None,
        weight_bits: ArrayLike | None = None,
    ) -> InstructionTimes:
        """The time of each instruction, by pimsim-nn's rules."""
        crossbar, kind = self.crossbar, np.asarray(operation)
        done = self.actions(kind, size, input_bits, output_bits, weight_bits)
        firing = (kind == Operation.MULTIPLY.value) * self.fire_ns(done.input_steps)
        unit = firing + done.vector_steps * crossbar.vector_ns
        if crossbar.lumped:
            return InstructionTimes(0 * unit, unit, 0 * unit, 0 * unit)
        read, write = done.words_read * self.local.read_ns, done.words_written * self.local.write_ns
        busy, cycle = read + unit + write, crossbar.cycle_ns
        to_edge = np.ceil(busy / cycle - _ROUNDING) * cycle - busy if cycle else 0 * busy
        # An instruction that ends on an edge of the clock misses it if its last access began in that cycle.
        copies = kind >= Operation.MOVE.value
        brief = np.where(copies, read + write <= cycle, write < cycle) & (kind != Operation.SCALAR.value)
        missed = brief & (to_edge < _ROUNDING)
        return InstructionTimes(read, unit, write, to_edge + (_CYCLES[kind] + missed) * float(cycle))

    def counts_ns(
        self,
        operation: ArrayLike,
        times: ArrayLike,
        size: ArrayLike,
        together: ArrayLike = 1,
        weight_bits: ArrayLike = 0,
    ) -> Floats:
        """The time of each `OpCount`. Multiplies that are issued together end before anything else begins."""
        one = self.instructions(operation, size, weight_bits=weight_bits)
        batch = np.where(np.asarray(operation) == Operation.MULTIPLY.value, together, 1)
        if self.crossbar.lumped:
            return np.asarray(np.ceil(times / batch) * one.ns)
        ns, batch, *phases = (np.array(each) for each in np.broadcast_arrays(one.ns, batch, *one))
        if (overlapping := (batch > 1) & (self.crossbar.at_once > 1)).any():
            rows = zip(*(each[overlapping].tolist() for each in (batch, *phases)), strict=True)
            ns[overlapping] = [_overlapped_ns(self.crossbar.at_once, *row) for row in rows]
        return np.asarray(ns * times)

    def tasks_ns(self, tasks: Sequence[Sequence[OpCount]]) -> NDArray[np.int64]:
        """Each task's cost, from its counts. Raises InputError if one is past any real time."""
        counts = CountTable.of(tasks)
        ns = np.ceil(np.bincount(counts.owners, self.counts_ns(*counts.rows.T), len(tasks)) - _ROUNDING)
        if ns.max(initial=0) > MAX_VALUE:
            raise InputError("a task takes over 10^15 ns on this target. Check the units of its times.")
        return ns.astype(np.int64)

    def tasks_by_unit(self, tasks: Sequence[Sequence[OpCount]]) -> Floats:
        """Their costs, a row for each of `UNITS`. What overlapping saves comes off every unit alike."""
        counts = CountTable.of(tasks)
        owners, table = counts.owners, counts.rows.T
        operation, _, size, _, bits = table
        one, fires = (
            self.instructions(operation, size, weight_bits=bits),
            operation == Operation.MULTIPLY.value,
        )
        scale = np.divide(self.counts_ns(*table), one.ns, out=np.zeros(len(owners)), where=one.ns > 0)
        parts = one.unit_ns * fires, one.unit_ns * ~fires, one.read_ns + one.write_ns, one.cycles_ns
        return np.array([np.bincount(owners, ns * scale, len(tasks)) for ns in parts], np.float64)

    def task_ns(self, ops: Sequence[OpCount]) -> int:
        return int(self.tasks_ns([ops])[0])


@lru_cache(maxsize=8)
def prices_of(target: Target) -> Prices:
    """Raises InputError if the target does not say what its cores compute with."""
    if target.crossbar is None:
        raise InputError(
            "pricing instructions needs a target with a 'crossbar' block, and this target has none. "
            "Add one, or use a preset such as 'pimcomp'."
        )
    return Prices(target.crossbar, target.local)
