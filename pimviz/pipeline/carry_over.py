"""Carrying a schedule over to a changed graph or target, task by task."""

from collections.abc import Sequence

from pimviz.model.graph import Graph
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.pipeline.revision import SPARE, Revision

_NOWHERE = -1


def carried_over(graph: Graph, target: Target, old: Schedule) -> tuple[Revision, list[int]]:
    """A revision in which every task that can has kept its stage and core, and the tasks that found no room.

    Those lie on an arbitrary core, so that their stage must be packed again. Pins that cannot hold are gone.
    """
    stages = old.stages
    labels = [stage if stage < stages else SPARE for stage in old.stage_of_core[: target.cores]]
    labels += [SPARE] * (target.cores - len(labels))
    order = _nearest_order(graph, old.order or [graph.tasks[task].id for task in graph.order])
    stage_of = _nearest_stages(graph, old, order)
    revision = Revision(graph, target, old, stage_of, [_NOWHERE] * len(order), labels, order)
    revision.drop_empty_stages()
    chip = _Chip(revision)
    pins = set(old.pinned)
    for task in sorted(order, key=lambda task: graph.tasks[task].id not in pins):
        core = old.core_of.get(graph.tasks[task].id, target.cores)
        if (
            core < target.cores
            and revision.stage_of_core[core] == revision.stage_of[task]
            and chip.holds(core, task)
        ):
            chip.place(core, task)
    kept = [
        task for task in old.pinned if task in graph.index and revision.core_of[graph.index[task]] != _NOWHERE
    ]
    revision.base = old.model_copy(update={"pinned": tuple(kept)})
    homeless = [task for task in order if revision.core_of[task] == _NOWHERE and not chip.find_room(task)]
    return revision, homeless


def _nearest_order(graph: Graph, old_order: Sequence[str]) -> list[int]:
    """The old order, with new tasks as early as their inputs allow, mended where an edge now goes back."""
    known = [graph.index[task] for task in old_order if task in graph.index]
    ranked = sorted(set(range(len(graph.tasks))) - set(known)) + known
    shuffled = Graph(tuple(graph.tasks[task] for task in ranked), graph.edges)
    return [ranked[task] for task in shuffled.order]


def _nearest_stages(graph: Graph, old: Schedule, order: list[int]) -> list[int]:
    """A task stays unless an input is now later. A new one joins its inputs, or else its first consumer."""
    stage_of = [old.stage_of(task.id) if task.id in old.core_of else _NOWHERE for task in graph.tasks]
    place = {task: place for place, task in enumerate(order)}
    links = sorted(graph.links, key=lambda link: place[link[0]])
    for source, end in links:
        stage_of[end] = max(stage_of[end], stage_of[source])
    last = max(*stage_of, 0)
    loose = {task for task, stage in enumerate(stage_of) if stage == _NOWHERE}
    stage_of = [last if stage == _NOWHERE else stage for stage in stage_of]
    for source, end in reversed(links):
        if source in loose:
            stage_of[source] = min(stage_of[source], stage_of[end])
    return stage_of


class _Chip:
    """The weights and the work that each core has been given so far."""

    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self.weights: list[set[str]] = [set() for _ in revision.stage_of_core]
        self.room = [revision.target.weight_capacity] * revision.target.cores
        self.work = [0] * revision.target.cores

    def _added(self, core: int, task: int) -> int:
        weights = self.revision.graph.tasks[task].weights
        return sum(size for name, size in weights.items() if name not in self.weights[core])

    def holds(self, core: int, task: int) -> bool:
        return self._added(core, task) <= self.room[core]

    def place(self, core: int, task: int) -> None:
        self.room[core] -= self._added(core, task)
        self.weights[core].update(self.revision.graph.tasks[task].weights)
        self.work[core] += self.revision.graph.tasks[task].cost_ns
        self.revision.core_of[task] = core
        self.revision.stage_of_core[core] = self.revision.stage_of[task]

    def find_room(self, task: int) -> bool:
        """Place a task on the least busy core of its stage that holds it, or else on a spare one."""
        for stage in (self.revision.stage_of[task], SPARE):
            if roomy := [core for core in self.revision.cores(stage) if self.holds(core, task)]:
                self.place(min(roomy, key=self.work.__getitem__), task)
                return True
        self.revision.core_of[task] = next(iter(self.revision.cores(self.revision.stage_of[task])), 0)
        return False
