"""Pooling a box of an image: down the rows first, whose vectors are long, and then along them."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, product

from pimviz.model.instructions import Opcode
from pimviz.network.array_groups import Taps
from pimviz.network.bands import Box, narrowed
from pimviz.network.routines.multiplying import IMAGE, MADE
from pimviz.network.routines.routine import Placed, Routine

_POOLED_ROWS = "pooled rows"


def _alike(taps: Taps, outputs: range, size: int) -> Iterator[tuple[range, range]]:
    """Runs of outputs whose windows have the same taps on the image, with those taps."""

    def inside(output: int) -> range:
        first = output * taps.stride - taps.pad
        return range(max(0, -(first // taps.dilation)), min(taps.size, -((first - size) // taps.dilation)))

    for kept, run in groupby(outputs, inside):
        members = list(run)
        yield range(members[0], members[-1] + 1), kept


@lru_cache(maxsize=1_024)
def pooling(opcode: Opcode, kernel: tuple[Taps, ...], held: Box, box: Box, padding_counts: bool) -> Routine:
    """From `IMAGE`, which has what is `held`, to `MADE`. Do not change the result.

    Both boxes begin at row and column 0, so that tasks of one shape share the routine.
    """
    routine, pooled = Routine(), Placed.dense(IMAGE, held)
    runs = [list(_alike(kernel[axis], box[axis], held[axis][-1] + 1 if held[axis] else 0)) for axis in (0, 1)]
    for axis, name in enumerate((_POOLED_ROWS, MADE)):
        source, pooled = pooled, routine.new_buffer(narrowed(pooled.box, axis, box[axis]), name)
        for outputs, taps in runs[axis]:
            part = narrowed(pooled.box, axis, outputs)
            met = (narrowed(part, axis, kernel[axis].tapped(outputs, tap)) for tap in taps)
            routine.fold(opcode, tuple(map(len, part)), pooled.part(part), list(map(source.part, met)))
    for (rows, high), (columns, wide) in product(*runs) if opcode == Opcode.VVADD else ():
        count = kernel[0].size * kernel[1].size if padding_counts else max(len(high) * len(wide), 1)
        share = routine.constant("number", 1 / count, (rows, columns, box[2]))
        routine.apply(Opcode.VVMUL, pooled, [pooled], [share])
    return routine
