"""The lean protocol: the same guarantees as the plain one, with less waiting.

- A reader returns its credit as soon as it has loaded, and a writer waits only for the reader at hand.
- A pair of cores has one register for data and one for credits.
- A transfer takes place when both ends are free. The stage is played out once, earliest core first,
  and the events are listed as they happen, so all cores meet their transfers in one order.
- The barrier binds tasks, not loads and stores, and involves only the cores that edges leave unordered.
"""

import numpy as np

from pimviz.jit import Row, helper, whole
from pimviz.pipeline.lowering.between_samples import add_task_in_loops
from pimviz.pipeline.lowering.draft import (
    BARRIER,
    CREDIT,
    LOAD,
    NONE,
    ONE,
    STORE,
    SUBJECTS,
    TO_CORE,
    TO_MEMORY,
    Draft,
    channel_between,
    is_stored,
    list_members,
)
from pimviz.pipeline.lowering.program_builder import (
    add_access,
    add_sync,
    add_transfer,
    await_store,
    insert_sync,
    new_register,
)
from pimviz.pipeline.plan import EAGER, Plan, has_barrier, stage_of
from pimviz.pipeline.problem import Problem

# A core's `turn` while it has nothing to do until another core acts.
_PARKED = 2**62
# A core looks at this many of its open transfers. The oldest of all heads both ends' lists, so
# none is stranded.
_LOOKAHEAD = 32


@helper
def _set_turn(draft: Draft, index: int, turn: int) -> None:
    draft.cores[index].turn, leaf = turn, draft.cores[index].leaf
    node = np.uint64(leaf)
    while node:
        draft.earliest[node], draft.turns[node] = leaf, turn
        other_leaf, other_turn = draft.earliest[node ^ np.uint64(1)], draft.turns[node ^ np.uint64(1)]
        sooner = (other_turn < turn) | ((other_turn == turn) & (other_leaf < leaf))
        leaf, turn = other_leaf if sooner else leaf, min(turn, other_turn)
        node >>= np.uint64(1)


@helper
def _store_outputs(problem: Problem, plan: Plan, draft: Draft, index: int) -> None:
    task: Row = problem.tasks[draft.cores[index].storing]
    draft.cores[index].storing = -1
    first = task.first_edge
    while first < task.end_edge:
        end, stored = problem.edges[first].end_of_tensor, -1
        for row in range(first, end):
            if is_stored(draft, row):
                channel = channel_between(draft, index, plan.core_of[problem.edges[row].target])
                if not channel.signalled:
                    preset = plan.settings[0].buffers - draft.totals[0].signals_at_head
                    channel.credit = new_register(draft, index, preset)
                    channel.data = new_register(draft, channel.reader, whole(0))
                    add_sync(problem, draft, index, NONE, channel.credit, ONE, CREDIT)
                channel.signalled += 1
                stored, draft.routes[row].number = row, channel.signalled
        if stored >= 0:
            add_access(
                problem, draft, index, STORE, problem.edges[first].bytes, SUBJECTS * stored + TO_MEMORY
            )
        for row in range(first, stored + 1):
            if is_stored(draft, row):
                channel = channel_between(draft, index, plan.core_of[problem.edges[row].target])
                draft.routes[row].ready = draft.cores[index].clock
                add_sync(problem, draft, index, channel.reader, channel.data, ONE, SUBJECTS * row + TO_CORE)
                if plan.stage_of_core[channel.reader] == plan.stage_of_core[index]:
                    _set_turn(draft, channel.reader, draft.cores[channel.reader].clock)
        first = end


