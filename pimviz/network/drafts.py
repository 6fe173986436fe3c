"""What each task of a layer does, and what it must be sent to do it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import prod
from typing import Any, NamedTuple

from pimviz.model.crossbar import Crossbar
from pimviz.model.instructions import Opcode
from pimviz.model.operations import Operation
from pimviz.model.pausing import give_way
from pimviz.network.array_groups import ceil_div, convolution_of
from pimviz.network.bands import Box, extent_of, narrowed, size_of
from pimviz.network.layers import Layer
from pimviz.network.mapping import LayerMapping
from pimviz.network.reach import Indices, Needs, Supply, label_of
from pimviz.network.routines.images import ImageTask
from pimviz.network.routines.multiplying import MADE, multiplying
from pimviz.network.routines.routine import Placed, Routine, Strided, merged
from pimviz.network.shares import Share
from pimviz.network.tiling import cutter_of
from pimviz.network.wiring import GLOBAL_POOLS, POOLS, has_bias, tensor_shapes

PARTIAL_SUMS = "partial sums"
_REMEMBERED_NEEDS = 1_024
_ONE = range(1)


class Piece(NamedTuple):
    """Part of a tensor that one task makes for another. It names the buffer in which it arrives."""

    layer: str
    share: int
    label: str


class Cutout(NamedTuple):
    tensor: str
    shape: tuple[int, ...]
    box: Box
    elements: int

    @classmethod
    def of(cls, tensor: str, shape: tuple[int, ...], box: tuple[Any, ...]) -> "Cutout":
        """Uneven indices arise only in layers that are counted, for which as many in a run will do."""
        if tuple in map(type, box):
            box = tuple(each if type(each) is range else range(each[0], each[0] + len(each)) for each in box)
        return cls(tensor, shape, box, prod(map(len, box)))


@dataclass(eq=False)
class Divided:
    """A layer in shares. `axis` is that of its channels, and `wired` whether it has no obstacle."""

    layer: Layer
    mapping: LayerMapping
    shares: list[Share]
    axis: int
    wired: bool

    @cached_property
    def supply(self) -> Supply:
        boxes = {at: share.box for at, share in enumerate(self.shares) if share.finishes}
        return Supply(self.layer, boxes)

    @cached_property
    def cutouts(self) -> Callable[[str, tuple[int, ...], tuple[Indices, ...]], dict[Piece, Cutout]]:
        """What each of the layer's tasks has of some part of a tensor. Do not change the result.

        It remembers, since the tiles of a band, and the layers that read the same, all ask alike.
        """
        name, supply = self.layer.name, self.supply

        @lru_cache(maxsize=_REMEMBERED_NEEDS)
        def cutouts(tensor: str, shape: tuple[int, ...], need: tuple[Indices, ...]) -> dict[Piece, Cutout]:
            return {
                Piece(name, share, label_of(tensor, indices, shape)): Cutout.of(tensor, shape, indices)
                for share, indices in supply.pieces(need)
            }

        return cutouts

    def stored(self, box: Box) -> Box:
        """A box's axes in the order in which they are stored: rows, columns and channels if it is wired."""
        if self.wired:
            return (box[2], box[3], box[1]) if len(box) == 4 else (_ONE, _ONE, *box[2:], box[1])[-3:]
        axis = self.axis if 0 <= self.axis < len(box) else len(box) - 1
        return (*box[:axis], *box[axis + 1 :], *box[axis : axis + 1])

    def held(self, share: Share, shape: tuple[int, ...]) -> Box:
        """What a share has of one of the layer's tensors."""
        split = self.layer.split_axes
        return tuple(share.box[axis] if axis in split else range(size) for axis, size in enumerate(shape))


@dataclass(eq=False)
class TaskDraft:
    share: Share
    routine: Routine = field(default_factory=Routine)
    inputs: dict[Piece, Cutout] = field(default_factory=dict)
    # Where each tensor that it makes lies, if its layer is wired.
    tensors: dict[str, Placed] = field(default_factory=dict)
    loaded: int = 0
    stored: int = 0
    macs: int = 0


