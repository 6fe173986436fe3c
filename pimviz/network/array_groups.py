"""How weights lie on crossbars: shifted kernels side by side, and groups along a diagonal."""

from functools import lru_cache
from itertools import product
from math import gcd, prod
from typing import NamedTuple

from pimviz.network.layers import Layer, Window
from pimviz.network.wiring import obstacle, operand_of


def ceil_div(count: int, size: int) -> int:
    return -(-count // size)


class Taps(NamedTuple):
    """A kernel along one axis."""

    size: int = 1
    stride: int = 1
    dilation: int = 1
    pad: int = 0

    def span(self, outputs: int) -> int:
        """The inputs from the first that so many neighbouring outputs read to the last."""
        return (outputs - 1) * self.stride + (self.size - 1) * self.dilation + 1

    def tapped(self, outputs: range, tap: int) -> range:
        """The input that one tap meets for each output."""
        first = outputs.start * self.stride - self.pad + tap * self.dilation
        return range(first, first + len(outputs) * self.stride, self.stride)

    def patch(self, outputs: int) -> range:
        """Those inputs, less any that every window steps over."""
        step = gcd(self.stride * (outputs > 1), self.dilation * (self.size > 1))
        return range(0, self.span(outputs), step or 1)


def taps_of(windows: tuple[Window, ...]) -> tuple[Taps, Taps]:
    """The rows and the columns of a sliding window. One axis counts as columns."""
    *_, rows, columns = Taps(), Taps(), *(Taps(w.size, w.stride, w.dilation, w.pad) for w in windows)
    return rows, columns


class Convolution(NamedTuple):
    """Any layer with a matrix, seen as a convolution over rows and columns."""

    rows: Taps
    columns: Taps
    groups: int
    inputs: int  # the channels of one group
    outputs: int
    depth: int  # the taps along any further axes
    bits: int  # of a weight, or 0 for the target's

    @property
    def kernel(self) -> tuple[Taps, Taps]:
        return self.rows, self.columns

    @property
    def taps(self) -> int:
        return self.rows.size * self.columns.size * self.depth

    @property
    def is_depthwise(self) -> bool:
        return self.groups > 1 and self.inputs == self.outputs == self.depth == 1


@lru_cache(maxsize=4_096)
def convolution_of(layer: Layer) -> Convolution:
    """A Gemm on a flattened image is a convolution whose kernel is the image."""
    matrix = layer.matrix
    assert matrix is not None
    rows, columns = taps_of(layer.sliding if prod(w.size for w in layer.sliding) == matrix.taps else ())
    taps = matrix.taps
    if not layer.sliding and not obstacle(layer):
        image = operand_of(layer, layer.steps[0])
        rows, columns, taps = Taps(image.rows), Taps(image.columns), image.rows * image.columns
    depth = taps // (rows.size * columns.size)
    return Convolution(
        rows, columns, matrix.groups, matrix.height // taps, matrix.width, depth, matrix.bits or 0
    )


class ArrayGroup(NamedTuple):
    """A row of crossbars, which one multiply fires."""

    inputs: range  # of the patch, taken as one vector
    rows: range  # the rows of windows that those inputs reach; it has no columns for the others
    crossbars: int


class Block(NamedTuple):
    """The matrix that turns a patch of the input into some rows and columns of neighbouring outputs.

    Both are ordered by row, then column, then channel.
    """

    windows: tuple[int, int]
    patch: tuple[range, range]
    inputs: int  # elements at one place of the patch
    outputs: int  # and of one window
    groups: tuple[ArrayGroup, ...]
    # The elements that are gathered for it: none if each group's inputs lie side by side already.
    gathered: int

    @property
    def crossbars(self) -> int:
        return sum(group.crossbars for group in self.groups)


def weight_places(block: Block, layer: Convolution) -> list[tuple[int, int, int, int]]:
    """The rectangles of a block that hold weights: first and end row, then first and end column."""
    groups = max(block.outputs // layer.outputs, 1)
    (rows, columns), inputs, outputs = block.patch, block.inputs // groups, block.outputs // groups
    places: list[tuple[int, int, int, int]] = []
    for window, (down, along) in enumerate(product(*map(range, block.windows))):
        for group, row, column in product(range(groups), range(layer.rows.size), range(layer.columns.size)):
            row = rows.index(down * layer.rows.stride + row * layer.rows.dilation)
            column = columns.index(along * layer.columns.stride + column * layer.columns.dilation)
            top = (row * len(columns) + column) * block.inputs + group * inputs
            left = window * block.outputs + group * outputs
            joins = bool(places) and places[-1][1:3] == (top, left)
            places.append((places.pop()[0] if joins else top, top + inputs, left, left + outputs))
    return places


@lru_cache(maxsize=16_384)
def block_of(
    kernel: tuple[Taps, Taps],
    windows: tuple[int, int],
    channels: tuple[int, int],
    crossbar: tuple[int, int],
    all_channels: bool,
) -> Block:
    """`channels` are its inputs and outputs, and `crossbar` the weights that one holds down and across.

    Four windows of a 3×3 kernel over 16 channels take two multiplies, as one does:

    >>> kernel = (Taps(3), Taps(3))
    >>> [len(block_of(kernel, side, (16, 16), (128, 128), True).groups) for side in [(1, 1), (2, 2)]]
    [2, 2]
    """
    (inputs, outputs), (down, across), vertical = channels, crossbar, kernel[0]
    rows, columns = (taps.patch(count) for taps, count in zip(kernel, windows, strict=True))
    line = len(columns) * inputs
    height = len(rows) * line
    in_place = (len(columns) == 1 or (all_channels and columns.step == 1)) and (
        len(rows) * ceil_div(line, down) == ceil_div(height, down)
    )
    stretch, reach, groups = line if in_place else height, vertical.span(1) - 1, []
    for first in range(0, height, stretch):
        for start in range(first, first + stretch, down):
            stop = min(start + down, first + stretch)
            low = max(0, ceil_div(rows[start // line] - reach, vertical.stride))
            high = min(windows[0], rows[(stop - 1) // line] // vertical.stride + 1)
            if low < high:
                crossbars = ceil_div((high - low) * windows[1] * outputs, across)
                groups.append(ArrayGroup(range(start, stop), range(low, high), crossbars))
    return Block(windows, (rows, columns), inputs, outputs, tuple(groups), 0 if in_place else height)
