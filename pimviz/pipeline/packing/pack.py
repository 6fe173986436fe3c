"""Packing: from each task's stage and each stage's budget to cores and an order."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pimviz.hardware.residency import demand_of
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.graph import Graph
from pimviz.model.schedule import SPARE, Rules, Schedule
from pimviz.model.target import Target
from pimviz.model.units import counted, listed
from pimviz.pipeline.packing.placement import Workspace, new_workspace, place_stage, stage_fits
from pimviz.pipeline.plan import UNPINNED, Plan, blank_plan, budgets_of, cloned, plan_of, schedule_of
from pimviz.pipeline.problem import Problem, problem_of


def check_tasks_fit(graph: Graph, target: Target) -> None:
    """Raise DoesNotFit if a task's weights fit no core, or the graph's fit no schedule."""
    unit, capacity = target.weight_unit, target.weight_capacity
    weights = problem_of(graph, target).tasks["weight"]
    heaviest = repr(graph.tasks[int(weights.argmax())].id)
    if weights.max() > capacity:
        raise DoesNotFit(
            f"task {heaviest} needs {counted(int(weights.max()), unit)} and a core holds {capacity:,}: "
            f"split the task, or raise weight_capacity to {weights.max():,}."
        )
    if (total := sum(graph.weight_sizes.values())) > capacity * target.cores:
        raise DoesNotFit(
            f"the tasks need {counted(total, unit)} (task {heaviest} the most, {weights.max():,}) and "
            f"{counted(target.cores, 'core')} hold {capacity * target.cores:,}: use at least "
            f"{-(-total // capacity):,} cores, or raise weight_capacity."
        )


def stage_misfit(
    graph: Graph, target: Target, stage: int, tasks: NDArray[np.int64], budget: int
) -> DoesNotFit:
    check_tasks_fit(graph, target)
    demand, held = demand_of(graph.tasks[task] for task in tasks.tolist()), budget * target.weight_capacity
    heaviest = sorted(tasks.tolist(), key=lambda task: -sum(graph.tasks[task].weights.values()))
    names = listed([repr(graph.tasks[task].id) for task in heaviest if graph.tasks[task].weights], most=3)
    need = f"stage {stage} needs {counted(demand, target.weight_unit)} for {names}"
    cores = f"its {counted(budget, 'core')} hold{'s' * (budget == 1)} {held:,}"
    if demand > held:
        more = -(-demand // target.weight_capacity) - budget
        return DoesNotFit(
            f"{need}, and {cores}: add {counted(more, 'core')}, or move a cut to shrink the stage."
        )
    return DoesNotFit(
        f"{need}; {cores}, but no way was found to share them out at {target.weight_capacity:,} a core: "
        "add a core, or move a cut to shrink the stage."
    )


def _checked_workspace(problem: Problem, graph: Graph, stage_of: Sequence[int], stages: int) -> Workspace:
    if len(stage_of) != len(graph.tasks) or set(stage_of) != set(range(stages)):
        raise InputError(f"each of the {counted(stages, 'stage')} needs a task, and each task a stage.")
    space = new_workspace(problem)
    space.stage_of[:] = stage_of
    for row in np.flatnonzero(
        space.stage_of[problem.edges["source"]] > space.stage_of[problem.edges["target"]]
    ):
        edge = graph.edges[problem.edges["position"][row]]
        raise InputError(
            f"{edge.target!r} needs the output of {edge.source!r}, so it cannot be in an earlier stage."
        )
    return space


def _give_cores(problem: Problem, plan: Plan, budgets: Sequence[int]) -> None:
    """Give spare cores to the stages short of their budget, neighbours together."""
    plan.settings["stages"] = len(budgets)
    free = problem.tour[plan.stage_of_core[problem.tour] == SPARE]
    stages = np.repeat(np.arange(len(budgets)), np.array(budgets) - budgets_of(plan))
    plan.stage_of_core[free[: len(stages)]] = stages


def pack_afresh(problem: Problem, plan: Plan, space: Workspace, budgets: Sequence[int]) -> int | None:
    """Pack all of the workspace's stages into the plan. Gives the first stage that does not fit, if any."""
    plan.stage_of_core[:] = SPARE
    _give_cores(problem, plan, budgets)
    return next(
        (stage for stage in range(len(budgets)) if not place_stage(problem, plan, space, stage)), None
    )


def _keep_unchanged(plan: Plan, old: Plan, stage_of: NDArray[np.int64], budgets: Sequence[int]) -> set[int]:
    """Copy the stages whose tasks and budget are as before, whatever their number now."""
    old_stages = old.stage_of_core[old.core_of][old.order]
    new_stages, old_budgets = stage_of[old.order], budgets_of(old)
    starts = np.flatnonzero(np.diff(old_stages, prepend=-1))
    sizes, new_sizes = np.diff(starts, append=len(stage_of)), np.bincount(stage_of)
    lowest, highest = np.minimum.reduceat(new_stages, starts), np.maximum.reduceat(new_stages, starts)
    same = (lowest == highest) & (new_sizes[lowest] == sizes) & (np.array(budgets)[lowest] == old_budgets)
    new_starts = np.cumsum(new_sizes) - new_sizes
    plan.core_of[:] = old.core_of
    for before in np.flatnonzero(same):
        now, size = lowest[before], sizes[before]
        plan.stage_of_core[old.stage_of_core == before] = now
        plan.order[new_starts[now] :][:size] = old.order[starts[before] :][:size]
    return set(lowest[same].tolist())


