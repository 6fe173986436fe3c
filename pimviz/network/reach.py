"""Which elements of a tensor a task needs, and which of the producer's tasks hold them."""

import zlib
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pimviz.network.bands import Box
from pimviz.network.layers import Layer, Reach, Read, Window

# Distinct indices in rising order. Evenly spaced ones are always a range.
Indices = range | tuple[int, ...]


class Need(NamedTuple):
    """What a task needs of a tensor that the layer `source` makes."""

    source: str
    tensor: str
    shape: tuple[int, ...]
    indices: tuple[Indices, ...]


def _tidy(indices: Sequence[int]) -> Indices:
    if not indices:
        return range(0)
    even = range(indices[0], indices[-1] + 1, indices[1] - indices[0] if len(indices) > 1 else 1)
    return even if len(even) == len(indices) and list(even) == list(indices) else tuple(indices)


def _under(window: Window, outputs: range, inputs: range) -> Indices:
    """The inputs that a window covers on its way over some outputs."""
    first = outputs.start * window.stride - window.pad
    last = outputs[-1] * window.stride + (window.size - 1) * window.dilation - window.pad
    step = window.divisor
    if window.stride <= step * window.size and window.dilation in (1, step):
        gapless = window.dilation == step or window.stride <= window.size + step - 1
        if gapless:
            return range(max(first // step, inputs.start), min(last // step + 1, inputs.stop))
    covered = np.zeros(len(inputs), bool)
    starts = first + np.arange(len(outputs)) * window.stride
    for tap in range(window.size):
        at = (starts + tap * window.dilation) // step - inputs.start
        covered[at[(at >= 0) & (at < len(inputs))]] = True
    return _tidy((np.flatnonzero(covered) + inputs.start).tolist())


def needed(reach: Reach, outputs: range, size: int) -> Indices:
    """The indices, on an axis of this size, that a reader needs for its `outputs`.

    >>> needed(Reach(axis=2, window=Window(size=3, pad=1)), range(0, 4), 56)
    range(0, 5)
    >>> needed(Reach(axis=2, window=Window(stride=2)), range(2, 5), 56)
    range(4, 9, 2)
    """
    lookup = reach.lookup
    inputs = range(size) if lookup is None else range(lookup.start, lookup.start + len(lookup.first))
    wanted = inputs if reach.axis is None else _under(reach.window, outputs, inputs)
    if lookup is None:
        return wanted
    runs = {(lookup.first[at - inputs.start], lookup.last[at - inputs.start]) for at in wanted}
    return _tidy(sorted({at for first, last in runs for at in range(max(first, 0), min(last + 1, size))}))


@lru_cache(maxsize=4_096)
def _label(indices: Indices, size: int) -> str:
    """The indices as a slice, or with a checksum if they are uneven, so that equal sets have one name."""
    if len(indices) == size:
        return ":"
    ends = f"{indices[0]}:{indices[-1] + 1}"
    if isinstance(indices, tuple):
        return f"{ends}~{zlib.crc32(repr(list(indices)).encode()):x}"
    return ends if indices.step == 1 or len(indices) == 1 else f"{ends}:{indices.step}"


def label_of(tensor: str, indices: Sequence[Indices], shape: tuple[int, ...]) -> str:
    """The name of a piece of a tensor."""
    labels = ",".join(map(_label, indices, shape))
    return f"{tensor}[{labels}]" if labels.strip(":,") else tensor


class Needs:
    """What each box of a reader needs of one tensor."""

    def __init__(self, read: Read, source: Layer) -> None:
        self.read, self._columns = read, source.bands[1:]
        self._known: dict[tuple[int, range], Indices] = {}

    def _on(self, axis: int, box: Box) -> Indices:
        reach = self.read.reaches[axis]
        outputs = range(0) if reach.axis is None else box[reach.axis]
        if (axis, outputs) not in self._known:
            indices = needed(reach, outputs, self.read.shape[axis])
            if axis in self._columns and indices and reach.lookup is None:
                # A row is sent in one piece, with any columns that a stride steps over.
                end = indices[-1] + 1
                left = self.read.shape[axis] - end
                indices = range(indices[0], end + left if left < reach.window.stride else end)
            self._known[axis, outputs] = indices
        return self._known[axis, outputs]

    def of(self, box: Box) -> Need:
        read = self.read
        return Need(
            read.source, read.tensor, read.shape, tuple(self._on(at, box) for at in range(len(read.shape)))
        )


class Supply:
    """A layer whose finished outputs lie in `boxes`, each of which is a numbered producer's."""

    def __init__(self, source: Layer, boxes: Mapping[int, Box]) -> None:
        self._split = source.split_axes
        self._divisions: dict[tuple[range, ...], _Division] = {}
        self._root = self._branch(boxes, self._split)

    def _branch(self, boxes: Mapping[int, Box], axes: tuple[int, ...]) -> Any:
        """The producers as a tree, with a level for each axis on which they differ."""
        if not axes:
            return max(boxes)
        groups: dict[range, dict[int, Box]] = {}
        for number, box in boxes.items():
            groups.setdefault(box[axes[0]], {})[number] = box
        if (held := tuple(groups)) not in self._divisions:
            self._divisions[held] = _Division(held)
        return self._divisions[held], [self._branch(group, axes[1:]) for group in groups.values()]

    def pieces(self, need: tuple[Indices, ...]) -> list[tuple[int, tuple[Indices, ...]]]:
        """Each producer that has some of what is needed, and what of it on each axis."""
        found = [(self._root, need)] if all(need) else []
        for axis in self._split:
            found = [
                (below[at], (*piece[:axis], part, *piece[axis + 1 :]))
                for (division, below), piece in found
                for at, part in division[need[axis]]
            ]
        return found


class _Division(dict[Indices, list[tuple[int, Indices]]]):
    """An axis in runs. For some indices, it gives each run that has any of them, and which those are."""

    def __init__(self, runs: tuple[range, ...]) -> None:
        self._runs = runs

    def __missing__(self, wanted: Indices) -> list[tuple[int, Indices]]:
        low, high = wanted[0], wanted[-1]
        self[wanted] = found = [
            (at, part)
            for at, run in enumerate(self._runs)
            if run.stop > low and run.start <= high and (part := _within(wanted, run))
        ]
        return found


def _within(indices: Indices, held: range) -> Indices:
    part = indices[bisect_left(indices, held.start) : bisect_left(indices, held.stop)]
    return _tidy(part) if isinstance(part, tuple) else part
