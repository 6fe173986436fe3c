"""One layer's tasks and the edges into them, once it is known what they are sent and must send."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np

from pimviz.hardware.prices import Prices
from pimviz.model.crossbar import Crossbar
from pimviz.model.errors import InputError
from pimviz.model.graph import Edge, Task
from pimviz.model.graph_tables import TaskTable
from pimviz.model.limits import MAX_VALUE
from pimviz.model.target import LocalMemory, Target
from pimviz.network.deliveries import Delivered, Link
from pimviz.network.layers import Network
from pimviz.network.pieces import Cutout, Piece
from pimviz.network.routines.multiplying import IMAGE, MADE
from pimviz.network.routines.routine import add_counts, op_counts
from pimviz.network.shares import numbered
from pimviz.network.tiling import crossbar_of, layout_of


def _too_large(layer: str) -> InputError:
    return InputError(f"a task of layer {layer!r} would count past 10^15. Check the model's dimensions.")


class LayerTasks:
    """The fields of each task but its cost. They load what the `direct` layers would send them."""

    def __init__(
        self,
        network: Network,
        target: Target,
        delivered: Delivered,
        ids: tuple[str, ...],
        weight: str,
        direct: Collection[str],
        readers: Sequence[Link],
    ) -> None:
        self.delivered, self.ids, self._readers = delivered, ids, readers
        own, crossbar = delivered.drafted.own, crossbar_of(target)
        name, size = own.layer.name, crossbar.activation_bytes
        counts, unpacked = [task.counts.copy() for task in delivered.tasks], [0] * len(ids)
        # A recurrent layer writes its state in one piece, though its shape has that among the gates.
        for piece, cutout in (
            () if crossbar.lumped or own.layer.recurrent is not None else self.sent().items()
        ):
            if cutout.packing:
                add_counts(counts[piece.share], cutout.packing)
            else:
                unpacked[piece.share] += cutout.elements
        tiles = len(layout_of(own.layer, own.mapping, target).tiles)
        caches = {each for each in (name, *direct) if network.layer(each).op == "Cache"}
        self.fields: list[dict[str, Any]] = []
        for at, (draft, delivery) in enumerate(zip(delivered.drafted.drafts, delivered.tasks, strict=True)):
            share, buffers = draft.share, draft.routine.buffers
            loaded, cached = (0, draft.loaded) if name in caches else (draft.loaded, 0)
            for piece, cutout in delivery.inputs.items() if direct else ():
                if piece.layer in caches:
                    cached += cutout.elements
                elif piece.layer in direct:
                    loaded += cutout.elements
            # Inputs and outputs are no scratch.
            others = unpacked[at] * (own.wired or MADE in buffers) + draft.stored + draft.loaded
            others += buffers[IMAGE] if own.wired and delivery.in_place else 0
            held = f"{weight}{numbered('tile', share.number or 0, tiles)} copy {share.band}"
            self.fields.append(
                {
                    "id": ids[at],
                    "ops": op_counts(tuple(counts[at].items()), size),
                    "macs": draft.macs,
                    "band": share.band,
                    "slice": share.slice,
                    "tile": share.number,
                    "weights": {held: share.tile.crossbars} if share.tile else {},
                    "load_bytes": loaded * size,
                    "cache_bytes": cached * size,
                    "caches": network.decoding.sequences if cached and network.decoding else 1,
                    "store_bytes": draft.stored * size,
                    "scratch_bytes": max(draft.scratch - others, 0) * size,
                    "resident_bytes": draft.resident * size,
                }
            )

    def sent(self) -> dict[Piece, Cutout]:
        cutouts: dict[Piece, Cutout] = {}
        for draft in self.delivered.drafted.drafts:
            cutouts |= draft.sums
        for reader in self._readers:
            cutouts |= reader.cutouts
        return cutouts


def priced(
    unpriced: LayerTasks, crossbar: Crossbar, local: LocalMemory | None
) -> tuple[list[Task], TaskTable]:
    """Tasks are copies of one, since checking each in turn would take longer than all the rest."""
    layer, fields = unpriced.delivered.drafted.own.layer, unpriced.fields
    model = Task(id=unpriced.ids[0], cost_ns=0, layer=layer.name, guessed=layer.guessed)
    try:
        costs = Prices(crossbar, local).tasks_ns([each["ops"] for each in fields]).tolist()
        tasks = [
            model.model_copy(update={**each, "cost_ns": ns}) for each, ns in zip(fields, costs, strict=True)
        ]
        table = TaskTable.of(tasks)
        if max(each.max(initial=0) for each in table if each.dtype == np.int64) <= MAX_VALUE:
            return tasks, table
    except OverflowError:
        pass
    raise _too_large(layer.name)


class Arrivals:
    """The edges into a layer's tasks, but for those from `direct` layers. Layers have these `numbers`."""

    def __init__(
        self, delivered: Delivered, direct: Collection[str], numbers: Mapping[str, int], size: int
    ) -> None:
        self._name, self._size = delivered.drafted.own.layer.name, size
        self._inputs = inputs = [task.inputs for task in delivered.tasks]
        if direct:
            inputs[:] = ({piece: own[piece] for piece in own if piece.layer not in direct} for own in inputs)
        pieces = list(chain.from_iterable(inputs))
        elements = list(map(attrgetter("elements"), chain.from_iterable(map(dict.values, inputs))))
        if max(elements, default=0) * size > MAX_VALUE:
            raise _too_large(self._name)
        # The layer and share at each end, the bytes, and 64 bits that tell the pieces apart.
        self.columns = columns = np.empty((6, len(pieces)), np.int64)
        columns[0] = np.fromiter(map(numbers.__getitem__, map(itemgetter(0), pieces)), np.int64)
        columns[1] = np.fromiter(map(itemgetter(1), pieces), np.int64)
        columns[2], columns[3] = numbers[self._name], np.repeat(range(len(inputs)), list(map(len, inputs)))
        columns[4] = np.array(elements, np.int64) * size
        columns[5] = np.fromiter(map(hash, pieces), np.int64)

    def edges(self, ids: Mapping[str, tuple[str, ...]]) -> list[Edge]:
        return [
            Edge(source=ids[layer][share], target=target, bytes=cutout.elements * self._size, tensor=label)
            for inputs, target in zip(self._inputs, ids[self._name], strict=True)
            for (layer, share, label), cutout in inputs.items()
        ]
