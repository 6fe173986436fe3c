"""A layer in shares, and the pieces in which those send their outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import Any, NamedTuple

from pimviz.model.instructions import Opcode
from pimviz.network.bands import Box
from pimviz.network.layers import Layer
from pimviz.network.mapping import LayerMapping
from pimviz.network.reach import Indices, Need, Supply, label_of
from pimviz.network.routines.routine import Counts, Placed, Strided, counts_of, dense_strides, merged
from pimviz.network.shares import Share

_REMEMBERED_NEEDS = 1_024
_ONE = range(1)
Sizes = tuple[int, ...]


class Piece(NamedTuple):
    """Part of a tensor that one task makes for another. It names the buffer in which it arrives."""

    layer: str
    share: int
    label: str


class Cutout(NamedTuple):
    """`box` has its axes as its maker stores them. `packing` moves it into one run, if it is not in one."""

    tensor: str
    box: Box
    sizes: Sizes
    elements: int
    packing: Counts


class Parcel(NamedTuple):
    """All that meets one need, and the sizes of each piece."""

    cutouts: dict[Piece, Cutout]
    sizes: tuple[Sizes, ...]


@lru_cache(maxsize=8_192)
def _packing(held: Sizes, sizes: Sizes, steps: Sizes) -> Counts:
    spaced = tuple(range(0, size * step, step) for size, step in zip(sizes, steps, strict=True))
    scattered = Placed.dense(None, tuple(map(range, held))).part(spaced).strides
    if not merged(sizes, (Strided(None, 0, scattered),))[1]:
        return ()
    return counts_of(Opcode.LMV, sizes, dense_strides(*sizes), scattered)


@dataclass(eq=False)
class Divided:
    """A layer in shares. `axis` is that of its channels, and `wired` whether it has no obstacle."""

    layer: Layer
    mapping: LayerMapping
    shares: list[Share]
    axis: int
    wired: bool

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.layer.name + share.suffix for share in self.shares)

    def stored(self, box: Box) -> Box:
        """A box's axes in the order in which they are stored: rows, columns and channels if it is wired."""
        if self.wired:
            return (box[2], box[3], box[1]) if len(box) == 4 else (_ONE, _ONE, *box[2:], box[1])[-3:]
        axis = self.axis if 0 <= self.axis < len(box) else len(box) - 1
        return (*box[:axis], *box[axis + 1 :], *box[axis : axis + 1])

    def held(self, share: Share, shape: tuple[int, ...]) -> Box:
        """What a share has of one of the layer's tensors, as it is stored."""
        split = self.layer.split_axes
        return self.stored(
            tuple(share.box[at] if at in split else range(size) for at, size in enumerate(shape))
        )

    @cached_property
    def _held_sizes(self) -> Callable[[int, tuple[int, ...]], Sizes]:
        return lru_cache(None)(lambda at, shape: tuple(map(len, self.held(self.shares[at], shape))))

    def cutout(self, at: int, tensor: str, shape: tuple[int, ...], box: tuple[Any, ...]) -> Cutout:
        """Uneven indices arise only in layers that are counted, for which as many in a run will do."""
        if tuple in map(type, box):
            box = tuple(each if type(each) is range else range(each[0], each[0] + len(each)) for each in box)
        sizes = tuple(map(len, box := self.stored(box)))
        packing = _packing(self._held_sizes(at, shape), sizes, tuple([each.step for each in box]))
        return Cutout(tensor, box, sizes, prod(sizes), packing)

    @cached_property
    def parcel(self) -> Callable[[Need], Parcel]:
        """What each of the layer's tasks has of some part of a tensor. Do not change the result.

        It remembers, since the tiles of a band, and the layers that read the same, all ask alike.
        """
        supply = Supply(self.layer, {at: share.box for at, share in enumerate(self.shares) if share.finishes})

        @lru_cache(maxsize=4 * _REMEMBERED_NEEDS)
        def entry(tensor: str, shape: Sizes, at: int, indices: tuple[Indices, ...]) -> tuple[Piece, Cutout]:
            piece = Piece(self.layer.name, at, label_of(tensor, indices, shape))
            return piece, self.cutout(at, tensor, shape, indices)

        @lru_cache(maxsize=_REMEMBERED_NEEDS)
        def parcel(need: Need) -> Parcel:
            _, tensor, shape, indices = need
            entries = [entry(tensor, shape, *each) for each in supply.pieces(indices)]
            return Parcel(dict(entries), tuple([cutout.sizes for _, cutout in entries]))

        return parcel
