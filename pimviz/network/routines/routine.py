"""Loops of instructions over named buffers. Lengths, offsets and strides count elements."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import product
from math import prod
from typing import NamedTuple

from pimviz.model.instructions import Opcode
from pimviz.model.operations import OpCount, Operation
from pimviz.network.bands import Box
from pimviz.network.reach import Need

# In place of a buffer, for the operand that numbers a task's array groups.
GROUPS = "groups"
BOUNDS = (Opcode.VRSL, Opcode.VRSU)

_OPERATIONS = {
    Opcode.MVMUL: Operation.MULTIPLY,
    Opcode.LMV: Operation.MOVE,
    Opcode.LLDI: Operation.FILL,
    **dict.fromkeys((Opcode.VVADD, Opcode.VVSUB, Opcode.VVMUL, Opcode.VVMAX), Operation.BINARY),
    **dict.fromkeys((Opcode.VRELU, Opcode.VSIGM, Opcode.VTANH, *BOUNDS), Operation.UNARY),
}
_SCALAR = (Operation.SCALAR, 0, 1, 0)

# An operation, its elements or crossbars, the multiplies that are issued together, and the bits of a weight.
Kind = tuple[Operation, int, int, int]
Counts = tuple[tuple[Kind, int], ...]


class Strided(NamedTuple):
    """An address that moves with each loop around it, outermost first."""

    buffer: Hashable
    offset: int
    strides: tuple[int, ...]


@lru_cache(maxsize=4_096)
def dense_strides(*shape: int) -> tuple[int, ...]:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Placed(NamedTuple):
    """A box of a tensor in a buffer. Its axes are in the order in which they are stored."""

    buffer: Hashable
    box: Box
    strides: tuple[int, ...]

    @classmethod
    def dense(cls, buffer: Hashable, box: Box) -> "Placed":
        return cls(buffer, box, dense_strides(*map(len, box)))

    def part(self, box: Box) -> Strided:
        if box == self.box:
            return Strided(self.buffer, 0, self.strides)
        offset, strides = 0, []
        for own, wanted, stride in zip(self.box, box, self.strides, strict=True):
            offset += (wanted.start - own.start) // own.step * stride
            strides.append(wanted.step // own.step * stride)
        return Strided(self.buffer, offset, tuple(strides))


class Constant(NamedTuple):
    """The name of a buffer that holds a number for each channel, so many times over, for good."""

    holds: str
    of: str | float  # what in the model it comes from, or the number itself
    channels: range
    repeats: int
    tap: tuple[int, ...] = ()


class Repeated(NamedTuple):
    """One instruction in loops of its own. The first operand is the result."""

    opcode: Opcode
    length: int
    counts: tuple[int, ...]
    operands: tuple[Strided, ...]
    value: int = 0  # a bound, or the bits of a weight


class Nest(NamedTuple):
    counts: tuple[int, ...]
    body: list[Repeated]


class Piecewise(NamedTuple):
    """An element-wise instruction for each piece in which another layer's outputs arrive.

    A buffer that is a `Need` stands for those pieces, which depend on that layer's mapping.
    """

    opcode: Opcode
    result: Placed
    operands: tuple[Sequence[Placed], ...]
    value: int = 0
    # Whether it only puts the pieces side by side, so that a single one can serve as the result.
    joins: bool = False


def arrives(operand: Sequence[Placed]) -> bool:
    return not operand or type(operand[0].buffer) is Need


def _overlap(one: Box, other: Box) -> Box:
    return tuple(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(one, other, strict=True))


def merged(shape: tuple[int, ...], operands: Sequence[Strided]) -> tuple[int, tuple[int, ...]]:
    """The longest run that lies side by side in every operand, and the loops that are left."""
    length, axis = 1, -1
    for size in reversed(shape):
        if size > 1:
            for operand in operands:
                if operand.strides[axis] != length:
                    return length, shape[: len(shape) + axis + 1]
        length *= size
        axis -= 1
    return length, ()


@dataclass(eq=False)
class Routine:
    nests: list[Nest | Piecewise] = field(default_factory=list)
    # The elements of each buffer but those that bring the task's inputs.
    buffers: dict[Hashable, int] = field(default_factory=dict)
    # Names that stand for another buffer.
    aliases: dict[Hashable, Hashable] = field(default_factory=dict)
    # All but what is piecewise.
    counts: defaultdict[Kind, int] = field(default_factory=partial(defaultdict, int))

    def new_buffer(self, box: Box, name: Hashable = None) -> Placed:
        name = len(self.buffers) if name is None else name
        self.buffers[name] = prod(map(len, box))
        return Placed.dense(name, box)

    def constant(self, holds: str, of: str | float, box: Box, tap: tuple[int, ...] = ()) -> Placed:
        """A value for each channel of an image's box. It is held for a whole row, to keep vectors long."""
        _, columns, channels = box
        name = Constant(holds, of, channels, len(columns), tap)
        self.buffers[name] = len(columns) * len(channels)
        return Placed(name, box, (0, len(channels), 1))

    def count(self, operation: Operation, times: int, size: int) -> None:
        """Work that is priced but cannot be written."""
        if times and size:
            self.counts[operation, size, 1, 0] += times

    def loop(self, counts: tuple[int, ...] = ()) -> None:
        """What is emitted from now on runs in these loops."""
        self.nests.append(Nest(counts, []))

    def emit(self, opcode: Opcode, shape: tuple[int, ...], *operands: Strided, value: int = 0) -> None:
        """An element-wise instruction over a shape, for which the operands' last strides stand."""
        if all(shape):
            length, counts = merged(shape, operands)
            self.add(Repeated(opcode, length, counts, operands, value), length)

    def add(self, repeated: Repeated, size: int, together: int = 1) -> None:
        if not (self.nests and isinstance(nest := self.nests[-1], Nest)):
            self.nests.append(nest := Nest((), []))
        opcode = repeated.opcode
        nest.body.append(repeated)
        times, multiplies = prod(nest.counts) * prod(repeated.counts), opcode is Opcode.MVMUL
        self.counts[_OPERATIONS[opcode], size, together, repeated.value * multiplies] += times
        # Each address, and a bound, is put in a register first.
        self.counts[_SCALAR] += times * (len(repeated.operands) + (opcode in BOUNDS) - multiplies)

    def fold(self, opcode: Opcode, shape: tuple[int, ...], result: Strided, terms: Sequence[Strided]) -> None:
        """Combine some terms into the result."""
        if len(terms) < 2:
            self.emit(Opcode.LMV if terms else Opcode.LLDI, shape, result, *terms)
        for at, term in enumerate(terms[1:]):
            self.emit(opcode, shape, result, result if at else terms[0], term)

    def apply(self, opcode: Opcode, result: Placed, *operands: Sequence[Placed], value: int = 0) -> None:
        """An element-wise instruction over a box, each of whose operands comes in pieces that cover it."""
        if any(map(arrives, operands)):
            self.nests.append(Piecewise(opcode, result, operands, value))
            return
        for pieces in product(*operands):
            box = result.box
            for piece in pieces:
                if piece.box != box:
                    box = piece.box if box is result.box else _overlap(box, piece.box)
            parts = [placed.part(box) for placed in (result, *pieces)]
            self.emit(opcode, tuple(map(len, box)), *parts, value=value)

    def extend(self, other: "Routine") -> None:
        self.nests += other.nests
        self.buffers |= other.buffers
        add_counts(self.counts, other.counts.items())
        self.loop()


def add_counts(counts: defaultdict[Kind, int], more: Iterable[tuple[Kind, int]]) -> None:
    for kind, times in more:
        counts[kind] += times


@lru_cache(maxsize=8_192)
def counts_of(opcode: Opcode, shape: tuple[int, ...], *strides: tuple[int, ...]) -> Counts:
    """Those of an element-wise instruction whose operands have these strides, wherever they lie."""
    routine = Routine()
    routine.emit(opcode, shape, *(Strided(None, 0, each) for each in strides))
    return tuple(routine.counts.items())


@lru_cache(maxsize=8_192)
def op_counts(counts: Counts, element_bytes: int) -> tuple[OpCount, ...]:
    in_bytes = (Operation.MOVE, Operation.FILL)
    return tuple(
        OpCount(operation, times, size * element_bytes if operation in in_bytes else size, together, bits)
        for (operation, size, together, bits), times in counts
    )
