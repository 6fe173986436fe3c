"""What a layer's tasks are sent under its sources' mappings, and the work that each piece makes.

That work is counted from the sizes of the pieces, and is written out only for a program.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from math import prod
from typing import NamedTuple

from pimviz.model.instructions import Opcode
from pimviz.model.operations import Operation
from pimviz.network.array_groups import ceil_div
from pimviz.network.drafts import Drafted, SideBySide, TaskDraft, Use
from pimviz.network.pieces import Cutout, Divided, Piece, Sizes
from pimviz.network.reach import Need
from pimviz.network.routines.images import SPREAD
from pimviz.network.routines.multiplying import IMAGE
from pimviz.network.routines.routine import (
    Counts,
    Kind,
    Nest,
    Placed,
    Routine,
    Strided,
    add_counts,
    counts_of,
    dense_strides,
)


def _counts_of_piece(use: Use | SideBySide, sizes: Sizes) -> Counts:
    if isinstance(use, SideBySide):
        run = sizes[-1] if sizes[-1] < use.channels else prod(sizes)
        return (((Operation.MOVE, run, 1, 0), ceil_div(prod(sizes), run)),)
    if use.spread:
        return counts_of(use.opcode, (*use.spread, sizes[-1]), SPREAD, *use.strides)
    sizes = (1, 1, *sizes)[-3:]
    return counts_of(use.opcode, sizes, dense_strides(*sizes), *use.strides)


@lru_cache(maxsize=8_192)
def _counts(use: Use | SideBySide, pieces: tuple[Sizes, ...]) -> Counts:
    counts: defaultdict[Kind, int] = defaultdict(int)
    for sizes, alike in Counter(pieces).items():
        add_counts(counts, ((kind, times * alike) for kind, times in _counts_of_piece(use, sizes)))
    return tuple(counts.items())


class Link:
    """What one source sends a layer: the pieces and the work of each intake, and all the pieces."""

    def __init__(self, reader: Drafted, source: Divided) -> None:
        self.source = source
        self.met: dict[int, tuple[dict[Piece, Cutout], Counts]] = {}
        self.cutouts: dict[Piece, Cutout] = {}
        for number, (need, use) in reader.intakes[source.layer.name]:
            cutouts, sizes = source.parcel(need)
            self.met[number] = cutouts, _counts(use, sizes) if use else ()
            self.cutouts |= cutouts


class Delivery(NamedTuple):
    """All of a task's inputs, and its counts with theirs. It works `in_place` on an input that came whole."""

    inputs: dict[Piece, Cutout]
    counts: defaultdict[Kind, int]
    in_place: bool


def _real_pieces(operand: Sequence[Placed], links: Mapping[str, Link]) -> Iterator[Placed]:
    for placed in operand:
        if not isinstance(need := placed.buffer, Need):
            yield placed
            continue
        first = placed.box[2].start - need.indices[1][0]
        for piece, cutout in links[need.source].source.parcel(need).cutouts.items():
            *place, channels = (range(1), range(1), *cutout.box)[-3:]
            channels = range(channels.start + first, channels.stop + first)
            if placed.strides == SPREAD:
                yield Placed(piece, (*placed.box[:2], channels), SPREAD)
            else:
                yield Placed.dense(piece, (*place, channels))


class Delivered:
    """A layer's tasks with what all of its sources send them."""

    def __init__(self, drafted: Drafted, *links: Link) -> None:
        self.drafted, self.links = drafted, {link.source.layer.name: link for link in links}
        self._met: dict[int, tuple[dict[Piece, Cutout], Counts]] = {}
        for link in links:
            self._met |= link.met
        self.tasks = list(map(self._delivery, drafted.drafts))
        self.edges = sum(len(task.inputs) for task in self.tasks)

    def _delivery(self, draft: TaskDraft) -> Delivery:
        inputs, counts = draft.sums.copy(), draft.routine.counts.copy()
        met = list(map(self._met.__getitem__, draft.intakes))
        in_place = draft.joined > 0 and sum(len(cutouts) for cutouts, _ in met[: draft.joined]) == 1
        for cutouts, _ in met:
            inputs |= cutouts
        for _, more in met[draft.joined * in_place :]:
            for kind, times in more:
                counts[kind] += times
        for opcode, result, operands, value, _ in draft.crossed:
            routine = Routine(counts=counts)
            routine.apply(
                opcode, result, *([*_real_pieces(each, self.links)] for each in operands), value=value
            )
        return Delivery(inputs, counts, in_place)

    def written(self, at: int) -> Routine:
        """A task's routine, with an instruction for each piece."""
        drafted, delivery = self.drafted.drafts[at].routine, self.tasks[at]
        routine = replace(drafted, nests=[], aliases=drafted.aliases.copy(), counts=drafted.counts.copy())
        for nest in drafted.nests:
            if isinstance(nest, Nest):
                routine.nests.append(nest)
            elif nest.joins and delivery.in_place:
                routine.aliases[IMAGE] = next(_real_pieces(nest.operands[0], self.links)).buffer
            else:
                routine.loop()
                operands = ([*_real_pieces(each, self.links)] for each in nest.operands)
                routine.apply(nest.opcode, nest.result, *operands, value=nest.value)
        return routine


def packed(draft: TaskDraft, wanted: Mapping[str, Cutout]) -> tuple[Routine, dict[str, Strided]]:
    """A message lies in one run. Gives the moves that make those that do not, and where each begins."""
    routine, places = Routine(), {}
    for label, cutout in wanted.items():
        places[label] = scattered = draft.tensors[cutout.tensor].part(cutout.box)
        if cutout.packing:
            places[label] = routine.new_buffer(cutout.box, ("message", label)).part(cutout.box)
            routine.emit(Opcode.LMV, cutout.sizes, places[label], scattered)
    return routine, places
