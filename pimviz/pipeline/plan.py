"""A schedule as arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pimviz.jit import by_reference, helper, inlined
from pimviz.model.graph import Graph
from pimviz.model.rows import row_type
from pimviz.model.schedule import SPARE, Routing, Rules, Schedule, stage_numbers
from pimviz.pipeline.problem import Problem

_SETTINGS = row_type(
    stages=int,  # that have tasks
    protocol=int,  # PLAIN, LEAN, or lean and EAGER
    routing=int,  # a position in `ROUTINGS`
    every_barrier=int,  # or else only stage 0 has one
    buffers=int,  # samples that a stored edge holds
)
UNPINNED = -1
ROUTINGS: tuple[Routing, ...] = ("direct", "memory", "links")
DIRECT, MEMORY, LINKS = range(3)
# Over links, an edge is handed from stage to stage across at most this many cuts.
MOST_LINKED_CUTS = 4
PLAIN, LEAN, EAGER = range(3)


@by_reference
class Plan(NamedTuple):
    """All fields but `pins` are views of `cells`. The order lists the tasks stage by stage."""

    cells: NDArray[np.int64]
    settings: NDArray[np.void]
    core_of: NDArray[np.int64]
    order: NDArray[np.int64]
    stage_of_core: NDArray[np.int64]
    pins: NDArray[np.int64]


def _view(cells: NDArray[np.int64], pins: NDArray[np.int64]) -> Plan:
    first, tasks = _SETTINGS.itemsize // 8, len(pins)
    middle, last = first + tasks, first + 2 * tasks
    return Plan(
        cells, cells[:first].view(_SETTINGS), cells[first:middle], cells[middle:last], cells[last:], pins
    )


def blank_plan(problem: Problem, rules: Rules) -> Plan:
    """With the protocol of `rules` if they are a schedule, and else the lean one."""
    protocol = LEAN
    if isinstance(rules, Schedule):
        protocol = PLAIN if rules.protocol == "plain" else EAGER if rules.eager else LEAN
    tasks = len(problem.tasks)
    plan = _view(
        np.zeros(_SETTINGS.itemsize // 8 + 2 * tasks + len(problem.tour), np.int64), np.full(tasks, UNPINNED)
    )
    plan.settings[0] = (1, protocol, ROUTINGS.index(rules.routing), rules.barrier == "every", rules.buffers)
    return plan


def cloned(plan: Plan) -> Plan:
    return _view(plan.cells.copy(), plan.pins)


def plan_of(problem: Problem, graph: Graph, schedule: Schedule) -> Plan:
    """The schedule must have passed its `check`."""
    plan = blank_plan(problem, schedule)
    plan.core_of[:] = schedule.task_cores(graph)
    plan.stage_of_core[:] = schedule.core_stages
    stages, order = plan.stage_of_core[plan.core_of], np.array(schedule.task_order(graph))
    # Only the order within a stage affects the program.
    plan.order[:] = order[np.argsort(stages[order], kind="stable")]
    plan.settings["stages"] = stages.max() + 1
    for task in schedule.pinned:
        plan.pins[graph.index[task]] = schedule.core_of[task]
    return plan


def without_spares(plan: Plan) -> Plan:
    """Spare cores join the last stage, idle, from where moves can take them."""
    plan.stage_of_core[plan.stage_of_core == SPARE] = plan.settings["stages"][0] - 1
    return plan


def budgets_of(plan: Plan) -> NDArray[np.int64]:
    return np.bincount(plan.stage_of_core[plan.stage_of_core != SPARE], minlength=plan.settings["stages"][0])


def protocols_of(plan: Plan) -> tuple[int, ...]:
    """Those that differ under the plan's rules."""
    return (LEAN, PLAIN) if plan.settings["every_barrier"][0] else (LEAN, PLAIN, EAGER)


def schedule_of(graph: Graph, plan: Plan) -> Schedule:
    ids = list(graph.index)
    stages, protocol, routing, every_barrier, buffers = plan.settings[0].item()
    return Schedule.model_construct(
        core_of=dict(zip(ids, plan.core_of.tolist(), strict=True)),
        stage_of_core=stage_numbers(plan.stage_of_core.tolist(), stages),
        order=tuple(ids[task] for task in plan.order.tolist()),
        routing=ROUTINGS[routing],
        barrier="every" if every_barrier else "first",
        buffers=buffers,
        protocol="plain" if protocol == PLAIN else "lean",
        eager=protocol == EAGER,
        pinned=tuple(ids[task] for task in np.flatnonzero(plan.pins != UNPINNED).tolist()),
    )


@helper
def copy_plan(source: Plan, target: Plan) -> None:
    for cell in range(len(source.cells)):
        target.cells[cell] = source.cells[cell]


@inlined
def stage_of(plan: Plan, task: int) -> int:
    return plan.stage_of_core[plan.core_of[task]]


@helper
def stage_start(plan: Plan, stage: int) -> int:
    """The place in the order of a stage's first task, by bisection."""
    low, high = 0, len(plan.order)
    while low < high:
        middle = (low + high) // 2
        if stage_of(plan, plan.order[middle]) < stage:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def has_barrier(plan: Plan, stage: int) -> bool:
    return stage == 0 or plan.settings[0].every_barrier > 0


@inlined
def takes_link(plan: Plan, cuts: int) -> bool:
    """Whether an edge of one sample between two cores, over this many cuts, spares the shared memory."""
    routing = plan.settings[0].routing
    return cuts <= MOST_LINKED_CUTS if routing == LINKS else cuts == 0 and routing == DIRECT
