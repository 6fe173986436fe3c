"""What each task of a layer does and needs, whatever the mappings of the layers that it reads."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

from pimviz.model.crossbar import Crossbar
from pimviz.model.instructions import Opcode
from pimviz.model.operations import Operation
from pimviz.model.pausing import give_way
from pimviz.network.array_groups import convolution_of
from pimviz.network.bands import Box, extent_of, narrowed, size_of
from pimviz.network.layers import Layer
from pimviz.network.pieces import Cutout, Divided, Piece
from pimviz.network.reach import Need, Needs, label_of
from pimviz.network.routines.images import SPREAD, ImageTask
from pimviz.network.routines.multiplying import MADE, multiplying
from pimviz.network.routines.routine import Constant, Piecewise, Placed, Routine, Strided, arrives
from pimviz.network.shares import Share
from pimviz.network.tiling import cutter_of
from pimviz.network.wiring import GLOBAL_POOLS, POOLS, has_bias, tensor_shapes

PARTIAL_SUMS = "partial sums"
_ONE = range(1)


class Use(NamedTuple):
    """An instruction on each piece: its other operands' strides, and any pixels that it is spread over."""

    opcode: Opcode
    strides: tuple[tuple[int, ...], ...]
    spread: tuple[int, ...]


class SideBySide(NamedTuple):
    """Pieces are put together: each at once, or a pixel at a time if it has fewer than all these channels."""

    channels: int


Intake = tuple[Need, Use | SideBySide | None]


@dataclass(eq=False)
class TaskDraft:
    share: Share
    routine: Routine = field(default_factory=Routine)
    # What other tasks of its layer send it, and the numbers of its intakes from other layers.
    sums: dict[Piece, Cutout] = field(default_factory=dict)
    intakes: list[int] = field(default_factory=list)
    # So many of the first intakes take no work if they come as one piece in all.
    joined: int = 0
    # Instructions with several operands in pieces, whose work depends on how those overlap.
    crossed: list[Piecewise] = field(default_factory=list)
    # Where each tensor that it makes lies, if its layer is wired.
    tensors: dict[str, Placed] = field(default_factory=dict)
    loaded: int = 0
    stored: int = 0
    macs: int = 0
    # The elements of its buffers: those that stay, and the others.
    resident: int = 0
    scratch: int = 0


@dataclass(eq=False)
class Drafted:
    own: Divided
    drafts: list[TaskDraft]
    # Each with its number, by the layer that it comes from.
    intakes: Mapping[str, list[tuple[int, Intake]]]


