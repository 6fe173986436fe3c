"""Cutting a layer's matrix into tiles that fit a core."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import gcd
from typing import NamedTuple

from pimviz.model.crossbar import Crossbar
from pimviz.model.errors import InputError
from pimviz.model.target import Target
from pimviz.network.array_groups import Block, Convolution, Taps, block_of, ceil_div, convolution_of
from pimviz.network.layers import Layer, Network
from pimviz.network.mapping import PLAIN, LayerMapping, Mappings
from pimviz.network.wiring import folded_step

# Room for copies shrinks a tile to no less than a core over this, since each tile repeats the windows.
_SMALLEST_SHARE = 3

Size = tuple[int, int]


class Tile(NamedTuple):
    """Part of a layer's weights, which takes the channels `inputs` towards the channels `outputs`."""

    crossbars: int
    inputs: range
    outputs: range
    # Its matrices, each with how many follow one another along the channels. A lumped crossbar has none.
    blocks: tuple[tuple[Block, int], ...] = ()


# The tiles whose partial sums add up to one range of outputs.
Stack = tuple[Tile, ...]


@dataclass(frozen=True)
class Layout:
    """One copy of a layer's weights. `weights` counts each shifted kernel, and `room` the places for one."""

    stacks: tuple[Stack, ...] = ()
    weights: int = 0
    room: int = 0

    @cached_property
    def tiles(self) -> list[Tile]:
        return [tile for stack in self.stacks for tile in stack]

    @cached_property
    def crossbars(self) -> int:
        return sum(tile.crossbars for tile in self.tiles)


def crossbar_of(target: Target) -> Crossbar:
    """Raises InputError if the target has none."""
    if target.crossbar is None:
        raise InputError(
            "a network needs a target with a 'crossbar' block, and this target has none. "
            "Add one, or use a preset such as 'puma'."
        )
    return target.crossbar


@dataclass(frozen=True)
class CoreShape:
    """All that cutting a layer into tasks needs to know of a target."""

    figures: tuple[int | None, ...]
    target: Target = field(compare=False)  # one that has them

    @classmethod
    def of(cls, target: Target) -> "CoreShape":
        own = crossbar_of(target)
        sizes = own.rows, own.cols, own.cell_bits, own.weight_bits, own.activation_bytes
        return cls((*sizes, own.lumped, target.weight_capacity), target)


def ladder(most: int) -> list[int]:
    """Whole numbers up to `most`, about two to each doubling.

    >>> ladder(20)
    [1, 2, 3, 4, 6, 8, 12, 16, 20]
    """
    return sorted({most, *(n for e in range(most.bit_length()) for n in (2**e, 3 * 2**e) if n < most)})


def _runs(total: int, size: int) -> Iterator[range]:
    return (range(start, min(start + size, total)) for start in range(0, total, size))


