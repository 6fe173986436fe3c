"""Place one stage's tasks on its cores, in compiled code.

Tasks go, most urgent first, to the core where they finish soonest (list scheduling). If weights get in
the way, heavy tasks are given their cores beforehand. A stage without a barrier may instead be laid out
as a pipeline of its own, a run of tasks a core. Each try costs O((tasks + edges) * cores).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pimviz.hardware.transfers import rough_link_ns
from pimviz.jit import Row, by_reference, compiled, helper, inlined, whole
from pimviz.model.rows import row_type
from pimviz.pipeline.plan import UNPINNED, Plan, has_barrier, takes_link
from pimviz.pipeline.problem import HEAVIEST_FIRST, IN_GRAPH_ORDER, MOST_URGENT_FIRST, Problem

_NO_ROOM = 2**62
# Tries 1 to 4 assign ever lighter tasks beforehand, on the idlest core. Later ones assign all by best fit.
_SPREADING_TRIES = 4
_SMALL_STAGE, _SMALL_STAGE_TRIES = 48, 24

_PLACED = row_type(
    core=int,  # that the task has, or -1
    finish=int,  # when it ends there
)
_FILLED = row_type(
    weight=int,  # that the core holds
    free=int,  # when its last task ends
    work=int,  # of its tasks
)
_OFFER = row_type(
    core=int,  # that has room for the task at hand
    added=int,  # to its weights
    ready=int,  # when it is free and the inputs are made
    moving=int,  # the time to bring them
)
_COUNTS = row_type(
    tasks=int,  # of the stage
    cores=int,  # of the stage
    filling=int,  # how often the cores have been emptied
)


@by_reference
class Workspace(NamedTuple):
    """Working space. `stage_of` is the caller's to fill."""

    stage_of: NDArray[np.int64]
    # The stage's tasks, by each of the problem's rankings.
    ranked: NDArray[np.int64]
    tasks: NDArray[np.void]
    cores: NDArray[np.void]
    members: NDArray[np.int64]
    offers: NDArray[np.void]
    # The round of filling in which each core got each shared weight.
    resident: NDArray[np.int64]
    fetched_by: NDArray[np.int64]
    counts: NDArray[np.void]


def new_workspace(problem: Problem) -> Workspace:
    tasks, cores = len(problem.tasks), len(problem.tour)
    return Workspace(
        np.zeros(tasks, np.int64),
        np.empty((3, tasks), np.int64),
        np.empty(tasks, _PLACED),
        np.empty(cores, _FILLED),
        np.empty(cores, np.int64),
        np.empty(cores, _OFFER),
        np.zeros((cores, problem.limits["shared_weights"][0]), np.int64),
        np.empty(len(problem.edges), np.int64),
        np.zeros(1, _COUNTS),
    )


@inlined
def added_weight(problem: Problem, space: Workspace, task: Row, core: int) -> int:
    added = task.own_weight
    for at in range(task.first_share, task.end_share):
        if space.resident[core, problem.shares[at].weight] != space.counts[0].filling:
            added += problem.shares[at].size
    return added


@helper
def assign(problem: Problem, space: Workspace, row: int, core: int) -> bool:
    """Put a task and its weights on a core. False if the core overflows."""
    task: Row = problem.tasks[row]
    space.tasks[row].core = core
    space.cores[core].weight += added_weight(problem, space, task, core)
    space.cores[core].work += task.busy
    for at in range(task.first_share, task.end_share):
        space.resident[core, problem.shares[at].weight] = space.counts[0].filling
    return space.cores[core].weight <= problem.limits[0].capacity


@helper
def empty_cores(space: Workspace) -> None:
    space.counts[0].filling += 1
    for index in range(len(space.cores)):
        space.cores[index].weight = space.cores[index].free = space.cores[index].work = 0


@helper
def _assign_pinned(problem: Problem, plan: Plan, space: Workspace) -> bool:
    """Start again with only the pinned tasks assigned."""
    empty_cores(space)
    fits = True
    for at in range(space.counts[0].tasks):
        row = space.ranked[IN_GRAPH_ORDER, at]
        space.tasks[row].core = -1
        if plan.pins[row] != UNPINNED:
            fits &= plan.stage_of_core[plan.pins[row]] == space.stage_of[row]
            fits &= assign(problem, space, row, plan.pins[row])
    return fits