class Drafter:
    """`kept` names the layer's tensors that are read later or stored."""

    def __init__(
        self, own: Divided, sources: Mapping[str, Layer], kept: Collection[str], crossbar: Crossbar
    ) -> None:
        self.own, self.kept, self.crossbar = own, kept, crossbar
        self.layer = layer = own.layer
        self.cutter = cutter_of(layer, own.mapping, crossbar) if layer.matrix else None
        self._shapes = tensor_shapes(layer)
        self._reads = {read.tensor: read for read in layer.reads}
        self._needs = [] if own.wired else [Needs(read, sources[read.source]) for read in layer.reads]
        self._numbers: dict[Intake, int] = {}

    def drafted(self) -> Drafted:
        """The layer's vector work, loads and stores are shared by the outputs that each task finishes."""
        layer, drafts, done = self.layer, [TaskDraft(share) for share in self.own.shares], 0
        whole, passes = prod(layer.shape), self._passes()
        for draft in drafts:
            give_way()
            share, parts = draft.share, [0] * len(passes)
            if share.finishes:
                draft.loaded, draft.stored, *parts = (
                    total * (done + size_of(share.box)) // whole - total * done // whole
                    for total in (layer.loaded, layer.stored, *passes.values())
                )
                done += size_of(share.box)
            if layer.matrix and not share.summed:
                stack = len(share.tile.inputs) / self._stack_inputs(share) if share.tile else 1
                draft.macs = round(size_of(share.box) * layer.matrix.height * stack)
            if self.own.wired:
                self._write(draft)
            else:
                self._count(draft)
                for operation, elements in zip(passes, parts, strict=True):
                    draft.routine.count(operation, 1, elements)
            self._measure(draft)
        intakes = defaultdict(list)
        for intake, number in self._numbers.items():
            intakes[intake[0].source].append((number, intake))
        return Drafted(self.own, drafts, intakes)

    def _measure(self, draft: TaskDraft) -> None:
        for name, elements in () if self.crossbar.lumped else draft.routine.buffers.items():
            if isinstance(name, Constant):
                draft.resident += elements
            elif name not in draft.routine.aliases:
                draft.scratch += elements

    def _take(self, draft: TaskDraft, need: Need, use: Use | SideBySide | None) -> None:
        draft.intakes.append(self._numbers.setdefault((need, use), len(self._numbers)))

    def _stack_inputs(self, share: Share) -> int:
        assert self.cutter is not None and share.tile is not None
        return len(share.tile.inputs) if share.finishes else self.cutter.convolution.inputs

    def _passes(self) -> dict[Operation, int]:
        """The layer's elements of vector work, by whether they take one operand or two."""
        layer = self.layer
        two = sum(step.elements for step in layer.steps if len(step.inputs) > 1 or step.op in POOLS)
        two = 0 if self.crossbar.lumped else min(two, layer.vector)
        return {Operation.BINARY: two, Operation.UNARY: layer.vector - two}

    def _add_sums(self, draft: TaskDraft) -> Placed:
        own, share = self.own, draft.share
        whole = share.box == own.shares[share.summed[0]].box
        label = PARTIAL_SUMS if whole else label_of(PARTIAL_SUMS, share.box, self.layer.shape)
        # The tiles of a stack all hold the same box.
        cutout = own.cutout(share.summed[0], PARTIAL_SUMS, self.layer.shape, share.box)
        draft.sums, box = {Piece(self.layer.name, at, label): cutout for at in share.summed}, cutout.box
        made = draft.routine.new_buffer(box, MADE)
        if self.crossbar.lumped:
            draft.routine.count(Operation.BINARY, 1, size_of(box) * (len(share.summed) - 1))
        else:
            result, *terms = (Strided(buffer, 0, (1,)) for buffer in (MADE, *draft.sums))
            draft.routine.fold(Opcode.VVADD, (size_of(box),), result, terms)
        return made

    def _fetch(self, tensor: str, box: Box) -> Need:
        read = self._reads[tensor]
        return Need(read.source, tensor, read.shape, (_ONE, box[2], *box[4 - len(read.shape) : 2]))

    def _take_pieces(self, draft: TaskDraft, work: Piecewise) -> None:
        awaited = [placed for operand in work.operands if arrives(operand) for placed in operand]
        others = [
            work.result,
            *(placed for operand in work.operands if not arrives(operand) for placed in operand),
        ]
        crossed = len(others) < len(work.operands)
        draft.crossed += [work] * crossed
        draft.joined += work.joins
        for need, box, strides in awaited:
            assert isinstance(need, Need)
            spread = (len(box[0]), len(box[1])) if strides == SPREAD else ()
            use = Use(work.opcode, tuple([each.part(box).strides for each in others]), spread)
            self._take(draft, need, None if crossed else use)

    def _write(self, draft: TaskDraft) -> None:
        layer, share, op = self.layer, draft.share, self.layer.steps[0].op
        box = self.own.held(share, self._shapes[layer.steps[0].tensor])
        task, made = ImageTask(layer, self._shapes, box, draft.routine, self._fetch), None
        if share.summed:
            made = self._add_sums(draft)
        elif share.tile and self.cutter:
            made = task.multiply(self.cutter, share.tile, share.depth == 0)
        elif layer.matrix:
            made = task.depthwise()
        elif op in (*POOLS, *GLOBAL_POOLS):
            made = task.pool()
        elif op == "Input":
            made = draft.routine.new_buffer(box, MADE)
        if share.finishes:
            task.finish(made, self.kept)
        draft.tensors = task.tensors if share.finishes else {PARTIAL_SUMS: Placed.dense(MADE, box)}
        for nest in draft.routine.nests:
            if isinstance(nest, Piecewise):
                self._take_pieces(draft, nest)

    def _connect(self, draft: TaskDraft, box: Box, operand: bool, use: SideBySide | None = None) -> None:
        for needs in self._needs:
            if needs.read.operand == operand:
                self._take(draft, needs.of(box), use)

    def _count(self, draft: TaskDraft) -> None:
        """The work of a layer that cannot be written, in the instructions that it would take."""
        share, routine, matrix = draft.share, draft.routine, self.layer.matrix
        if share.summed:
            self._add_sums(draft)
        elif matrix and self.cutter:
            scale = self.cutter.convolution.taps // matrix.taps
            inputs = share.tile.inputs if share.tile else share.box[matrix.axis]
            box = narrowed(share.box, matrix.axis, range(inputs.start * scale, inputs.stop * scale))
            free = share.tile and self.crossbar.lumped
            self._connect(draft, box, operand=True, use=None if free else SideBySide(len(inputs)))
            draft.joined = 0 if self.layer.sliding else len(draft.intakes)
            self._multiply(draft)
        elif not self.crossbar.lumped and not draft.loaded:
            routine.buffers[MADE] = size_of(share.box)
        if share.finishes:
            self._connect(draft, share.box, operand=False)

    def _multiply(self, draft: TaskDraft) -> None:
        layer, share, routine = self.layer, draft.share, draft.routine
        extent, biased = extent_of(layer, share.box), has_bias(layer) and share.depth == 0
        if share.tile and self.crossbar.lumped:
            routine.count(Operation.MULTIPLY, prod(extent), share.tile.crossbars)
            return
        if share.tile and self.cutter:
            routine.extend(multiplying(self.cutter, share.tile.blocks, extent, biased))
        else:
            passes = 2 * convolution_of(layer).taps - 1 + biased
            routine.count(
                Operation.BINARY, passes * extent[0] * extent[1], size_of(share.box) // prod(extent[:2])
            )
            routine.buffers[MADE] = 2 * size_of(share.box)