class Cutter(NamedTuple):
    """Makes the tiles of one matrix under one mapping, whatever that says of tiles."""

    convolution: Convolution
    windows: Size
    packed: int
    together: int
    crossbar: Size  # the weights that one holds, down and across
    lumped: bool

    def blocks(self, groups: int, inputs: int, outputs: int) -> tuple[tuple[Block, int], ...]:
        """For a tile of so many groups, each with these channels."""
        kernel, depth = self.convolution.kernel, self.convolution.depth
        sizes = [(self.packed, groups // self.packed), (groups % self.packed, 1)]
        return tuple(
            (block_of(kernel, self.windows, (n * inputs * depth, n * outputs), self.crossbar, n == groups), k)
            for n, k in sizes
            if n and k
        )

    def crossbars(self, groups: int, rows: int, outputs: int) -> int:
        if self.lumped:
            return groups * ceil_div(rows, self.crossbar[0]) * ceil_div(outputs, self.crossbar[1])
        blocks = self.blocks(groups, rows // self.convolution.taps, outputs)
        return self.together * sum(block.crossbars * count for block, count in blocks)

    def cuts(self, size: Size) -> tuple[int, int, int]:
        """The groups, matrix rows and outputs of a full tile. Only a lumped crossbar splits a channel."""
        layer, taps = self.convolution, self.convolution.taps
        rows = min(size[0] if self.lumped else max(size[0] // taps, 1) * taps, layer.inputs * taps)
        groups = min(max(size[1] // layer.outputs, 1), layer.groups) if rows == layer.inputs * taps else 1
        return groups, rows, min(size[1], layer.outputs)

    @lru_cache(maxsize=8_192)  # noqa: B019 (a cutter is a small value)
    def counts(self, size: Size) -> tuple[int, int, int]:
        """With tiles of this size: how many there are, their crossbars in all, and the largest's."""
        layer, cuts = self.convolution, self.cuts(size)
        totals = (layer.groups, layer.inputs * layer.taps, layer.outputs)
        kinds = [[(cut, total // cut), (total % cut, 1)] for cut, total in zip(cuts, totals, strict=True)]
        tiles = [
            (a * b * c, self.crossbars(groups, rows, outputs))
            for groups, a in kinds[0]
            for rows, b in kinds[1]
            for outputs, c in kinds[2]
            if groups and rows and outputs
        ]
        return sum(n for n, _ in tiles), sum(n * held for n, held in tiles), max(held for _, held in tiles)

    def stacks(self, size: Size) -> tuple[Stack, ...]:
        layer, taps, (most_groups, most_rows, most_outputs) = (
            self.convolution,
            self.convolution.taps,
            self.cuts(size),
        )

        def tile(groups: range, rows: range, columns: range) -> Tile:
            last = groups[-1]
            inputs = range(
                groups.start * layer.inputs + rows.start // taps,
                last * layer.inputs + ceil_div(rows.stop, taps),
            )
            outputs = range(groups.start * layer.outputs + columns.start, last * layer.outputs + columns.stop)
            blocks = () if self.lumped else self.blocks(len(groups), len(rows) // taps, len(columns))
            return Tile(self.crossbars(len(groups), len(rows), len(columns)), inputs, outputs, blocks)

        return tuple(
            tuple(tile(groups, rows, columns) for rows in _runs(layer.inputs * taps, most_rows))
            for groups in _runs(layer.groups, most_groups)
            for columns in _runs(layer.outputs, most_outputs)
        )

    def sizes(self) -> list[Size]:
        """Sizes of tile that waste few cells, from the whole matrix down to a crossbar."""
        layer, (down, across) = self.convolution, self.crossbar
        height, units = layer.inputs * layer.taps, ceil_div(layer.groups, self.packed)
        sizes = [
            (height, min(ceil_div(units, n) * self.packed, layer.groups) * layer.outputs)
            for n in ladder(units)
        ]
        if self.packed > 1:
            return list(dict.fromkeys(sizes))
        patch = layer.depth
        for taps, windows in zip(layer.kernel, self.windows, strict=True):
            patch *= len(taps.patch(windows))
        high, exact = ceil_div(layer.inputs * patch, down), down // gcd(down, patch)
        inputs = {max(ceil_div(high, n) * down // patch, 1) for n in ladder(high)}
        inputs |= {ceil_div(layer.inputs, n * exact) * exact for n in ladder(ceil_div(layer.inputs, exact))}
        wide = ceil_div(layer.outputs, across)
        sizes += [
            (min(channels, layer.inputs) * layer.taps, min(ceil_div(wide, n) * across, layer.outputs))
            for channels in sorted(inputs, reverse=True)
            for n in ladder(wide)
        ]
        return list(dict.fromkeys(sizes))


def cutter_of(layer: Layer, mapping: LayerMapping, crossbar: Crossbar) -> Cutter:
    matrix = layer.matrix
    assert matrix is not None
    convolution = convolution_of(layer)
    if crossbar.lumped:
        # Its tiles follow the matrix as the file has it, even where that is a flattened image.
        inputs = matrix.height // matrix.taps
        convolution = Convolution(Taps(), Taps(), matrix.groups, inputs, matrix.width, matrix.taps, 0)
    held = (crossbar.rows, max(crossbar.weights_in_a_row(convolution.bits), 1))
    return Cutter(convolution, mapping.windows, mapping.packed, mapping.together, held, crossbar.lumped)


@lru_cache(maxsize=4_096)
def largest_tile(cutter: Cutter, most: int) -> Size:
    """Of tiles of at most `most` crossbars, the size with the fewest crossbars and then tiles."""
    layer, (down, across) = cutter.convolution, cutter.crossbar
    height, most = layer.inputs * layer.taps, max(most, 1)
    if (one := cutter.crossbars(cutter.packed, height, layer.outputs)) <= most:
        return height, min(most // one * cutter.packed, layer.groups) * layer.outputs
    if not cutter.lumped:
        counts = {size: cutter.counts(size) for size in cutter.sizes()}
        return min(counts, key=lambda size: (max(counts[size][2], most), counts[size][1], counts[size][0]))
    high, wide = ceil_div(height, down), ceil_div(layer.outputs, across)
    _, layers, columns = min(
        (ceil_div(high, most // n) * ceil_div(wide, n), ceil_div(high, most // n), n)
        for n in range(1, min(wide, most) + 1)
    )
    return height if layers == 1 else most // columns * down, min(columns * across, layer.outputs)


@lru_cache(maxsize=4_096)
def _layout(cutter: Cutter, size: Size) -> Layout:
    layer, stacks = cutter.convolution, cutter.stacks(size)
    kernels = cutter.together * cutter.windows[0] * cutter.windows[1]
    weights = kernels * layer.groups * layer.inputs * layer.taps * layer.outputs
    return Layout(stacks, weights, cutter.counts(size)[1] * cutter.crossbar[0] * cutter.crossbar[1])


def layout_of(layer: Layer, mapping: LayerMapping, target: Target) -> Layout:
    """Empty for a layer with no weights on crossbars."""
    if layer.matrix is None or mapping.on_vector:
        return Layout()
    cutter = cutter_of(layer, mapping, crossbar_of(target))
    return _layout(cutter, mapping.tile or largest_tile(cutter, target.weight_capacity))


def crossbars_of(layer: Layer, mapping: LayerMapping, target: Target) -> int:
    """Those of all the layer's copies."""
    if layer.matrix is None or mapping.on_vector:
        return 0
    cutter = cutter_of(layer, mapping, crossbar_of(target))
    return mapping.copies * cutter.counts(mapping.tile or largest_tile(cutter, target.weight_capacity))[1]


def held_weights(network: Network, target: Target, mappings: Mappings) -> list[list[Layer]]:
    """The layers with crossbars, together where they lay the same numbers in the same way, and so share."""
    sharing: dict[object, list[Layer]] = {}
    for layer in network.layers:
        mapping = mappings.get(layer.name, PLAIN)
        if layer.matrix and not mapping.on_vector:
            cutter = cutter_of(layer, mapping, crossbar_of(target))
            folded = None if cutter.lumped else folded_step(layer)
            key = (layer.matrix.weight, cutter, mapping.tile, folded and folded.inputs[1:])
            sharing.setdefault(key, []).append(layer)
    return list(sharing.values())


def _most_copied(layers: list[Layer], mappings: Mappings) -> tuple[Layer, LayerMapping]:
    return max(
        ((layer, mappings.get(layer.name, PLAIN)) for layer in layers), key=lambda pair: pair[1].copies
    )


def crossbars_needed(network: Network, target: Target, mappings: Mappings) -> int:
    shared = held_weights(network, target, mappings)
    return sum(crossbars_of(*_most_copied(layers, mappings), target) for layers in shared)


def _packs(sizes: list[int], target: Target) -> bool:
    """Best fit, largest first, which is the packer's own last resort."""
    room = [target.weight_capacity] * target.cores
    for size in sorted(sizes, reverse=True):
        if (at := bisect_left(room, size)) == len(room):
            return False
        insort(room, room.pop(at) - size)
    return True


def with_tiles(network: Network, target: Target, mappings: Mappings) -> dict[str, LayerMapping]:
    """Every layer's mapping, with each tile that is left open as large as lets all pack."""
    found = {layer.name: mappings.get(layer.name, PLAIN) for layer in network.layers}
    if all(found[layer.name].tile or found[layer.name].on_vector for layer in network.layers if layer.matrix):
        return found
    shared, capacity = held_weights(network, target, found), target.weight_capacity
    leaders = [_most_copied(layers, found) for layers in shared]
    most = [capacity] * len(shared)
    if any(mapping.copies > 1 for _, mapping in leaders):
        # Copies of earlier layers leave a little on every core, and later tiles must fit beside them.
        free = capacity * target.cores
        for at, leader in enumerate(leaders):
            free -= crossbars_of(*leader, target)
            most[at] = max(free // target.cores + 1, capacity // _SMALLEST_SHARE)
    limit = capacity
    while True:
        tiles, sizes = dict[str, LayerMapping](), list[int]()
        for layers, (layer, mapping), room in zip(shared, leaders, most, strict=True):
            cutter = cutter_of(layer, mapping, crossbar_of(target))
            size = mapping.tile or largest_tile(cutter, min(room, limit))
            tiles |= {each.name: found[each.name].replace(tile=size) for each in layers}
            sizes += [tile.crossbars for tile in _layout(cutter, size).tiles] * mapping.copies
        if limit <= 1 or _packs(sizes, target):
            return found | tiles
        limit //= 2