@helper
def _assign_heavy(problem: Problem, space: Workspace, attempt: int) -> bool:
    capacity, count = problem.limits[0].capacity, space.counts[0].tasks
    lightest = capacity >> attempt if attempt < _SPREADING_TRIES else 0
    for at in range(count):
        row = space.ranked[HEAVIEST_FIRST, at]
        task: Row = problem.tasks[row]
        if task.weight <= lightest or space.tasks[row].core >= 0:
            continue
        best, best_score = -1, _NO_ROOM
        for member in range(space.counts[0].cores):
            core = space.members[member]
            added = added_weight(problem, space, task, core)
            room = capacity - space.cores[core].weight - added
            score = (
                space.cores[core].work if attempt <= _SPREADING_TRIES else room - (task.weight - added) * 1024
            )
            # Best fit can miss a packing that exists, so the last tries each pass over some choices.
            if attempt > _SPREADING_TRIES + 1 and (attempt * 7919 + at * 104729 + member * 31) % 11 < 3:
                score += _NO_ROOM // 2
            if room >= 0 and score < best_score:
                best, best_score = core, score
        if best < 0:
            return False
        assign(problem, space, row, best)
    return True


@inlined
def _list_offers(problem: Problem, plan: Plan, space: Workspace, row: int) -> int:
    """List the cores that may take a task, and give how many there are."""
    task, assigned, count = problem.tasks[row], space.tasks[row].core, 0
    for member in range(space.counts[0].cores if assigned < 0 else 1):
        offer: Row = space.offers[count]
        offer.core = core = space.members[member] if assigned < 0 else assigned
        offer.added = added_weight(problem, space, task, core) if assigned < 0 else 0
        offer.ready, offer.moving = space.cores[core].free, 0
        count += space.cores[core].weight + offer.added <= problem.limits[0].capacity
    for at in range(task.first_input, task.end_input):
        edge: Row = problem.edges[problem.inputs[at]]
        cuts, fetcher, flits = (
            space.stage_of[row] - space.stage_of[edge.source],
            space.fetched_by[edge.tensor],
            edge.flits,
        )
        holder, made = (
            (space.tasks[edge.source].core, space.tasks[edge.source].finish) if cuts == 0 else (-1, 0)
        )
        linked, sender = takes_link(plan, cuts), plan.core_of[edge.source] if cuts else holder
        ns = edge.local_ns + (0 if linked else edge.read_ns + (0 if cuts else edge.write_ns))
        for place in range(count):
            offer = space.offers[place]
            if offer.core != holder and offer.core != fetcher:
                offer.ready = max(offer.ready, made)
                offer.moving += ns + (rough_link_ns(problem.chip, sender, offer.core, flits) if linked else 0)
    return count


@helper
def _list_schedule(problem: Problem, plan: Plan, space: Workspace) -> int:
    """Gives the time that the stage takes for one sample, or _NO_ROOM."""
    longest = 0
    for at in range(space.counts[0].tasks):
        task: Row = problem.tasks[space.ranked[IN_GRAPH_ORDER, at]]
        for place in range(task.first_input, task.end_input):
            space.fetched_by[problem.edges[problem.inputs[place]].tensor] = -1
    for at in range(space.counts[0].tasks):
        row = space.ranked[MOST_URGENT_FIRST, at]
        task, assigned = problem.tasks[row], space.tasks[row].core
        best, best_finish, best_added = -1, _NO_ROOM, 0
        for place in range(_list_offers(problem, plan, space, row)):
            offer: Row = space.offers[place]
            finish = offer.ready + offer.moving + task.busy
            if finish < best_finish or (finish == best_finish and offer.added < best_added):
                best, best_finish, best_added = offer.core, finish, offer.added
        if best < 0:
            return _NO_ROOM
        if assigned < 0:
            assign(problem, space, row, best)
        for place in range(task.first_input, task.end_input):
            space.fetched_by[problem.edges[problem.inputs[place]].tensor] = best
        space.tasks[row].finish = space.cores[best].free = best_finish
        longest = max(longest, best_finish)
    return longest


@helper
def _fill_runs(problem: Problem, plan: Plan, space: Workspace, most_ns: int) -> bool:
    """Give each core in turn the next tasks, up to this much work. `finish` notes the core's place."""
    fits, member = _assign_pinned(problem, plan, space), 0
    for at in range(space.counts[0].tasks):
        row = space.ranked[IN_GRAPH_ORDER, at]
        task: Row = problem.tasks[row]
        while space.tasks[row].core < 0:
            core: Row = space.cores[space.members[member]]
            weight = core.weight + added_weight(problem, space, task, space.members[member])
            if weight <= problem.limits[0].capacity and core.work + task.busy <= most_ns:
                assign(problem, space, row, space.members[member])
            elif (member := member + 1) == space.counts[0].cores:
                return False
        space.tasks[row].finish = member
    return fits


