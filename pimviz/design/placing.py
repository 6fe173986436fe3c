"""A schedule for a network's tasks after some layers were cut anew, which moves only what must move."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.graph import Graph
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.pipeline.editing.edits import refit
from pimviz.pipeline.editing.giving_back import with_cores_given_back
from pimviz.pipeline.editing.joining import check_packs_uncut, join_until_it_fits
from pimviz.pipeline.editing.revision import Revision
from pimviz.pipeline.evaluate import stage_bounds
from pimviz.pipeline.initial.first_schedule import first_schedule
from pimviz.pipeline.lowering.lower import drafted
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.packing.pack import stage_misfit
from pimviz.pipeline.packing.placement import new_workspace, place_stage, stage_fits
from pimviz.pipeline.plan import UNPINNED, Plan, blank_plan, schedule_of
from pimviz.pipeline.problem import problem_of

# A stage gives up a core only while its weights take no more than this share of the rest.
_PACKABLE = 0.95
# Every stage is packed again only if that is this many times quicker.
_WORTH_MOVING = 1.25
# Cutting more tasks than this afresh takes too long to try without good hope.
_QUICKLY_CUT = 400


def _places(names: Iterable[str], among: Mapping[str, int]) -> NDArray[np.int64]:
    return np.fromiter(map(among.get, names, repeat(-1)), np.int64)


def _ancestors(graph: Graph, old_graph: Graph) -> NDArray[np.int64]:
    """For each task, the old one that lay as far through the same layer, or -1 if the layer had none."""
    (names, layer), (old_names, old_layer) = graph.layer_numbers, old_graph.layer_numbers
    before = _places(names, dict(zip(old_names, count())))[layer]
    sizes, old_sizes = np.bincount(layer), np.bincount(old_layer)
    place = np.argsort(np.argsort(layer, stable=True)) - (np.cumsum(sizes) - sizes)[layer]
    old_place = (np.cumsum(old_sizes) - old_sizes)[before] + place * old_sizes[before] // sizes[layer]
    return np.where(before < 0, -1, np.argsort(old_layer, stable=True)[old_place])


def _holders(graph: Graph, stage_of: NDArray[np.int64]) -> Counter[int]:
    """How many different weights each stage has. Each could work on a core of its own."""
    rows = len(graph.weight_numbers)
    held = np.unique(stage_of[graph.task_table.weight_users] * rows + graph.weight_numbers)
    return Counter((held // max(rows, 1)).tolist())


class _Placer:
    """Each task inherits its ancestor's stage and place in the order, and its namesake's core."""

    def __init__(self, graph: Graph, target: Target, old_graph: Graph, old: Schedule) -> None:
        self.graph, self.target, self.old, self.stages = graph, target, old, old.stages
        self.problem, ancestors = problem_of(graph, target), _ancestors(graph, old_graph)
        labels = np.array(old.stage_of_core)
        old_stages = old.task_stages(old_graph)
        inherited = np.where(ancestors < 0, 0, old_stages[ancestors])
        self.stage_of = self._without_back_edges(inherited)
        self.fills_every_stage = len(np.unique(self.stage_of)) == self.stages
        self.rank = np.where(ancestors < 0, -1, np.argsort(old.task_order(old_graph))[ancestors])
        namesakes = _places(graph.index, old_graph.index)
        cores = np.where(namesakes < 0, UNPINNED, old.task_cores(old_graph)[namesakes])
        self.cores = np.where(labels[cores] == self.stage_of, cores, UNPINNED)
        before = (old_graph.tasks[at] for at in namesakes.tolist())
        pairs = zip(graph.tasks, before, strict=True)
        self.resized = (namesakes < 0) | [new is not was and new.weights != was.weights for new, was in pairs]
        self.pinned = np.isin(namesakes, _places(old.pinned, old_graph.index)) & (self.cores != UNPINNED)
        sources, ends = self.problem.edges["source"], self.problem.edges["target"]
        inside = self.stage_of[sources] == self.stage_of[ends]
        disordered = ends[inside & (self.rank[sources] > self.rank[ends])]
        moved = self.resized | (self.cores == UNPINNED)
        self.touched = sorted({*self.stage_of[moved].tolist(), *self.stage_of[disordered].tolist()})
        holders, old_holders = _holders(graph, self.stage_of), _holders(old_graph, old_stages)
        self.gained, self.lost = holders - old_holders, old_holders - holders
        # Whether any stage was packed around tasks that were free to move.
        self._was_gentle = False

    def _without_back_edges(self, stage_of: NDArray[np.int64]) -> NDArray[np.int64]:
        sources, ends = self.problem.edges["source"], self.problem.edges["target"]
        while (stage_of[sources] > stage_of[ends]).any():
            np.maximum.at(stage_of, ends, stage_of[sources])
        return stage_of

    def ways(self, joining: bool) -> Iterator[Callable[[], Schedule]]:
        """Ways to a schedule, each of which moves more than the last. They, and this, raise DoesNotFit."""
        yield self._gentlest
        if self._was_gentle:
            yield partial(self._in_their_stages, gently=False)
        if self.stages > 1:
            yield self._with_other_budgets
        if joining and len(self.graph.tasks) > _QUICKLY_CUT:
            check_packs_uncut(self.graph, self.target)
        if joining and self.stages > 1:
            yield self._with_fewer_cuts

    def _gentlest(self) -> Schedule:
        """Taking cores may cost their stage so much that it is better to share all of them out again."""
        gentle = self._in_their_stages(gently=True)
        if gentle.budgets == self.old.budgets or self.stages == 1:
            return with_cores_given_back(self.graph, self.target, gentle, self.lost) if self.lost else gentle
        with suppress(DoesNotFit):
            if self._bound_ns(gentle) > self._bound_ns(dealt := self._with_other_budgets()) * _WORTH_MOVING:
                return dealt
        return gentle

    def _in_their_stages(self, gently: bool) -> Schedule:
        """Pack the stages that have changed, `gently` around the tasks that can stay.

        One that has outgrown its cores takes some from other stages, which then close ranks.
        """
        problem, old = self.problem, self.old
        plan, workspace = blank_plan(problem, old), new_workspace(problem)
        plan.settings["stages"], workspace.stage_of[:] = self.stages, self.stage_of
        plan.stage_of_core[:], plan.core_of[:] = old.stage_of_core, self.cores
        plan.order[:] = np.lexsort((np.argsort(self.graph.order), self.rank, self.stage_of))

        weights = np.bincount(self.stage_of, problem.tasks["own_weight"])

        def packs(stage: int) -> bool:
            if weights[stage] > float(self.target.weight_capacity) * (plan.stage_of_core == stage).sum():
                return False
            placed = (self.cores != UNPINNED) & (plan.stage_of_core[self.cores] == self.stage_of)
            for held in (placed, self.pinned | (placed & ~self.resized), self.pinned)[0 if gently else -1 :]:
                plan.pins[:] = np.where(held, self.cores, UNPINNED)
                if stage_fits(problem, plan, workspace, stage):
                    self._was_gentle |= held is not self.pinned
                    return place_stage(problem, plan, workspace, stage)
            return False

        self._lend_idle_cores(plan)
        pending, takers = list(self.touched), set[int]()
        while pending:
            stage = pending.pop(0)
            while not packs(stage):
                takers.add(stage)
                core = self._spared_core(plan, stage, takers)
                giver, plan.stage_of_core[core] = int(plan.stage_of_core[core]), stage
                if giver < self.stages and giver not in pending and (plan.core_of == core).any():
                    pending.append(giver)
        plan.pins[:] = np.where(self.pinned, self.cores, UNPINNED)
        return schedule_of(self.graph, plan)

    def _lend_idle_cores(self, plan: Plan) -> None:
        """A new copy would fit beside the old one, but would then only take turns with it."""
        labels = plan.stage_of_core
        idle = np.setdiff1d(np.arange(len(labels)), list(self.old.core_of.values()))
        for stage, more in self.gained.items():
            near = np.abs(idle - np.flatnonzero(labels == stage).mean())
            order = np.lexsort((near, labels[idle] != stage))
            labels[idle[order[:more]]], idle = stage, idle[order[more:]]

    def _spared_core(self, plan: Plan, stage: int, takers: set[int]) -> int:
        """An idle core, or else the emptiest of the stage with most time to spare. Raises DoesNotFit."""
        labels, tasks, placed = plan.stage_of_core, self.problem.tasks, plan.core_of != UNPINNED
        left = np.bincount(labels) - 1
        weight, work = (
            np.bincount(self.stage_of, tasks[field], len(left)) for field in ("own_weight", "busy")
        )
        able = weight <= left * float(self.target.weight_capacity) * _PACKABLE
        able[: self.stages] &= left[: self.stages] > 0
        able[list(takers)] = False
        cores = np.setdiff1d(np.flatnonzero(able[labels]), self.cores[self.pinned])
        if not len(cores):
            members = np.flatnonzero(self.stage_of == stage)
            raise stage_misfit(self.graph, self.target, stage, members, int(left[stage]) + 1)
        held = np.bincount(plan.core_of[placed], tasks["weight"][placed] + 1, len(labels))[cores]
        return int(cores[np.lexsort((held, (work / left.clip(1))[labels[cores]], held > 0))[0]])

    def _with_other_budgets(self) -> Schedule:
        """A stage has outgrown its cores, and takes some from those that miss them least."""
        return self._revision().followed()

    def _with_fewer_cuts(self) -> Schedule:
        """If half of the stages must go, cutting afresh may do better."""
        join_until_it_fits(revision := self._revision())
        choices = [revision.followed()]
        if 2 * revision.stages <= self.stages and len(self.graph.tasks) <= _QUICKLY_CUT:
            with suppress(DoesNotFit):
                choices.append(refit(self.graph, self.target, self.old))
        return min(choices, key=self._bound_ns)

    def _bound_ns(self, schedule: Schedule) -> int:
        return stage_bounds(self.graph, schedule, self.target).period_ns

    def _revision(self) -> Revision:
        pins = tuple(task.id for task, pinned in zip(self.graph.tasks, self.pinned, strict=True) if pinned)
        base = self.old.model_copy(
            update={"core_of": {pin: self.old.core_of[pin] for pin in pins}, "pinned": pins}
        )
        lists = (
            self.stage_of.tolist(),
            self.cores.tolist(),
            list(self.old.core_stages),
            list(self.graph.order),
        )
        return Revision(self.graph, self.target, base, *lists)


def placed_like(
    graph: Graph, target: Target, old_graph: Graph, old: Schedule, afresh: bool = True, quick: bool = False
) -> Schedule:
    """Tasks keep their cores if they can, and else their stages. Raises DoesNotFit.

    If the graph may be cut `afresh`, stages are joined before it comes to that. To be `quick`, a large graph
    that joining does not fit is refused.
    """

    def ways() -> Iterator[Callable[[], Schedule]]:
        if len(old.stage_of_core) == target.cores:
            yield lambda: old
            if (placer := _Placer(graph, target, old_graph, old)).fills_every_stage:
                yield from placer.ways(joining=afresh)
                if quick and len(graph.tasks) > _QUICKLY_CUT:
                    return
        if afresh:
            yield partial(refit, graph, target, old)
            yield partial(first_schedule, graph, target, SearchOptions.parse(dict(old.rules)))

    misfit = DoesNotFit("a stage would be left with no tasks. Remove its cut first.")
    for way in ways():
        try:
            # Registers and local memory show only in the lowering.
            drafted(graph, schedule := way(), target)
        except DoesNotFit as error:
            misfit = error
        except InputError:
            continue
        else:
            return schedule
    raise misfit
