"""The task graph: tasks with costs and weights, joined by edges with sizes. Within a sample it is a DAG."""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import InitVar, dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import count
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from pimviz.model.errors import InputError, naming
from pimviz.model.graph_tables import EdgeTable, TaskTable, first_places
from pimviz.model.kinds import FileKind
from pimviz.model.labels import short_names
from pimviz.model.limits import MAX_DISTANCE, MAX_EDGES, MAX_TASKS, MAX_VALUE, check_count
from pimviz.model.operations import OpCount
from pimviz.model.units import counted, listed
from pimviz.model.validation import Name, Record, Whole, did_you_mean, without_version

# Version 1 would pass over distances, caches and guesses, so a graph that has one is saved as version 2.
_NEWEST_VERSION = 2


@lru_cache(maxsize=256)
def _is_misspelt(key: str, known: tuple[str, ...]) -> bool:
    # NetworkX's own `weight` is a common attribute, not a slip for `weights`.
    costly = {"weights", "load_bytes", "store_bytes", "bytes", "tensor", "distance"}.intersection(known)
    return key.lower() != "weight" and bool(get_close_matches(key.lower(), costly, cutoff=0.82))


class _Attributes(Record):
    """Other tools add attributes of their own, so only a slip that could change a period is refused."""

    @classmethod
    def refuse_keys(cls, unknown: list[str]) -> None:
        if misspelt := [key for key in unknown if _is_misspelt(key, tuple(cls.file_keys()))]:
            super().refuse_keys(misspelt)