@helper
def _load_inputs(problem: Problem, plan: Plan, draft: Draft, index: int) -> bool:
    """Load the next task's stored inputs, as far as they have been stored. True if it did anything."""
    core: Row = draft.cores[index]
    acted = False
    while core.loaded < problem.tasks[core.task].end_input:
        row = draft.routes[problem.inputs[core.loaded]].carrier
        if row >= 0 and draft.routes[row].stored and not draft.routes[row].done:
            edge, route = problem.edges[row], draft.routes[row]
            if route.ready < 0:
                break
            await_store(plan, draft, edge, row)
            channel = channel_between(draft, plan.core_of[edge.source], index)
            if route.number > channel.awaited:
                count, channel.awaited = route.number - channel.awaited, route.number
                add_sync(problem, draft, index, NONE, channel.data, count, SUBJECTS * row + TO_CORE)
            add_access(problem, draft, index, LOAD, edge.bytes, SUBJECTS * row + TO_CORE)
            channel.last_load, acted = core.tail, True
        core.loaded += 1
    return acted


@helper
def _has_inputs(problem: Problem, draft: Draft, core: Row) -> bool:
    """Whether the core has a next task, and it lacks nothing that another core has yet to do."""
    while core.task >= 0 and core.checked < problem.tasks[core.task].end_input:
        row = draft.routes[problem.inputs[core.checked]].carrier
        if row >= 0 and not draft.routes[row].done and draft.routes[row].ready < 0:
            return False
        core.checked += 1
    return core.task >= 0


@helper
def _line_up(problem: Problem, core: Row, task: int) -> None:
    core.task = task
    core.loaded = core.checked = problem.tasks[max(task, 0)].first_input


@helper
def _link(draft: Draft, index: int, after: int, following: int) -> None:
    """A core's open transfers form a list. An item is twice an edge's row, plus one at the receiver."""
    if after < 0:
        draft.cores[index].transfers = following
    elif after & 1:
        draft.routes[after >> 1].next_in = following
    else:
        draft.routes[after >> 1].next_out = following


@helper
def _run_task(problem: Problem, plan: Plan, draft: Draft, index: int) -> None:
    core: Row = draft.cores[index]
    add_task_in_loops(problem, plan, draft, index, core.task)
    for row in range(problem.tasks[core.task].first_edge, problem.tasks[core.task].end_edge):
        route: Row = draft.routes[row]
        if is_stored(draft, row):
            core.storing = core.task
        elif route.carrier == row and not route.done:
            route.next_out = route.next_in = -1
            for item in range(2 * row, 2 * row + 2):
                end = plan.core_of[problem.edges[row].target] if item & 1 else index
                _link(draft, end, draft.cores[end].last_transfer, item)
                draft.cores[end].last_transfer = item
    _line_up(problem, core, draft.next_task[core.task])


@helper
def _try_transfer(problem: Problem, plan: Plan, draft: Draft, index: int, now: int, eager: bool) -> int:
    """Do one open transfer whose other end is free, and give -1. Or give when a receiver is next free.

    Without a barrier, cores work on different samples at once, so a transfer in mid-round may hold one
    up. There a core is `eager` only if the schedule says so. Otherwise it is free when it has no task to run.
    """
    core: Row = draft.cores[index]
    may_send = eager or not _has_inputs(problem, draft, core)
    item, previous, soonest = core.transfers, NONE, _PARKED
    looked = 0
    while item >= 0 and looked < _LOOKAHEAD:
        row, receiving = item >> 1, item & 1
        route: Row = draft.routes[row]
        following = whole(route.next_in if receiving else route.next_out)
        peer = whole(route.writer if receiving else route.reader)
        other: Row = draft.cores[peer]
        if route.done:
            _link(draft, index, previous, following)
            core.last_transfer = previous if following < 0 else core.last_transfer
        elif (other.clock <= now if eager else other.turn == _PARKED) and (receiving or may_send):
            add_transfer(problem, plan, draft, row)
            _set_turn(draft, peer, other.clock)
            return -1
        else:
            looked += 1
            previous, soonest = item, soonest if receiving else min(soonest, other.clock)
        item = following
    return soonest


