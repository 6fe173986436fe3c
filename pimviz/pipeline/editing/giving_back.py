"""A stage that has less to hold than it had gives the slowest stages the cores that it can do without."""

from collections.abc import Collection

import numpy as np

from pimviz.model.errors import DoesNotFit
from pimviz.model.graph import Graph
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.pipeline.evaluate import stage_bounds
from pimviz.pipeline.lowering.draft import new_draft
from pimviz.pipeline.lowering.lower import lower_plan
from pimviz.pipeline.packing.pack import repack
from pimviz.pipeline.packing.placement import new_workspace, place_stage
from pimviz.pipeline.plan import budgets_of, cloned, plan_of, schedule_of
from pimviz.pipeline.problem import problem_of

_MOST_CORES = 24
# Other stages' tasks move only for this gain in the bound.
_WORTHWHILE = 0.1


def with_cores_given_back(
    graph: Graph, target: Target, schedule: Schedule, givers: Collection[int]
) -> Schedule:
    """One core at a time, by the stages' bounds. The schedule itself, if that gains little."""
    problem = problem_of(graph, target)
    plan, space, draft = plan_of(problem, graph, schedule), new_workspace(problem), new_draft(problem)
    space.stage_of[:], budgets = schedule.task_stages(graph), budgets_of(plan)

    try:
        times = np.array(stage_bounds(graph, schedule, target).stage_ns)
    except DoesNotFit:
        return schedule
    best, to_beat, giver = None, times.max() * (1 - _WORTHWHILE), min(givers, key=times.__getitem__)
    for step in range(min(_MOST_CORES, budgets[giver])):
        if (slowest := int(times.argmax())) != giver and budgets[giver] > 1:
            budgets[[giver, slowest]] += (-1, 1)
            repacked = repack(problem, plan, space, budgets.tolist())
        # At first its tasks may still lie as they did when there were more of them.
        elif step or not place_stage(problem, repacked := cloned(plan), space, giver):
            break
        if repacked is None or not lower_plan(problem, repacked, draft):
            break
        plan, times = repacked, draft.stage_ns[: len(budgets)].copy()
        if times.max() < to_beat:
            best, to_beat = plan, times.max()
    return schedule_of(graph, best) if best else schedule
