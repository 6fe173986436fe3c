"""A schedule under edit, as plain lists, which becomes a `Schedule` again with the least change."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Self

import numpy as np

from pimviz.hardware.residency import demand_of
from pimviz.model.errors import DoesNotFit
from pimviz.model.graph import Graph
from pimviz.model.schedule import SPARE, Schedule, stage_numbers
from pimviz.model.target import Target
from pimviz.model.units import counted
from pimviz.pipeline.evaluate import stage_bounds
from pimviz.pipeline.initial.budgets import Dealer
from pimviz.pipeline.lowering.lower import core_misfit
from pimviz.pipeline.packing.pack import least_cores, pack
from pimviz.pipeline.plan import plan_of
from pimviz.pipeline.problem import problem_of
from pimviz.pipeline.scoring import Scorer

# An edit must keep up with a drag, so it packs at most this many tasks in all, over at most so many tries.
_TASKS_TRIED = 1_600
_MOST_TRIES = 12


@dataclass
class Revision:
    """`stage_of` says where each task should be, and `core_of` where it still is. Both are by position."""

    graph: Graph
    target: Target
    base: Schedule
    stage_of: list[int]
    core_of: list[int]
    stage_of_core: list[int]
    order: list[int]

    @classmethod
    def of(cls, graph: Graph, target: Target, schedule: Schedule) -> Self:
        core_of = schedule.task_cores(graph).tolist()
        labels = schedule.core_stages
        stage_of = [labels[core] for core in core_of]
        return cls(graph, target, schedule, stage_of, core_of, labels, schedule.task_order(graph))

    @property
    def stages(self) -> int:
        return max(self.stage_of) + 1

    @property
    def budgets(self) -> list[int]:
        cores = Counter(self.stage_of_core)
        return [cores[stage] for stage in range(self.stages)]

    @property
    def pinned(self) -> list[int]:
        return [self.graph.index[task] for task in self.base.pinned]

    def cores(self, stage: int) -> list[int]:
        return [core for core, label in enumerate(self.stage_of_core) if label == stage]

    def idle_cores(self) -> list[int]:
        """The cores with no tasks, spare ones first."""
        idle = set(range(self.target.cores)) - set(self.core_of)
        return sorted(idle, key=lambda core: (self.stage_of_core[core] != SPARE, core))

    def weight_on(self, core: int) -> int:
        tasks = (task for task, on in zip(self.graph.tasks, self.core_of, strict=True) if on == core)
        return demand_of(tasks)

    def renumber(self, new_stage: Sequence[int]) -> None:
        self.stage_of = [new_stage[stage] for stage in self.stage_of]
        self.stage_of_core = [SPARE if stage == SPARE else new_stage[stage] for stage in self.stage_of_core]

    def drop_empty_stages(self) -> None:
        kept = {stage: number for number, stage in enumerate(sorted(set(self.stage_of)))}
        self.renumber(
            [kept.get(stage, SPARE) for stage in range(max(*self.stage_of, *self.stage_of_core) + 1)]
        )

    def pin_error(self, task: int, harm: str) -> DoesNotFit:
        return DoesNotFit(
            f"task {self.graph.tasks[task].id!r} is pinned to core {self.core_of[task]}, and this would "
            f"{harm}. Unpin it first."
        )

    def schedule(self) -> Schedule:
        """The revision as it stands, with each task in its core's stage."""
        ids = list(self.graph.index)
        fields = {
            "core_of": dict(zip(ids, self.core_of, strict=True)),
            "stage_of_core": stage_numbers(self.stage_of_core, self.stages),
            "order": tuple(ids[task] for task in self.order),
        }
        return self.base.model_copy(update=fields)

    def check_pins(self) -> None:
        for task in self.pinned:
            if self.stage_of_core[self.core_of[task]] != self.stage_of[task]:
                raise self.pin_error(task, f"move it to stage {self.stage_of[task]}")

    def packed(self, budgets: Sequence[int]) -> Schedule:
        """Pack the stages whose tasks or budget differ from those of `base`. Raises DoesNotFit."""
        return pack(self.graph, self.target, self.stage_of, budgets, self.base)

    def followed(self) -> Schedule:
        """Pack on the nearest budgets that fit, unless others do better. Raises DoesNotFit.

        The model's choice is tried, then, on graphs small enough, a few budgets next to the best so far.
        """
        dealer = self.dealer()
        fitted = dealer.fitted(np.array(self.budgets))
        nearest, even = tuple(fitted.tolist()), tuple(dealer.balanced(fitted).tolist())
        pending = [nearest, even]
        tries = min(_MOST_TRIES, _TASKS_TRIED // len(self.graph.tasks))
        if even == nearest and tries < 2:
            return self.packed(nearest)
        changed = set(range(self.stages)) - set(self._unchanged_stages())
        tried: set[tuple[int, ...]] = set()
        best, best_ns, misfits = None, inf, []
        while pending and len(tried) < max(tries, 2):
            tried.add(budgets := pending.pop(0))
            try:
                schedule = self.packed(budgets)
                if (ns := self._quick_ns(schedule, best_ns)) < best_ns:
                    best, best_ns = schedule, ns
                    pending = [even, *dealer.neighbours(np.array(budgets), changed), *pending]
            except DoesNotFit as misfit:
                misfits.append(misfit)
            pending = [budgets for budgets in pending if budgets not in tried]
        if best is None:
            raise misfits[0]
        return best

    def quickest(self, choices: Sequence[Schedule]) -> Schedule:
        """The best by a short run, of the few with the lowest bounds."""
        likely = sorted(choices, key=lambda schedule: self._quick_ns(schedule, 0))[:3]
        return min(likely, key=self._quick_ns) if len(likely) > 1 else likely[0]

    def _quick_ns(self, schedule: Schedule, rival_ns: float = inf) -> float:
        """The period by a short run. A bound serves for a large graph, or if it already loses to a rival."""
        if 2 * len(self.graph.tasks) > _TASKS_TRIED:
            return stage_bounds(self.graph, schedule, self.target).period_ns
        problem = problem_of(self.graph, self.target)
        if (score := self._scorer.score(plan := plan_of(problem, self.graph, schedule), rival_ns)) is None:
            raise core_misfit(problem, plan, self._scorer.draft)
        return score.value

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.graph, self.target)

    def dealer(self) -> Dealer:
        """Raises DoesNotFit."""
        needs, budgets = least_cores(self.graph, self.target, self.stage_of), self.budgets
        # The search may have fitted a stage on fewer cores than packing can.
        for stage in self._unchanged_stages():
            needs[stage] = min(needs[stage], budgets[stage])
        held = Counter({self.core_of[task]: self.stage_of[task] for task in self.pinned}.values())
        needs = [max(need, held[stage]) for stage, need in enumerate(needs)]
        if sum(needs) > (cores := self.target.cores):
            raise DoesNotFit(
                f"with these cuts the stages need {counted(sum(needs), 'core')} for their tasks and weights, "
                f"and the target has {cores:,}: move or remove a cut, or use a target with more cores."
            )
        return Dealer.of(problem_of(self.graph, self.target), self.stage_of, self.base.barrier, needs)

    def _unchanged_stages(self) -> list[int]:
        core_of, labels = self.base.core_of, self.base.stage_of_core
        if core_of.keys() != self.graph.index.keys():
            return []
        pairs = set(zip((labels[core_of[task]] for task in self.graph.index), self.stage_of, strict=True))
        olds, news = Counter(old for old, _ in pairs), Counter(new for _, new in pairs)
        return [new for old, new in pairs if olds[old] == news[new] == 1]
