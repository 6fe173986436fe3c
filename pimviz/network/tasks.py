"""From layers and their mappings to a task graph, listed layer by layer."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from pimviz.hardware.prices import Prices
from pimviz.model.crossbar import Crossbar
from pimviz.model.graph import Edge, Graph, Task
from pimviz.model.limits import MAX_EDGES, MAX_TASKS, check_count
from pimviz.model.pausing import give_way
from pimviz.model.target import LocalMemory, Target
from pimviz.network.decoding import with_token_loop
from pimviz.network.drafts import Cutout, Divided, Drafter, TaskDraft, packing
from pimviz.network.layers import SMALL_INPUT, Layer, Names, Network
from pimviz.network.mapping import LayerMapping, Mappings
from pimviz.network.recurrence import in_steps
from pimviz.network.routines.routine import Constant, Routine, Strided
from pimviz.network.shares import check_mapping, numbered, shares_of
from pimviz.network.tiling import CoreShape, crossbar_of, held_weights, layout_of, with_tiles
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
    packing: Routine
    messages: Mapping[str, Strided]


@dataclass(frozen=True)
class _Wanted:
    """What some tasks want of one layer: each cutout, by the share that has it and its label.

    Labels tell cutouts apart, so a reader that was drafted again, and wants the same, changes nothing here.
    """

    labels: tuple[tuple[int, str], ...] = ()
    cutouts: tuple[Cutout, ...] = field(default=(), compare=False)


@dataclass(eq=False)
class _Drafted:
    own: Divided
    drafts: list[TaskDraft]
    # By the layer that it comes from: what the tasks want, and how many elements that is in all.
    wanted: dict[str, _Wanted] = field(default_factory=lambda: defaultdict(_Wanted))
    elements: dict[str, int] = field(default_factory=lambda: defaultdict(int))

    def __post_init__(self) -> None:
        cutouts: dict[str, dict[tuple[int, str], Cutout]] = defaultdict(dict)
        for draft in self.drafts:
            for (layer, share, label), cutout in draft.inputs.items():
                cutouts[layer][share, label] = cutout
                self.elements[layer] += cutout.elements
        self.wanted |= {layer: _Wanted(tuple(own), tuple(own.values())) for layer, own in cutouts.items()}


def _only_loads(layer: Layer) -> bool:
    return layer.op in ("Input", "Cache") and not (layer.vector or layer.stored or layer.reads)


def is_loaded_by_readers(layer: Layer) -> bool:
    """Whether each reader would load it, however many there are."""
    return _only_loads(layer) and (layer.op == "Cache" or layer.loaded <= SMALL_INPUT)


@dataclass(eq=False)
class _Unpriced:
    plans: list[TaskPlan]


def _priced(unpriced: _Unpriced, crossbar: Crossbar, local: LocalMemory | None) -> list[TaskPlan]:
    costs = Prices(crossbar, local).tasks_ns([plan.task.ops for plan in unpriced.plans]).tolist()
    return [
        plan._replace(task=plan.task.model_copy(update={"cost_ns": cost_ns}))
        for plan, cost_ns in zip(unpriced.plans, costs, strict=True)
    ]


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
        self._remembered = lru_cache(maxsize=6 * _REMEMBERED * len(network.layers) + 64)(self._made)

    @staticmethod
    def _made(make: Callable[..., Any], *key: Hashable) -> Any:
        give_way()
        return make(*key)

    def _divided(self, name: str, mapping: LayerMapping) -> Divided:
        layer, (axis, obstacle) = self.network.layer(name), self.axes[name]
        wired = not obstacle and not self.crossbar.lumped
        return Divided(layer, mapping, shares_of(layer, mapping, self.target), axis, wired)

    def _drafted(self, own: Divided, *sources: Divided) -> _Drafted:
        by_name = {source.layer.name: source for source in sources}
        return _Drafted(own, Drafter(own, by_name, self.kept, self.crossbar).drafts())

    def _is_loaded_directly(self, layer: Layer, readers: list[_Drafted]) -> bool:
        """Whether the tasks that would only load an input are left out, and its readers load it."""
        if not _only_loads(layer):
            return False
        elements = sum(reader.elements[layer.name] for reader in readers)
        if layer.op == "Cache" or not elements:
            return layer.op == "Cache"
        if all(reader.own.wired for reader in readers):
            return False
        small = is_loaded_by_readers(layer) and not self.crossbar.lumped
        return small or elements <= layer.loaded * _WASTEFUL_LOADS

    def _planned(
        self, drafted: _Drafted, ids: tuple[str, ...], weight: str, direct: frozenset[str], *readers: _Wanted
    ) -> _Unpriced:
        own, size, name = drafted.own, self.crossbar.activation_bytes, drafted.own.layer.name
        wanted: list[dict[str, Cutout]] = [{} for _ in ids]
        for reader in () if self.crossbar.lumped else (drafted.wanted[name], *readers):
            for (at, label), cutout in zip(reader.labels, reader.cutouts, strict=True):
                wanted[at][label] = cutout
        packed = [packing(own, draft, each) for draft, each in zip(drafted.drafts, wanted, strict=True)]
        ops = [d.routine.op_counts(more, size) for d, (more, _) in zip(drafted.drafts, packed, strict=True)]
        tiles, plans = len(layout_of(own.layer, own.mapping, self.target).tiles), []
        for at, (draft, (more, messages)) in enumerate(zip(drafted.drafts, packed, strict=True)):
            share, buffers = draft.share, {} if self.crossbar.lumped else draft.routine.buffers
            sent = sum(wanted[at][label].elements for label in messages if messages[label].buffer in buffers)
            resident = sum(count for key, count in buffers.items() if isinstance(key, Constant))
            scratch = (
                sum(count for key, count in buffers.items() if key not in draft.routine.aliases) - resident
            )
            fetched = [(name, draft.loaded)]
            fetched += [
                (piece.layer, cut.elements) for piece, cut in draft.inputs.items() if piece.layer in direct
            ]
            cached = sum(count for source, count in fetched if self.network.layer(source).op == "Cache")
            loaded = sum(count for _, count in fetched) - cached
            held = f"{weight}{numbered('tile', share.number or 0, tiles)} copy {share.band}"
            fields = {
                "id": ids[at],
                "cost_ns": 0,
                "layer": name,
                "ops": ops[at],
                "macs": draft.macs,
                "band": share.band,
                "slice": share.slice,
                "tile": share.number,
                "guessed": own.layer.guessed,
                "weights": {held: share.tile.crossbars} if share.tile else {},
                "load_bytes": loaded * size,
                "cache_bytes": cached * size,
                "caches": self.network.decoding.sequences if cached and self.network.decoding else 1,
                "store_bytes": draft.stored * size,
                "scratch_bytes": max(scratch - sent - draft.stored - draft.loaded, 0) * size,
                "resident_bytes": resident * size,
            }
            plans.append(TaskPlan(Task.parse(fields), own, draft, more, messages))
        return _Unpriced(plans)

    def _edges(self, drafted: _Drafted, *named: tuple[str, tuple[str, ...]]) -> list[Edge]:
        ids, size = dict(named), self.crossbar.activation_bytes
        return [
            Edge(source=ids[layer][share], target=target, bytes=cutout.elements * size, tensor=label)
            for draft, target in zip(drafted.drafts, ids[drafted.own.layer.name], strict=True)
            for (layer, share, label), cutout in draft.inputs.items()
            if layer in ids
        ]

    def _weight_names(self, mappings: Mappings) -> Iterator[tuple[str, str]]:
        """Layers that lay one weight in different ways cannot share its crossbars."""
        layouts: dict[str, int] = defaultdict(int)
        for layers in held_weights(self.network, self.target, mappings):
            weight = layers[0].matrix.weight if layers[0].matrix else ""
            layouts[weight] += 1
            name = weight + f" layout {layouts[weight]}" * (layouts[weight] > 1)
            yield from ((layer.name, name) for layer in layers)

    def make(self, target: Target, mappings: Mappings) -> tuple[list[TaskPlan], list[Edge]]:
        network, made = self.network, self._remembered
        mappings = with_tiles(network, target, mappings)
        self.check(mappings)
        divided, drafted, tasks, edges = {}, {}, 0, 0
        for name, mapping in mappings.items():
            divided[name] = made(self._divided, name, mapping)
            check_count(tasks := tasks + len(divided[name].shares), MAX_TASKS, "tasks")
            drafted[name] = made(
                self._drafted, divided[name], *(divided[each] for each in self.sources[name])
            )
            check_count(edges := edges + sum(len(d.inputs) for d in drafted[name].drafts), MAX_EDGES, "edges")
        readers = {name: [drafted[reader] for reader in names] for name, names in self.readers.items()}
        direct = {
            layer.name for layer in network.layers if self._is_loaded_directly(layer, readers[layer.name])
        }
        names, weights = Names(), dict(self._weight_names(mappings))
        ids = {
            name: tuple(names.new(name + share.suffix) for share in own.shares)
            for name, own in divided.items()
        }
        plans, joined = list[TaskPlan](), list[Edge]()
        for name in (name for name in mappings if name not in direct):
            loaded = frozenset(direct.intersection(self.sources[name]))
            wanted = (reader.wanted[name] for reader in readers[name])
            planned = made(self._planned, drafted[name], ids[name], weights.get(name, ""), loaded, *wanted)
            plans += made(_priced, planned, target.crossbar, target.local)
            ends = ((each, ids[each]) for each in (name, *self.sources[name]) if each not in direct)
            joined += made(self._edges, drafted[name], *ends)
        return plans, joined

    def _check(self, name: str, mapping: LayerMapping) -> None:
        check_mapping(self.network.layer(name), mapping, self.target)

    def check(self, mappings: Mappings) -> None:
        for name, mapping in mappings.items():
            self._remembered(self._check, name, mapping)


_maker_of = lru_cache(maxsize=3)(_TaskMaker)


def check_mappings(network: Network, target: Target, mappings: Mappings) -> None:
    """Raise InputError for a mapping that cannot be, and DoesNotFit if a tile overflows a core."""
    _maker_of(network, CoreShape.of(target)).check(mappings)


def task_plans(network: Network, target: Target, mappings: Mappings) -> list[TaskPlan]:
    """In the order of the graph's tasks. Raises InputError, and DoesNotFit if a tile overflows a core."""
    return _maker_of(network, CoreShape.of(target)).make(target, mappings)[0]


def task_graph(network: Network, target: Target, mappings: Mappings) -> Graph:
    """Raises InputError for a mapping that cannot be, and DoesNotFit if a tile overflows a core."""
    plans, edges = _maker_of(network, CoreShape.of(target)).make(target, mappings)
    tasks = [plan.task for plan in plans]
    for layer in network.layers:
        if layer.recurrent is not None:
            tasks, edges = in_steps(layer, tasks, edges, target)
    if network.decoding:
        tasks, edges = with_token_loop(network, tasks, edges)
    return Graph(tuple(tasks), tuple(edges), network.name)
