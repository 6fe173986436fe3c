"""From layers and their mappings to a task graph, listed layer by layer."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import lru_cache
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from pimviz.model.graph import Edge, Graph, Task
from pimviz.model.graph_tables import EdgeTable, TaskTable
from pimviz.model.limits import MAX_EDGES, MAX_TASKS, check_count
from pimviz.model.pausing import give_way
from pimviz.model.target import Target
from pimviz.network.decoding import token_loop
from pimviz.network.deliveries import Delivered, Link, packed
from pimviz.network.drafts import Drafted, Drafter, TaskDraft
from pimviz.network.layer_tasks import Arrivals, LayerTasks, priced
from pimviz.network.layers import SMALL_INPUT, Layer, Names, Network
from pimviz.network.mapping import LayerMapping, Mappings
from pimviz.network.pieces import Cutout, Divided, Piece
from pimviz.network.recurrence import in_steps
from pimviz.network.routines.routine import Routine, Strided
from pimviz.network.shares import check_mapping, shares_of
from pimviz.network.tiling import CoreShape, crossbar_of, held_weights, with_tiles
from pimviz.network.wiring import channel_axes

# Readers load an input themselves unless their halos would make that this many times the bytes.
_WASTEFUL_LOADS = 1.25
# What was made for each layer is kept for this many of its mappings.
_REMEMBERED = 4


class TaskPlan(NamedTuple):
    """A task with all that a program needs of it. `messages` says where each that it sends begins."""

    task: Task
    own: Divided
    draft: TaskDraft
    inputs: Mapping[Piece, Cutout]
    routine: Routine
    packing: Routine
    messages: Mapping[str, Strided]


class _Part(NamedTuple):
    """One layer of a graph."""

    unpriced: LayerTasks
    tasks: list[Task]
    table: TaskTable
    arrivals: Arrivals


def _only_loads(layer: Layer) -> bool:
    return layer.op in ("Input", "Cache") and not (layer.vector or layer.stored or layer.reads)


def is_loaded_by_readers(layer: Layer) -> bool:
    """Whether each reader would load it, however many there are."""
    return _only_loads(layer) and (layer.op == "Cache" or layer.loaded <= SMALL_INPUT)


class _TaskMaker:
    """It remembers each layer's work, so that mapping one anew costs only it and its neighbours.

    It serves every chip whose cores have one shape, since only the tasks' costs differ between those.
    """

    def __init__(self, network: Network, shape: CoreShape) -> None:
        self.network, self.target, self.crossbar = network, shape.target, crossbar_of(shape.target)
        self.axes = channel_axes(network)
        self.sources = {
            layer.name: list(dict.fromkeys(r.source for r in layer.reads)) for layer in network.layers
        }
        self.readers: dict[str, list[str]] = {layer.name: [] for layer in network.layers}
        for name, sources in self.sources.items():
            for source in sources:
                self.readers[source].append(name)
        self.kept = {read.tensor for layer in network.layers for read in layer.reads}
        self.kept |= {tensor for _, tensors in network.outputs for tensor in tensors}
        self.numbers = {name: at for at, name in enumerate(self.sources)}
        steps = 7 * len(network.layers) + sum(map(len, self.sources.values()))
        self._remembered = lru_cache(maxsize=_REMEMBERED * steps + 64)(self._made)

    @staticmethod
    def _made(make: Callable[..., Any], *key: Hashable) -> Any:
        give_way()
        return make(*key)

    def _divided(self, name: str, mapping: LayerMapping) -> Divided:
        layer, (axis, obstacle) = self.network.layer(name), self.axes[name]
        wired = not obstacle and not self.crossbar.lumped
        return Divided(layer, mapping, shares_of(layer, mapping, self.target), axis, wired)

    def _drafted(self, own: Divided) -> Drafted:
        sources = {name: self.network.layer(name) for name in self.sources[own.layer.name]}
        return Drafter(own, sources, self.kept, self.crossbar).drafted()

    def _is_loaded_directly(self, layer: Layer, delivered: Mapping[str, Delivered]) -> bool:
        """Whether the tasks that would only load an input are left out, and its readers load it."""
        if not _only_loads(layer):
            return False
        readers = [delivered[name] for name in self.readers[layer.name]]
        inputs = (each for reader in readers for task in reader.tasks for each in task.inputs.items())
        elements = sum(cutout.elements for piece, cutout in inputs if piece.layer == layer.name)
        if layer.op == "Cache" or not elements:
            return layer.op == "Cache"
        if all(reader.drafted.own.wired for reader in readers):
            return False
        small = is_loaded_by_readers(layer) and not self.crossbar.lumped
        return small or elements <= layer.loaded * _WASTEFUL_LOADS

    def _unpriced(
        self, delivered: Delivered, ids: tuple[str, ...], weight: str, direct: frozenset[str], *readers: Link
    ) -> LayerTasks:
        return LayerTasks(self.network, self.target, delivered, ids, weight, direct, readers)

    def _arrivals(self, delivered: Delivered, direct: frozenset[str]) -> Arrivals:
        return Arrivals(delivered, direct, self.numbers, self.crossbar.activation_bytes)

    def _weight_names(self, mappings: Mappings) -> Iterator[tuple[str, str]]:
        """Layers that lay one weight in different ways cannot share its crossbars."""
        layouts: dict[str, int] = defaultdict(int)
        for layers in held_weights(self.network, self.target, mappings):
            weight = layers[0].matrix.weight if layers[0].matrix else ""
            layouts[weight] += 1
            name = weight + f" layout {layouts[weight]}" * (layouts[weight] > 1)
            yield from ((layer.name, name) for layer in layers)

    def _delivered(self, mappings: Mappings) -> dict[str, Delivered]:
        made, delivered, tasks, edges = self._remembered, dict[str, Delivered](), 0, 0
        for name, mapping in mappings.items():
            own = made(self._divided, name, mapping)
            check_count(tasks := tasks + len(own.shares), MAX_TASKS, "tasks")
            drafted = made(self._drafted, own)
            links = (made(Link, drafted, delivered[each].drafted.own) for each in self.sources[name])
            delivered[name] = made(Delivered, drafted, *links)
            check_count(edges := edges + delivered[name].edges, MAX_EDGES, "edges")
        return delivered

    def parts(self, target: Target, mappings: Mappings) -> dict[str, _Part]:
        network, made = self.network, self._remembered
        mappings = with_tiles(network, target, mappings)
        self.check(mappings)
        delivered = self._delivered(mappings)
        direct = {layer.name for layer in network.layers if self._is_loaded_directly(layer, delivered)}
        names, weights, parts = Names(), dict(self._weight_names(mappings)), {}
        for name, own in delivered.items():
            ids = names.all_new(own.drafted.own.names)
            if name not in direct:
                loaded = frozenset(direct.intersection(self.sources[name]))
                readers = (delivered[reader].links[name] for reader in self.readers[name])
                unpriced = made(self._unpriced, own, ids, weights.get(name, ""), loaded, *readers)
                tasks, table = made(priced, unpriced, target.crossbar, target.local)
                parts[name] = _Part(unpriced, tasks, table, made(self._arrivals, own, loaded))
        return parts

    def edge_table(self, parts: Mapping[str, _Part]) -> EdgeTable:
        firsts = np.zeros(len(self.numbers), np.int64)
        firsts[list(map(self.numbers.__getitem__, parts))] = list(
            accumulate((len(part.tasks) for part in parts.values()), initial=0)
        )[:-1]
        layer, share, reader, task, size, key = np.concatenate(
            [part.arrivals.columns for part in parts.values()], 1
        )
        _, first, message = np.unique(key, return_index=True, return_inverse=True)
        return EdgeTable(
            firsts[layer] + share, firsts[reader] + task, size, np.zeros_like(size), first[message]
        )

    def _edges(self, arrivals: Arrivals, *ids: tuple[str, tuple[str, ...]]) -> list[Edge]:
        return arrivals.edges(dict(ids))

    def edges(self, parts: Mapping[str, _Part]) -> Iterator[Edge]:
        def into(name: str) -> list[Edge]:
            ids = ((each, parts[each].unpriced.ids) for each in (name, *self.sources[name]) if each in parts)
            return self._remembered(self._edges, parts[name].arrivals, *ids)

        return chain.from_iterable(map(into, parts))

    def _check(self, name: str, mapping: LayerMapping) -> None:
        check_mapping(self.network.layer(name), mapping, self.target)

    def check(self, mappings: Mappings) -> None:
        for name, mapping in mappings.items():
            self._remembered(self._check, name, mapping)


_maker_of = lru_cache(maxsize=3)(_TaskMaker)


def check_mappings(network: Network, target: Target, mappings: Mappings) -> None:
    """Raise InputError for a mapping that cannot be, and DoesNotFit if a tile overflows a core."""
    _maker_of(network, CoreShape.of(target)).check(mappings)


def task_plans(network: Network, target: Target, mappings: Mappings) -> Iterator[TaskPlan]:
    """For a network with no obstacle, in the order of the graph's tasks. Raises what `task_graph` raises."""
    for part in _maker_of(network, CoreShape.of(target)).parts(target, mappings).values():
        delivered, wanted = part.unpriced.delivered, defaultdict[int, dict[str, Cutout]](dict)
        for piece, cutout in part.unpriced.sent().items():
            wanted[piece.share][piece.label] = cutout
        for at, (task, draft) in enumerate(zip(part.tasks, delivered.drafted.drafts, strict=True)):
            inputs, routine = delivered.tasks[at].inputs, delivered.written(at)
            yield TaskPlan(task, delivered.drafted.own, draft, inputs, routine, *packed(draft, wanted[at]))


def task_graph(network: Network, target: Target, mappings: Mappings) -> Graph:
    """Raises InputError for a mapping that cannot be, and DoesNotFit if a tile overflows a core."""
    maker = _maker_of(network, CoreShape.of(target))
    parts = maker.parts(target, mappings)
    tasks = list(chain.from_iterable(part.tasks for part in parts.values()))
    if recurrent := [layer for layer in network.layers if layer.recurrent is not None]:
        edges = list(maker.edges(parts))
        for layer in recurrent:
            tasks, edges = in_steps(layer, tasks, edges, target)
        chooser, loop = token_loop(network, tasks) if network.decoding else ([], [])
        return Graph((*tasks, *chooser), (*edges, *loop), network.name)
    task_tables, edge_table, loop = [part.table for part in parts.values()], maker.edge_table(parts), []
    if network.decoding:
        chooser, loop = token_loop(network, tasks)
        tasks += chooser
        task_tables.append(TaskTable.of(chooser))
        edge_table = edge_table.then(EdgeTable.of(loop, {task.id: at for at, task in enumerate(tasks)}))
    tables = TaskTable.joined(task_tables), edge_table
    return Graph(tuple(tasks), lambda: (*maker.edges(parts), *loop), network.name, tables=tables)