class Task(_Attributes):
    id: Name
    cost_ns: Whole
    weights: dict[Name, Whole] = Field(default_factory=dict)
    label: str | Name | None = None
    layer: Name | None = None
    # Its place in the layer: the copy whose band it works on, the slice of that, and its tile of weights.
    band: Whole = 0
    slice: Whole = 0
    tile: Whole | None = None
    load_bytes: Whole = 0
    store_bytes: Whole = 0
    # What `cost_ns` was priced from, and the multiply-accumulates of the network among that work.
    ops: tuple[OpCount, ...] = ()
    macs: Whole = 0
    # Local memory beside its inputs and outputs: only while it runs, and all the time.
    scratch_bytes: Whole = 0
    resident_bytes: Whole = 0
    # State that it reads in each sample, and how many such caches take turns. See `lowering.caches`.
    cache_bytes: Whole = 0
    caches: Annotated[Whole, Field(ge=1, le=MAX_DISTANCE)] = 1
    # The unknown ops that its cost takes to be element-wise.
    guessed: tuple[Name, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _without_other_tools_counts(cls, data: object) -> object:
        """Their `ops` is a number or a name, and their `macs` is in any unit."""
        if isinstance(data, dict) and not isinstance(data.get("ops", data.get("macs", ())), list | tuple):
            return {key: value for key, value in data.items() if key not in ("ops", "macs")}
        return data

    @property
    def name(self) -> str:
        """What to call the task on screen."""
        return self.label or self.id


class Edge(_Attributes):
    """For sample `i + distance`, `target` needs what `source` gave for sample `i`."""

    source: Name
    target: Name
    bytes: Whole
    tensor: Name | None = None
    distance: Annotated[Whole, Field(le=MAX_DISTANCE)] = 0


class _Edges:
    """A graph's edges, which may be given as a way to make them. Scheduling reads only their table."""

    def __get__(self, graph: object, _: object) -> tuple[Edge, ...]:
        if graph is None:
            raise AttributeError("edges have no default")
        if callable(edges := vars(graph)["edges"]):
            vars(graph)["edges"] = edges = edges()
        return edges

    def __set__(self, graph: object, edges: tuple[Edge, ...] | Callable[[], tuple[Edge, ...]]) -> None:
        vars(graph)["edges"] = edges


@dataclass(frozen=True)
class Graph:
    """A validated task graph. Raises InputError, naming the task at fault.

    >>> tasks = (Task(id="b", cost_ns=5), Task(id="a", cost_ns=7))
    >>> Graph(tasks, (Edge(source="a", target="b", bytes=64),)).order
    (1, 0)
    """

    file_kind: ClassVar = FileKind.GRAPH
    tasks: tuple[Task, ...]
    edges: _Edges = _Edges()
    name: str = "graph"
    # What a reader assumed or rounded, to be shown to the user.
    notes: tuple[str, ...] = field(default=(), compare=False)
    # For a maker that has them at hand.
    tables: InitVar[tuple[TaskTable, EdgeTable] | None] = None

    def __post_init__(self, tables: tuple[TaskTable, EdgeTable] | None) -> None:
        check_count(len(self.tasks), MAX_TASKS, "tasks")
        check_count(len(tables[1].source if tables else self.edges), MAX_EDGES, "edges")
        if tables:
            vars(self).update(task_table=tables[0], edge_table=tables[1])
        if not self.tasks:
            raise InputError("the graph has no tasks. Add at least one.")
        self._check_ids()
        self._check_sizes()
        if len(self.order) < len(self.tasks):
            raise InputError(
                f"the graph has a cycle: {self._cycle()}. Remove one of these edges, or give one a "
                "distance if it feeds a later sample."
            )

    def __repr__(self) -> str:
        return f"Graph({self.name!r}, {counted(len(self.tasks), 'task')}, {counted(self.edge_count, 'edge')})"

    def __hash__(self) -> int:
        return hash((self.name, len(self.tasks), self.edge_count))

    def __eq__(self, other: object) -> bool:
        """The edges come last, as they may have yet to be made."""
        return other is self or (
            isinstance(other, Graph)
            and (hash(self), self.name, self.tasks) == (hash(other), other.name, other.tasks)
            and self.edges == other.edges
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"edges": self.edges}

    @property
    def edge_count(self) -> int:
        return len(self.edge_table.source)

    @cached_property
    def index(self) -> dict[str, int]:
        """Each task's position in `tasks`, by id."""
        return dict(zip(map(attrgetter("id"), self.tasks), count()))

    @cached_property
    def task_table(self) -> TaskTable:
        return TaskTable.of(self.tasks)

    @cached_property
    def edge_table(self) -> EdgeTable:
        return EdgeTable.of(self.edges, self.index)

    @cached_property
    def links(self) -> tuple[tuple[int, int], ...]:
        """Each edge as the positions of its source and target."""
        return tuple(zip(self.edge_table.source.tolist(), self.edge_table.target.tolist(), strict=True))

    @property
    def one_sample(self) -> "Graph":
        """The graph without its edges between samples: the part that orders tasks and stages."""
        return self._without_distances or self

    @cached_property
    def _without_distances(self) -> "Graph | None":
        if not self.edge_table.distance.any():
            return None
        return replace(self, edges=tuple(edge for edge in self.edges if not edge.distance))

    @cached_property
    def order(self) -> tuple[int, ...]:
        """The positions of the tasks in the topological order nearest to the file's."""
        table = self.edge_table
        if ((table.source < table.target) | (table.distance > 0)).all():
            return tuple(range(len(self.tasks)))
        if self.one_sample is not self:
            return self.one_sample.order
        successors: list[list[int]] = [[] for _ in self.tasks]
        missing = [0] * len(self.tasks)
        for source, target in self.links:
            successors[source].append(target)
            missing[target] += 1
        ready = [task for task, count in enumerate(missing) if not count]
        order = []
        while ready:
            order.append(heapq.heappop(ready))
            for target in successors[order[-1]]:
                missing[target] -= 1
                if not missing[target]:
                    heapq.heappush(ready, target)
        return tuple(order)

    @cached_property
    def layer_numbers(self) -> tuple[list[str], NDArray[np.int64]]:
        """The layers, and the place of each task's among them. A task outside every layer stands for one."""
        keys = [task.layer or task.id for task in self.tasks]
        firsts, numbers = np.unique(first_places(keys), return_inverse=True)
        return [keys[at] for at in firsts.tolist()], numbers

    @cached_property
    def layer_labels(self) -> Mapping[str, str]:
        """Each layer's name on screen."""
        return short_names(tuple(dict.fromkeys(task.layer for task in self.tasks if task.layer)))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each task's name on screen, in which its layer's name is shortened."""
        short = short_names(tuple(task.name for task in self.tasks if task.name[0] == "/" and not task.layer))
        return tuple(
            task.name.replace(task.layer, self.layer_labels[task.layer], 1)
            if task.layer
            else short.get(task.name, task.name)
            for task in self.tasks
        )

    @cached_property
    def weight_sizes(self) -> dict[str, int]:
        """The size of each distinct weight, by name."""
        return dict(zip(self.task_table.weight_names, self.task_table.weight_sizes.tolist(), strict=True))

    @cached_property
    def weight_numbers(self) -> NDArray[np.int64]:
        """For each row of weights in the table of tasks, the first that has its name."""
        return first_places(self.task_table.weight_names.tolist())

    @cached_property
    def task_weights(self) -> NDArray[np.int64]:
        """The size of each task's weights."""
        return self.task_table.weight_totals(self.task_table.weight_sizes)

    @cached_property
    def guessed(self) -> tuple[str, ...]:
        """The unknown ops that the user had costed as element-wise. Every result rests on that guess."""
        return tuple(sorted({op for task in self.tasks for op in task.guessed}))

    def _check_ids(self) -> None:
        if len(self.index) < len(self.tasks):
            twice = next(task.id for at, task in enumerate(self.tasks) if self.index[task.id] != at)
            raise InputError(f"two tasks have the id {twice!r}. Give each task its own id.")
        try:
            _ = self.edge_table
        except KeyError as error:
            (end,) = error.args
            edge = next(edge for edge in self.edges if end in (edge.source, edge.target))
            remedy = did_you_mean(end, self.index) or " Add the task or remove the edge."
            raise InputError(
                f"the edge from {edge.source!r} to {edge.target!r} names an unknown task, {end!r}.{remedy}"
            ) from None

    def _check_sizes(self) -> None:
        tasks, numbers = self.task_table, self.weight_numbers
        if len(unlike := np.flatnonzero(tasks.weight_sizes != tasks.weight_sizes[numbers])):
            row, other = numbers[unlike[0]], unlike[0]
            raise InputError(
                f"weight {tasks.weight_names[row]!r} has size {tasks.weight_sizes[row]:,} in task "
                f"{self.tasks[tasks.weight_users[row]].id!r} and {tasks.weight_sizes[other]:,} elsewhere. "
                "Give it one size, or two names."
            )
        sizes, firsts = self.edge_table.bytes, self.edge_table.tensor
        if len(unlike := np.flatnonzero(sizes != sizes[firsts])):
            edge, first = self.edges[unlike[0]], self.edges[firsts[unlike[0]]]
            raise InputError(
                f"tensor {edge.tensor!r} of task {edge.source!r} has {edge.bytes:,} bytes on one edge "
                f"and {first.bytes:,} on another. Give it one size, or two names."
            )
        caches = tasks.cache_bytes * tasks.caches
        amounts = {
            "cost_ns": tasks.cost_ns,
            "weights": tasks.weight_sizes[numbers == np.arange(len(numbers))],
            "bytes": np.concatenate((sizes, tasks.load_bytes, tasks.store_bytes, caches)),
        }
        for key, each in amounts.items():
            # Whole numbers could overflow.
            if each.sum(dtype=float) > MAX_VALUE:
                raise InputError(
                    f"the graph's {key} add up to {sum(each.tolist()):,}, past 10^15. Check their unit."
                )

    def _cycle(self) -> str:
        placed = set(self.order)
        predecessor = {target: source for source, target in self.links if source not in placed}
        seen: dict[int, int] = {}
        task = next(iter(predecessor))
        while task not in seen:
            seen[task] = len(seen)
            task = predecessor[task]
        names = [repr(self.tasks[member].id) for member in [*list(seen)[seen[task] :], task][::-1]]
        return " → ".join(names) if len(names) <= 12 else listed(names, most=12)

    @classmethod
    def from_json(cls, data: object, name: str = "graph", notes: tuple[str, ...] = ()) -> Self:
        """Read NetworkX node-link data. `name` serves when the data has none."""
        if not isinstance(data, Mapping) or not isinstance(data.get("nodes"), list):
            raise InputError("a graph should be a JSON object with a list under 'nodes'.")
        # NetworkX 1 wrote the graph's own attributes as a list of pairs, which hold nothing that we need.
        about = without_version(
            data["graph"] if isinstance(data.get("graph"), Mapping) else {}, "graph", _NEWEST_VERSION
        )
        without_version(data, "graph", _NEWEST_VERSION)
        keys = [key for key in ("edges", "links") if key in data]
        if len(keys) != 1 or not isinstance(data[keys[0]], list):
            raise InputError("a graph should have one list under 'edges' or 'links', even an empty one.")
        check_count(len(data["nodes"]), MAX_TASKS, "tasks")
        check_count(len(data[keys[0]]), MAX_EDGES, "edges")
        tasks = tuple(_parse_item(Task, item, "nodes", at) for at, item in enumerate(data["nodes"]))
        edges = tuple(_parse_item(Edge, item, keys[0], at) for at, item in enumerate(data[keys[0]]))
        return cls(tasks, edges, str(about.get("name") or name), notes)

    def json_header(self) -> dict[str, Any]:
        """All of its JSON but the nodes and edges."""
        is_plain = self.one_sample is self and not any(t.cache_bytes or t.guessed for t in self.tasks)
        return {
            "directed": True,
            "multigraph": len(set(self.links)) < len(self.links),
            "graph": {"name": self.name, "version": 1 if is_plain else _NEWEST_VERSION},
        }

    def to_json(self) -> dict[str, Any]:
        return self.json_header() | {
            "nodes": [task.model_dump(exclude_defaults=True) for task in self.tasks],
            "edges": [edge.model_dump(exclude_defaults=True) for edge in self.edges],
        }


def _parse_item(kind: type[Record], item: object, key: str, position: int) -> Any:
    try:
        return kind.parse(item)
    except InputError:
        fields = item if isinstance(item, Mapping) else {}
        ends = " to ".join(f"{fields[end]!r:.80}" for end in ("id", "source", "target") if end in fields)
        with naming(f"{key}[{position}]" + (f", {kind.__name__.lower()} {ends}" if ends else "")):
            raise