def repack(problem: Problem, old: Plan, space: Workspace, budgets: Sequence[int]) -> Plan | None:
    """The plan of the workspace's stages that keeps those of `old` which are unchanged, if the rest fit."""
    plan = cloned(old)
    plan.stage_of_core[:] = SPARE
    kept = _keep_unchanged(plan, old, space.stage_of, budgets)
    _give_cores(problem, plan, budgets)
    fits = all(stage in kept or place_stage(problem, plan, space, stage) for stage in range(len(budgets)))
    return plan if fits else None


def _hold_pinned_cores(graph: Graph, plan: Plan, stage_of: NDArray[np.int64], budgets: Sequence[int]) -> None:
    for task in np.flatnonzero(plan.pins != UNPINNED):
        core, stage, name = plan.pins[task], stage_of[task], graph.tasks[task].id
        if plan.stage_of_core[core] not in (SPARE, stage):
            raise DoesNotFit(
                f"{name!r} is pinned to core {core}, with a pinned task of another stage: unpin one of them."
            )
        plan.stage_of_core[core] = stage
        if (plan.stage_of_core == stage).sum() > budgets[stage]:
            raise DoesNotFit(
                f"stage {stage} has pinned tasks on more than its {counted(budgets[stage], 'core')}: "
                f"unpin {name!r}, or add a core."
            )


def pack(
    graph: Graph,
    target: Target,
    stage_of: Sequence[int],
    budgets: Sequence[int],
    like: Schedule | None = None,
) -> Schedule:
    """Choose cores and an order, keeping the rules, the pins and the unchanged stages of `like`.

    `stage_of` goes by the tasks' positions. Cores beyond the budgets are spare. Raises InputError if the
    stages are not a pipeline of the graph, and DoesNotFit, naming the stage, if its weights overflow.
    """
    if min(budgets) < 1:
        raise DoesNotFit(
            f"stage {list(budgets).index(min(budgets))} has no core: give it one, or remove a cut."
        )
    if sum(budgets) > target.cores:
        raise DoesNotFit(
            f"the budgets add up to {sum(budgets):,} cores and the target has {target.cores:,}: lower one."
        )
    problem = problem_of(graph, target)
    space = _checked_workspace(problem, graph, stage_of, len(budgets))
    plan = blank_plan(problem, like or Rules())
    plan.stage_of_core[:] = SPARE
    kept: set[int] = set()
    if like:
        for task in like.pinned:
            if task in graph.index and like.core_of[task] < target.cores:
                plan.pins[graph.index[task]] = like.core_of[task]
        try:
            like.check(graph, target)
        except (InputError, DoesNotFit):
            pass  # The graph or the target has changed, so every stage is packed anew.
        else:
            kept = _keep_unchanged(plan, plan_of(problem, graph, like), space.stage_of, budgets)
    _hold_pinned_cores(graph, plan, space.stage_of, budgets)
    _give_cores(problem, plan, budgets)
    for stage, budget in enumerate(budgets):
        if stage not in kept and not place_stage(problem, plan, space, stage):
            raise stage_misfit(graph, target, stage, np.flatnonzero(space.stage_of == stage), budget)
    return schedule_of(graph, plan)


def least_budget(problem: Problem, plan: Plan, space: Workspace, stage: int, at_least: int) -> int:
    """The fewest cores that the stage packs on, or one more than the target has. Spoils the plan."""
    low, high, step = at_least, len(problem.tour) + 1, 1
    while low < high:
        budget = min(low + step - 1, (low + high) // 2)
        plan.stage_of_core[:] = SPARE
        plan.stage_of_core[problem.tour[:budget]] = stage
        if stage_fits(problem, plan, space, stage):
            high = budget
        else:
            low, step = budget + 1, step * 2
    return low


def least_cores(graph: Graph, target: Target, stage_of: Sequence[int]) -> list[int]:
    """The smallest budget on which each stage's weights pack. Raises DoesNotFit if a task fits no core."""
    check_tasks_fit(graph, target)
    problem = problem_of(graph, target)
    stages = max(stage_of) + 1
    space, plan = _checked_workspace(problem, graph, stage_of, stages), blank_plan(problem, Rules())
    own = np.bincount(space.stage_of, problem.tasks["own_weight"]) // max(target.weight_capacity, 1)
    return [least_budget(problem, plan, space, stage, max(int(own[stage]), 1)) for stage in range(stages)]
