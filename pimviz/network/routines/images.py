"""The instructions of a layer that has no `obstacle`. Every box here is rows, columns and channels."""

from collections.abc import Callable, Collection, Hashable, Mapping
from itertools import product
from math import prod

from pimviz.model.instructions import Opcode
from pimviz.model.operations import Operation
from pimviz.network.array_groups import Taps, convolution_of, taps_of
from pimviz.network.bands import Box, size_of
from pimviz.network.layers import Layer, LayerStep
from pimviz.network.reach import Need
from pimviz.network.routines.multiplying import BIAS, IMAGE, MADE, multiplying, padded_span
from pimviz.network.routines.pooling import pooling
from pimviz.network.routines.routine import BOUNDS, Piecewise, Placed, Routine
from pimviz.network.tiling import Cutter, Tile
from pimviz.network.wiring import GLOBAL_POOLS, folded_step, has_bias, image_of, operand_of

# What must arrive for a box of another layer's tensor.
Fetch = Callable[[str, Box], Need]
# An instruction, its operands after the first, and its bound.
_Change = tuple[Opcode, list[list[Placed]], int]

_JOINS = {
    **{"Add": Opcode.VVADD, "Sum": Opcode.VVADD, "Sub": Opcode.VVSUB},
    **{"Mul": Opcode.VVMUL, "Max": Opcode.VVMAX},
}
_CURVES = {"Relu": Opcode.VRELU, "Sigmoid": Opcode.VSIGM, "Tanh": Opcode.VTANH}
_NO_BOUND = 2**31
# The strides of a single pixel that stands for every one.
SPREAD = (0, 0, 1)


def _moved(indices: range, by: int) -> range:
    return range(indices.start + by, indices.stop + by, indices.step)


def _under(taps: Taps, outputs: range, span: range | None = None) -> range:
    """The inputs under some outputs, padding included."""
    return _moved(span or taps.patch(len(outputs)), outputs.start * taps.stride - taps.pad)


def _split(indices: range, size: int) -> tuple[range, range, range]:
    """Those before an axis of this size, on it, and past it."""
    start, stop, step = indices.start, indices.stop, indices.step
    first, end = len(range(start, min(0, stop), step)), len(range(start, min(size, stop), step))
    return indices[:first], indices[first:end], indices[end:]