class Drafter:
    """`kept` names the layer's tensors that are read later or stored."""

    def __init__(
        self, own: Divided, sources: Mapping[str, Divided], kept: Collection[str], crossbar: Crossbar
    ) -> None:
        self.own, self.sources, self.kept, self.crossbar = own, sources, kept, crossbar
        self.layer = layer = own.layer
        self.cutter = cutter_of(layer, own.mapping, crossbar) if layer.matrix else None
        self._shapes = tensor_shapes(layer)
        self._reads = {read.tensor: read for read in layer.reads}
        self._needs = [] if own.wired else [Needs(read, sources[read.source].layer) for read in layer.reads]

    def drafts(self) -> list[TaskDraft]:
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
        return drafts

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
        cutout, box = Cutout.of(PARTIAL_SUMS, self.layer.shape, share.box), own.stored(share.box)
        draft.inputs |= {Piece(self.layer.name, at, label): cutout for at in share.summed}
        made = draft.routine.new_buffer(box, MADE)
        if self.crossbar.lumped:
            draft.routine.count(Operation.BINARY, 1, size_of(box) * (len(share.summed) - 1))
        else:
            result, *terms = (Strided(buffer, 0, (1,)) for buffer in (MADE, *draft.inputs))
            draft.routine.fold(Opcode.VVADD, (size_of(box),), result, terms)
        return made

    def _write(self, draft: TaskDraft) -> None:
        layer, share, op = self.layer, draft.share, self.layer.steps[0].op

        def fetch(tensor: str, box: Box) -> list[Placed]:
            read = self._reads[tensor]
            need = (_ONE, box[2], *box[4 - len(read.shape) : 2])
            cutouts = self.sources[read.source].cutouts(tensor, read.shape, need)
            draft.inputs |= cutouts
            return [Placed.dense(piece, self.own.stored(cutout.box)) for piece, cutout in cutouts.items()]

        box = self.own.stored(self.own.held(share, self._shapes[layer.steps[0].tensor]))
        task, made = ImageTask(layer, self._shapes, box, draft.routine, fetch), None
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

    def _connect(self, draft: TaskDraft, box: Box, operand: bool) -> list[tuple[Piece, Cutout]]:
        taken = list[tuple[Piece, Cutout]]()
        for needs in self._needs:
            if (read := needs.read).operand == operand:
                taken += self.sources[read.source].cutouts(read.tensor, read.shape, needs.of(box)).items()
        draft.inputs.update(taken)
        return taken

    def _count(self, draft: TaskDraft) -> None:
        """The work of a layer that cannot be written, in the instructions that it would take."""
        share, routine, matrix = draft.share, draft.routine, self.layer.matrix
        if share.summed:
            self._add_sums(draft)
        elif matrix and self.cutter:
            scale = self.cutter.convolution.taps // matrix.taps
            inputs = share.tile.inputs if share.tile else share.box[matrix.axis]
            box = narrowed(share.box, matrix.axis, range(inputs.start * scale, inputs.stop * scale))
            self._multiply(draft, self._connect(draft, box, operand=True), len(inputs))
        elif not self.crossbar.lumped and not draft.loaded:
            routine.buffers[MADE] = size_of(share.box)
        if share.finishes:
            self._connect(draft, share.box, operand=False)

    def _multiply(self, draft: TaskDraft, pieces: list[tuple[Piece, Cutout]], channels: int) -> None:
        layer, share, routine = self.layer, draft.share, draft.routine
        extent, biased = extent_of(layer, share.box), has_bias(layer) and share.depth == 0
        if share.tile and self.crossbar.lumped:
            routine.count(Operation.MULTIPLY, prod(extent), share.tile.crossbars)
            return
        for piece, cutout in pieces if len(pieces) > 1 or layer.sliding else ():
            # Pieces are put side by side: at once, or a pixel at a time if each has only some channels.
            run = len(self.sources[piece.layer].stored(cutout.box)[-1])
            run = run if run < channels else cutout.elements
            routine.count(Operation.MOVE, ceil_div(cutout.elements, run), run)
        if share.tile and self.cutter:
            routine.extend(multiplying(self.cutter, share.tile.blocks, extent, biased))
        else:
            passes = 2 * convolution_of(layer).taps - 1 + biased
            routine.count(
                Operation.BINARY, passes * extent[0] * extent[1], size_of(share.box) // prod(extent[:2])
            )
            routine.buffers[MADE] = 2 * size_of(share.box)


def packing(
    own: Divided, draft: TaskDraft, wanted: Mapping[str, Cutout]
) -> tuple[Routine, dict[str, Strided]]:
    """A message lies in one piece. Gives the moves that make those that do not, and where each begins."""
    routine, places = Routine(), {}
    # A recurrent layer writes its state in one piece, though its shape has that among the gates.
    for label, cutout in wanted.items() if own.layer.recurrent is None else ():
        held = draft.tensors.get(cutout.tensor) or Placed.dense(
            MADE, own.stored(own.held(draft.share, cutout.shape))
        )
        box = own.stored(cutout.box)
        shape, source = tuple(map(len, box)), held.part(box)
        if merged(shape, (source,))[1]:
            packed = routine.new_buffer(box, ("message", label))
            source, scattered = Strided(packed.buffer, 0, packed.strides), source
            routine.emit(Opcode.LMV, shape, source, scattered)
        places[label] = source
    return routine, places