@helper
def _take_turn(problem: Problem, plan: Plan, draft: Draft, index: int, eager: bool) -> int:
    """Let a core do one thing, and give the time of its next turn."""
    core: Row = draft.cores[index]
    now = core.turn
    soonest = _try_transfer(problem, plan, draft, index, now, eager)
    if soonest < 0:
        return core.clock
    if core.storing >= 0:
        _store_outputs(problem, plan, draft, index)
    elif core.task < 0 or not _load_inputs(problem, plan, draft, index):
        if not _has_inputs(problem, draft, core):
            return _PARKED
        # A short wait for a receiver beats making it wait for the whole of the next task.
        if eager and soonest - core.clock < problem.tasks[core.task].cost // 2:
            return soonest
        _run_task(problem, plan, draft, index)
    return core.clock


@helper
def _linked_in_stage(problem: Problem, plan: Plan, task: int, forwards: int) -> bool:
    row: Row = problem.tasks[task]
    for at in range(row.first_edge, row.end_edge) if forwards else range(row.first_input, row.end_input):
        other = problem.edges[at].target if forwards else problem.edges[problem.inputs[at]].source
        if stage_of(plan, other) == stage_of(plan, task):
            return True
    return False


@helper
def _close_with_barrier(problem: Problem, plan: Plan, draft: Draft, count: int, leader: int) -> None:
    """The core that finishes last hears from the others, then lets the next sample start.

    A core whose last task feeds the stage need not report, as its consumer will. A core whose first task
    is fed by the stage needs no release, as its producer had one.
    """
    reports, gathered = 0, NONE
    for member in range(count):
        index = draft.members[member]
        last_work = draft.cores[index].last_work
        if index != leader and not _linked_in_stage(problem, plan, draft.entries[last_work].tag, ONE):
            gathered = gathered if reports else new_register(draft, leader, whole(0))
            insert_sync(problem, draft, index, last_work, leader, gathered, ONE, BARRIER)
            reports += 1
    after, at_head = draft.cores[leader].last_work, draft.totals[0].signals_at_head
    if reports:
        after = insert_sync(problem, draft, leader, after, NONE, gathered, reports, BARRIER)
    after = leader if at_head else after
    for member in range(count):
        index = draft.members[member]
        core: Row = draft.cores[index]
        if index != leader and not _linked_in_stage(problem, plan, core.first_task, whole(0)):
            release = new_register(draft, index, 1 - at_head)
            insert_sync(problem, draft, index, core.before_first_work, NONE, release, ONE, BARRIER)
            after = insert_sync(problem, draft, leader, after, index, release, ONE, BARRIER)


@helper
def draft_lean_stage(problem: Problem, plan: Plan, draft: Draft, start: int, end: int) -> int:
    """Add the stage at this stretch of the order. Gives the least time from its barrier to its end."""
    count = list_members(plan, draft, start, end)
    barrier = has_barrier(plan, stage_of(plan, plan.order[start]))
    eager = barrier or plan.settings[0].protocol == EAGER
    for node in range(2 * count):
        draft.earliest[node], draft.turns[node] = node, _PARKED
    for member in range(count):
        core: Row = draft.cores[draft.members[member]]
        core.leaf, core.turn = count + member, 0
        core.storing = core.transfers = core.last_transfer = -1
        _line_up(problem, core, core.task)
    for member in range(count):
        _set_turn(draft, draft.members[member], whole(0))
    leader = draft.members[0]
    while draft.turns[1] < _PARKED:
        index = draft.members[draft.earliest[1] - count]
        core = draft.cores[index]
        last_work = core.last_work
        _set_turn(draft, index, _take_turn(problem, plan, draft, index, eager))
        if core.last_work != last_work and core.last_work_end >= draft.cores[leader].last_work_end:
            leader = index
    if barrier and count > 1:
        _close_with_barrier(problem, plan, draft, count, leader)
    return draft.cores[leader].last_work_end


@helper
def return_credits(problem: Problem, draft: Draft) -> None:
    for row in range(draft.totals[0].channels):
        channel: Row = draft.channels[row]
        after = channel.reader if draft.totals[0].signals_at_head else channel.last_load
        insert_sync(problem, draft, channel.reader, after, channel.writer, channel.credit, ONE, CREDIT)