class ImageTask:
    """Adds to a task's routine. `tensors` says where each of the layer's own lies."""

    def __init__(
        self, layer: Layer, shapes: Mapping[str, tuple[int, ...]], box: Box, routine: Routine, fetch: Fetch
    ) -> None:
        self.layer, self._shapes, self.box, self.routine, self._fetch = layer, shapes, box, routine, fetch
        self.tensors: dict[str, Placed] = {}

    def _pieces(self, tensors: tuple[str, ...], box: Box, spread: bool = False) -> list[Placed]:
        """A box of some tensors that are joined along the channels. A single pixel may `spread` over it."""
        if tensors[0] in self.tensors:
            return [self.tensors[tensors[0]]]
        pieces, first = [], 0
        for tensor in tensors:
            image = image_of(self._shapes[tensor])
            channels = _split(_moved(box[2], -first), image.channels)[1]
            one = spread and image[:2] == (1, 1)
            if channels:
                need = self._fetch(tensor, (*((range(1),) * 2 if one else box[:2]), channels))
                place = (*box[:2], _moved(channels, first))
                pieces.append(Placed(need, place, SPREAD if one else ()))
            first += image.channels
        return pieces

    def _operand(self, kernel: tuple[Taps, ...], held: Box) -> Placed:
        """The own op's input, in a buffer over the box `held`, with zeros beyond the image."""
        step, routine = self.layer.steps[0], self.routine
        sizes = image_of(self._shapes[step.sources[0][0]])
        needed = [_split(_under(kernel[axis], self.box[axis]), sizes[axis])[1] for axis in (0, 1)]
        pieces = self._pieces(step.sources[0], (*needed, held[2]))
        image = routine.new_buffer(held, IMAGE)
        (top, rows, bottom), (left, _, right) = (_split(held[axis], sizes[axis]) for axis in (0, 1))
        for margin in ((top, held[1]), (bottom, held[1]), (rows, left), (rows, right)):
            if all(margin):
                routine.emit(Opcode.LLDI, (*map(len, margin), len(held[2])), image.part((*margin, held[2])))
        joins = len(pieces) == 1 and pieces[0].box == held
        routine.nests.append(Piecewise(Opcode.LMV, image, (pieces,), joins=joins))
        return image

    def multiply(self, cutter: Cutter, tile: Tile, first: bool) -> Placed:
        """The `first` tile of a stack adds the bias."""
        (rows, columns, outputs), kernel = self.box, cutter.convolution.kernel
        held = (
            _under(taps, indices, padded_span(taps, len(indices), windows))
            for taps, indices, windows in zip(kernel, self.box[:2], cutter.windows, strict=True)
        )
        self._operand(kernel, (*held, tile.inputs))
        biased = first and has_bias(self.layer)
        self.routine.extend(multiplying(cutter, tile.blocks, (1, len(rows), len(columns)), biased))
        if biased:
            bias = self.routine.constant("bias", self.layer.name, (rows, range(cutter.windows[1]), outputs))
            self.routine.aliases[BIAS] = bias.buffer
        return Placed.dense(MADE, self.box)

    def depthwise(self) -> Placed:
        """On the vector unit, a tap at a time."""
        routine, box, kernel = self.routine, self.box, convolution_of(self.layer).kernel
        image = self._operand(kernel, (*map(_under, kernel, box), box[2]))
        made, term, shape = routine.new_buffer(box, MADE), routine.new_buffer(box), tuple(map(len, box))
        for tap in product(range(kernel[0].size), range(kernel[1].size)):
            inputs = image.part((*map(Taps.tapped, kernel, box, tap), box[2]))
            weights = routine.constant("tap", self.layer.name, box, tap).part(box)
            routine.emit(Opcode.VVMUL, shape, (term if any(tap) else made).part(box), inputs, weights)
            if any(tap):
                routine.apply(Opcode.VVADD, made, [made], [term])
        if has_bias(self.layer):
            routine.apply(Opcode.VVADD, made, [made], [routine.constant("bias", self.layer.name, box)])
        return made

    def pool(self) -> Placed:
        layer, routine, box, step = self.layer, self.routine, self.box, self.layer.steps[0]
        sizes, opcode = operand_of(layer, step), Opcode.VVMAX if "Max" in step.op else Opcode.VVADD
        kernel = (
            (Taps(sizes.rows), Taps(sizes.columns)) if step.op in GLOBAL_POOLS else taps_of(layer.sliding)
        )
        held = [_split(_under(kernel[axis], box[axis]), sizes[axis])[1] for axis in (0, 1)]
        self._operand(kernel, (*held, box[2]))
        shifted = tuple(
            taps._replace(pad=taps.pad + inputs.start - outputs.start * taps.stride)
            for taps, inputs, outputs in zip(kernel, held, box[:2], strict=True)
        )
        inputs, outputs = ((*(_moved(each, -each.start) for each in own[:2]), box[2]) for own in (held, box))
        padding_counts = bool(dict(step.attributes).get("count_include_pad"))
        routine.extend(pooling(opcode, shifted, inputs, outputs, padding_counts))
        return Placed.dense(MADE, box)

    def finish(self, made: Placed | None, kept: Collection[str]) -> None:
        """The layer's steps, after its own op if that `made` something. Others read the `kept` tensors."""
        steps = self.layer.steps
        if made:
            self.tensors[steps[0].tensor] = made
        for at, step in list(enumerate(steps))[bool(made) :]:
            if step is folded_step(self.layer):
                self.tensors[step.tensor] = self.tensors[steps[0].tensor]
                continue
            wanted = {*kept, *(name for later in steps[at + 1 :] for each in later.sources for name in each)}
            self._step(step, {placed.buffer for name, placed in self.tensors.items() if name in wanted})

    def _step(self, step: LayerStep, wanted: Collection[Hashable]) -> None:
        """It works in place if nothing that is still `wanted` would be lost."""
        routine, box = self.routine, self.box
        inputs = list(zip(step.inputs, step.sources, strict=True))[: None if step.op in _JOINS else 1]
        first, *others = (
            self._pieces(tensors, box, spread=True) if tensors else [routine.constant("tensor", name, box)]
            for name, tensors in inputs
        )
        own = [self.tensors[each[0]] for each in step.sources if each and each[0] in self.tensors]
        free = [placed for placed in own if placed.buffer not in wanted and len(others) < 2]
        result = self.tensors[step.tensor] = free[0] if free else routine.new_buffer(box)
        self._change(result, first, self._changes(step, first, others))

    def _change(self, result: Placed, first: list[Placed], changes: list[_Change]) -> None:
        for opcode, operands, value in changes or [(Opcode.LMV, [], 0)] * (first != [result]):
            self.routine.apply(opcode, result, first, *operands, value=value)
            first = [result]

    def _ramp(self, slope: float, offset: float) -> list[_Change]:
        """A line that is held between 0 and 1."""
        times, plus = ([[self.routine.constant("number", number, self.box)]] for number in (slope, offset))
        return [(Opcode.VVMUL, times, 0), (Opcode.VVADD, plus, 0), (Opcode.VRSL, [], 0), (Opcode.VRSU, [], 1)]

    def _changes(self, step: LayerStep, first: list[Placed], others: list[list[Placed]]) -> list[_Change]:
        """What is done to a step's first input, in turn."""
        routine, box, attributes = self.routine, self.box, dict(step.attributes)
        if step.op in _JOINS:
            return [(_JOINS[step.op], [other], 0) for other in others]
        if step.op in _CURVES:
            return [(_CURVES[step.op], [], 0)]
        if step.op == "BatchNormalization":
            scale, shift = (routine.constant(holds, step.output, box) for holds in ("scale", "shift"))
            return [(Opcode.VVMUL, [[scale]], 0), (Opcode.VVADD, [[shift]], 0)]
        if step.op == "LeakyRelu":
            sloped = routine.new_buffer(box)
            slope = routine.constant("number", attributes.get("alpha", 0.01), box)
            routine.apply(Opcode.VVMUL, sloped, first, [slope])
            return [(Opcode.VVMAX, [[sloped]], 0)]
        if step.op == "HardSigmoid":
            return self._ramp(attributes.get("alpha", 0.2), attributes.get("beta", 0.5))
        if step.op == "HardSwish":
            gate = routine.new_buffer(box)
            self._change(gate, first, self._ramp(1 / 6, 0.5))
            return [(Opcode.VVMUL, [[gate]], 0)]
        if step.op == "Clip":
            bounds = zip(BOUNDS, (attributes.get(end, _NO_BOUND) for end in ("min", "max")), strict=True)
            return [(opcode, [], int(bound)) for opcode, bound in bounds if abs(bound) < _NO_BOUND]
        if step.op == "Softmax":
            # No instruction does it, so a program leaves it to the host. A chip would take this long.
            routine.count(Operation.UNARY, 1, step.elements * size_of(box) // prod(self.layer.shape))
        return []