@helper
def _lay_out_runs(problem: Problem, plan: Plan, space: Workspace) -> int:
    """The most even runs. Gives their time a sample: an edge that skips cores ties those cores together."""
    low, high = 0, 0
    for at in range(space.counts[0].tasks):
        high += problem.tasks[space.ranked[IN_GRAPH_ORDER, at]].busy
    while high - low > high // 256:
        middle = (low + high) // 2
        low, high = (low, middle) if _fill_runs(problem, plan, space, middle) else (middle + 1, high)
    if not _fill_runs(problem, plan, space, high):
        return _NO_ROOM
    for member in range(space.counts[0].cores):
        before = space.cores[space.members[member - 1]].free if member else 0
        space.cores[space.members[member]].free = before + space.cores[space.members[member]].work
    for at in range(space.counts[0].tasks):
        row = space.ranked[IN_GRAPH_ORDER, at]
        for place in range(problem.tasks[row].first_input, problem.tasks[row].end_input):
            source = problem.edges[problem.inputs[place]].source
            if space.stage_of[source] == space.stage_of[row]:
                until = space.cores[space.members[space.tasks[row].finish]].free
                high = max(high, until - space.cores[space.members[space.tasks[source].finish]].free)
    return high


@helper
def _adopt(plan: Plan, space: Workspace, ranking: int, start: int) -> None:
    for at in range(space.counts[0].tasks):
        row = space.ranked[ranking, at]
        plan.order[start + at], plan.core_of[row] = row, space.tasks[row].core


@helper
def _list_stage(problem: Problem, plan: Plan, space: Workspace, stage: int) -> int:
    """List its cores and its tasks. Gives where it starts in the order, or -1 if it is plainly too heavy."""
    counts: Row = space.counts[0]
    start = counts.cores = 0
    for core in problem.tour:
        if plan.stage_of_core[core] == stage:
            space.members[counts.cores] = core
            counts.cores += 1
    for ranking in range(len(problem.rankings)):
        start = counts.tasks = 0
        for at in range(len(problem.tasks)):
            row = problem.rankings[ranking, at]
            start += space.stage_of[row] < stage
            if space.stage_of[row] == stage:
                space.ranked[ranking, counts.tasks] = row
                counts.tasks += 1
    weight = 0.0
    for at in range(counts.tasks):
        weight += problem.tasks[space.ranked[IN_GRAPH_ORDER, at]].own_weight
    return start if counts.cores and weight <= float(problem.limits[0].capacity) * counts.cores else -1


@inlined
def _tries(space: Workspace) -> int:
    counts: Row = space.counts[0]
    tries = _SMALL_STAGE_TRIES if counts.tasks <= _SMALL_STAGE else _SPREADING_TRIES + 2
    return tries if counts.cores > 1 else 1


@compiled
def _fits_by_weight(problem: Problem, plan: Plan, space: Workspace, stage: int) -> bool:
    """Whether one of the tries of `place_stage` that read no edges packs the weights."""
    if _list_stage(problem, plan, space, stage) < 0:
        return False
    for attempt in range(_SPREADING_TRIES, _tries(space)):
        if _assign_pinned(problem, plan, space) and _assign_heavy(problem, space, attempt):
            return True
    return _fill_runs(problem, plan, space, whole(_NO_ROOM))


@compiled
def place_stage(problem: Problem, plan: Plan, space: Workspace, stage: int) -> bool:
    """Set the cores and the order of the tasks that `space.stage_of` puts in a stage. False if none fit."""
    start = _list_stage(problem, plan, space, stage)
    if start < 0:
        return False
    listed_ns = _NO_ROOM
    for attempt in range(_tries(space)):
        if _assign_pinned(problem, plan, space) and (not attempt or _assign_heavy(problem, space, attempt)):
            listed_ns = _list_schedule(problem, plan, space)
        if listed_ns < _NO_ROOM:
            _adopt(plan, space, whole(MOST_URGENT_FIRST), start)
            break
    if (listed_ns == _NO_ROOM or not has_barrier(plan, stage)) and _lay_out_runs(
        problem, plan, space
    ) < listed_ns:
        _adopt(plan, space, whole(IN_GRAPH_ORDER), start)
        return True
    return listed_ns < _NO_ROOM


def stage_fits(problem: Problem, plan: Plan, space: Workspace, stage: int) -> bool:
    """If so, `place_stage` succeeds. Spoils the stage's part of the plan.

    A large stage that does not pack by weight hardly ever packs by time, and trying takes far longer.
    """
    if _fits_by_weight(problem, plan, space, stage):
        return True
    return space.counts["tasks"][0] <= _SMALL_STAGE and place_stage(problem, plan, space, stage)
