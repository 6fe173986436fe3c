"""A schedule: each task's core, each core's stage, one order, and the rules of the pipeline."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from pimviz.model.errors import InputError
from pimviz.model.graph import Graph
from pimviz.model.kinds import FileKind
from pimviz.model.limits import MAX_BUFFERS, MAX_CORES
from pimviz.model.target import Target
from pimviz.model.units import counted, listed
from pimviz.model.validation import ANY_CASE, Name, Positive, Record, Whole, without_version

Routing = Literal["direct", "memory", "links"]
Barrier = Literal["every", "first"]
Protocol = Literal["plain", "lean"]

# The stage of a spare core, in memory. A file gives it the number of a stage without tasks.
SPARE = -1


def stage_numbers(core_stages: Iterable[int], stages: int) -> tuple[int, ...]:
    """The `stage_of_core` of a schedule, from its `core_stages`."""
    return tuple(stages if stage == SPARE else stage for stage in core_stages)


class Rules(Record):
    """What the user sets and the search leaves alone."""

    routing: Annotated[Routing, ANY_CASE] = "direct"
    barrier: Annotated[Barrier, ANY_CASE] = "every"
    buffers: Annotated[Positive, Field(le=MAX_BUFFERS)] = 1

    @property
    def rules(self) -> "Rules":
        """The rules alone, of a schedule or of a search's options."""
        return Rules(routing=self.routing, barrier=self.barrier, buffers=self.buffers)


class Schedule(Rules):
    """A schedule's fields. `check` tests them against a graph and a target.

    A core whose stage has no tasks is spare. Packing and the search leave `pinned` tasks where they are.
    """

    file_kind: ClassVar = FileKind.SCHEDULE
    core_of: dict[Name, Whole]
    stage_of_core: tuple[Annotated[Whole, Field(le=MAX_CORES)], ...]
    order: tuple[Name, ...] | None = None
    protocol: Annotated[Protocol, ANY_CASE] = "plain"
    # Whether the lean protocol sends as early without a barrier as it does with one.
    eager: bool = False
    pinned: tuple[Name, ...] = ()
    # Of a network's schedule: the mappings that its tasks were made with, less their defaults.
    mappings: dict[Name, dict[str, object]] | None = None

    @property
    def stages(self) -> int:
        """How many stages have tasks."""
        return 1 + max(self.stage_of_core[core] for core in set(self.core_of.values()))

    @property
    def budgets(self) -> tuple[int, ...]:
        """The number of cores of each stage, idle ones included."""
        cores = Counter(self.stage_of_core)
        return tuple(cores[stage] for stage in range(self.stages))

    @property
    def core_stages(self) -> list[int]:
        """Each core's stage, or SPARE."""
        stages = self.stages
        return [stage if stage < stages else SPARE for stage in self.stage_of_core]

    def stage_of(self, task: str) -> int:
        return self.stage_of_core[self.core_of[task]]

    def task_cores(self, graph: Graph) -> NDArray[np.int64]:
        """The core of each of the graph's tasks."""
        return np.fromiter(map(self.core_of.__getitem__, graph.index), np.int64)

    def task_stages(self, graph: Graph) -> NDArray[np.int64]:
        return np.array(self.stage_of_core)[self.task_cores(graph)]

    def task_order(self, graph: Graph) -> list[int]:
        """The positions of the graph's tasks in the common order."""
        return list(graph.order) if self.order is None else list(map(graph.index.__getitem__, self.order))

    def check(self, graph: Graph, target: Target) -> None:
        """Raise InputError if this is no schedule of the graph on the target's cores."""
        self._check_names(graph, target)
        self._check_precedence(graph)

    def _check_names(self, graph: Graph, target: Target) -> None:
        for field in ("core_of", "order", "pinned"):
            names = getattr(self, field)
            if names and len(names) == len(graph.tasks) and graph.index.keys() == set(names):
                continue
            if unknown := [repr(task) for task in names or () if task not in graph.index]:
                raise InputError(
                    f"{field} names {listed(unknown)}, which the graph does not have. "
                    "Is this a schedule for another graph?"
                )
            if field == "pinned" or names is None:
                continue
            if len(set(names)) < len(graph.tasks):
                absent = [repr(task) for task in sorted(graph.index.keys() - set(names))]
                raise InputError(f"{field} leaves out {listed(absent)}. It needs every task of the graph.")
            if len(names) > len(graph.tasks):
                raise InputError(f"{field} lists {Counter(names).most_common(1)[0][0]!r} twice. Remove one.")
        if len(self.stage_of_core) != target.cores:
            raise InputError(
                f"stage_of_core has {len(self.stage_of_core)} entries and the target has "
                f"{counted(target.cores, 'core')}. Give a stage for each core, or use the schedule's target."
            )
        if max(self.core_of.values()) >= target.cores:
            task, core = next(each for each in self.core_of.items() if each[1] >= target.cores)
            raise InputError(
                f"core_of puts {task!r} on core {core}, but the cores are 0 to {target.cores - 1}."
            )

    def _check_precedence(self, graph: Graph) -> None:
        stages, place = self.task_stages(graph), np.argsort(self.task_order(graph))
        if not (tasks := np.bincount(stages)).all():
            raise InputError(
                f"stage {tasks.argmin()} has no tasks, but stage {stages.max()} has. "
                "Number the stages in stage_of_core from 0 without gaps."
            )
        source, target, _, distance, _ = graph.edge_table
        back = stages[source] > stages[target]
        if not (wrong := (back | (place[source] > place[target])) & (distance == 0)).any():
            return
        edge, at = graph.edges[wrong.argmax()], wrong.argmax()
        if back[at]:
            start, end = stages[source[at]], stages[target[at]]
            raise InputError(
                f"the edge from {edge.source!r} to {edge.target!r} goes back from stage {start} "
                f"to stage {end}. Put {edge.target!r} in stage {start} or later."
            )
        raise InputError(
            f"order has {edge.target!r} before {edge.source!r}, whose output it needs. Swap them."
        )

    @classmethod
    def from_json(cls, data: object) -> Self:
        return cls.parse(without_version(data, "schedule", 2))

    def to_json(self) -> dict[str, Any]:
        unused = {name for name in ("pinned", "eager") if not getattr(self, name)}
        fields = self.model_dump(mode="json", exclude_none=True, exclude=unused)
        return {"version": 1 if self.mappings is None else 2, **fields}
