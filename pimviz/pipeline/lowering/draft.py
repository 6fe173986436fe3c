"""A program under construction: a list of events for each core, and a route for each edge."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pimviz.jit import Row, by_reference, helper, inlined, whole
from pimviz.model.program import EVENT, REGISTER, Op
from pimviz.model.rows import row_type
from pimviz.pipeline.plan import LINKS, MOST_LINKED_CUTS, PLAIN, Plan, takes_link
from pimviz.pipeline.problem import Problem

Route = Literal["core", "link", "memory"]

# Past this many cores, a barrier in which all signal all gives way to one with a leader.
MOST_ALL_TO_ALL = 16
NONE = whole(-1)
ONE = whole(1)
WORK, SIGNAL, WAIT, STORE, LOAD, SEND, RECEIVE = (whole(op) for op in Op)
# What an event carries: its `carries` field is `SUBJECTS * row + subject`, with an edge's or a task's row.
TO_CORE, TO_MEMORY, OWN_INPUT, OWN_OUTPUT, CREDIT, BARRIER = (whole(subject) for subject in range(6))
SUBJECTS = 6

_ENTRY = row_type(
    op=int,  # this and the next five are the fields of its event
    peer=int,  # the other core
    register=int,  # a row of `Draft.registers`
    amount=int,  # nanoseconds, bytes or a count
    tag=int,  # the task that it works on
    carries=int,  # its subject
    next=int,  # in its core's list, or -1
)
_CORE = row_type(
    tail=int,  # its last entry
    clock=int,  # the earliest that it can be there
    busy=int,  # its time a round, with no waiting
    started=int,  # whether anything ties it to this sample yet
    registers=int,  # in use
    local_bytes=int,  # the most that it holds, if the target states a size
    first_task=int,  # in its order
    task=int,  # the next to run, or -1
    seen_tensor=int,  # the last tensor routed to it
    seen_edge=int,  # the edge that carries that tensor
    credit=int,  # plain: the register of the credits that it has yet to take, or -1
    barrier=int,  # plain: the register on which it meets its stage
    readers=int,  # cores that it stores for
    leaf=int,  # lean: its place in `Draft.earliest`
    turn=int,  # lean: when it next acts
    loaded=int,  # lean: the next task's first input not yet loaded
    checked=int,  # lean: its first input not known to be ready
    storing=int,  # lean: the task whose outputs it has yet to store, or -1
    transfers=int,  # lean: the first of its open transfers
    last_transfer=int,  # lean: the last of them
    free=int,  # when it can next take part in a hand-over
    before_first_work=int,  # an entry
    last_work=int,  # an entry, or -1 if it is idle
    last_work_end=int,  # its clock after that entry
)
# Lowering spends most of its time waiting for these rows, so they are small.
_ROUTE = row_type(
    ready=int,  # when it was stored, or -1
    carrier=np.int32,  # the edge whose transfer brings this one's tensor to its core, or -1 within a core
    writer=np.int16,  # the core of its source
    reader=np.int16,  # and of its target
    stored=np.int16,  # whether it passes through the shared memory
    done=np.int16,  # whether its reader has it, or will from a hand-over
    next_out=np.int32,  # in its sender's open transfers, or in a hand-over's
    next_in=np.int32,  # lean: in its receiver's
    register=np.int32,  # plain, or between samples: on which it is announced
    credit=np.int32,  # between samples: the writer's register of free places
    number=np.int32,  # lean: its place among its channel's stores
    sender=np.int32,  # in the hand-over at hand
    receiver=np.int32,  # in the last hand-over that it took part in, or -1
)
# A pair of cores of which one stores for the other.
_CHANNEL = row_type(
    writer=int,  # a core
    reader=int,  # a core
    data=int,  # the reader's register, which counts stores
    credit=int,  # the writer's register, which counts free buffers
    signalled=int,  # stores announced so far
    awaited=int,  # stores waited for so far
    last_load=int,  # the reader's entry
)
_TOTALS = row_type(
    stages=int,  # of the plan
    signals_at_head=int,  # whether a signal at the head of a round stands in for one unit of each preset
    entries=int,  # rows in use
    registers=int,  # likewise
    channels=int,  # likewise
    memory_ns=int,  # the shared memory's time a round
    bound_ns=int,  # a lower bound on the period
    overfull_core=int,  # one with too few registers, or -1
)


@by_reference
class Draft(NamedTuple):
    totals: NDArray[np.void]
    # A linked list a core. Entry `c` is the empty head of core `c`'s.
    entries: NDArray[np.void]
    cores: NDArray[np.void]
    routes: NDArray[np.void]
    # `channel_of` counts these from 1.
    channels: NDArray[np.void]
    channel_of: NDArray[np.int32]
    # By tensor, whether the core whose local memory is being measured holds it.
    held: NDArray[np.int8]
    # By task, the bytes of its cache that it must load in each sample.
    spilt: NDArray[np.int64]
    next_task: NDArray[np.int64]
    members: NDArray[np.int64]
    # A tournament tree over the members, whose root has the leaf with the earliest turn, and that turn.
    earliest: NDArray[np.int64]
    turns: NDArray[np.int64]
    stage_ns: NDArray[np.int64]
    # By stage, about what its hand-overs add. Each holds up two stages, but overlaps their other one.
    hand_over_ns: NDArray[np.int64]
    events: NDArray[np.void]
    starts: NDArray[np.int64]
    registers: NDArray[np.void]


def new_draft(problem: Problem) -> Draft:
    """Room for any schedule of the problem."""
    tasks, edges, cores = len(problem.tasks), len(problem.all_edges), len(problem.tour)
    events = 3 * tasks + max(6, 2 * MOST_LINKED_CUTS) * edges + MOST_ALL_TO_ALL * min(cores, tasks)
    return Draft(
        np.zeros(1, _TOTALS),
        np.empty(cores + events, _ENTRY),
        np.empty(cores, _CORE),
        np.empty(edges, _ROUTE),
        np.empty(edges, _CHANNEL),
        np.zeros((cores, cores), np.int32),
        np.zeros(edges, np.int8),
        np.zeros(tasks, np.int64),
        np.empty(tasks, np.int64),
        np.empty(cores, np.int64),
        np.empty(2 * cores, np.int64),
        np.empty(2 * cores, np.int64),
        np.empty(cores, np.int64),
        np.empty(cores, np.int64),
        np.empty(events, EVENT),
        np.empty(cores + 1, np.int64),
        np.empty(2 * edges + 2 * cores, REGISTER),
    )


@inlined
def channel_between(draft: Draft, writer: int, reader: int) -> Row:
    return draft.channels[draft.channel_of[writer, reader] - 1]


@inlined
def paced_ns(draft: Draft, stage: int) -> int:
    """An estimate of a stage's time, where `stage_ns` is a bound."""
    return draft.stage_ns[stage] + draft.hand_over_ns[stage]


@inlined
def is_stored(draft: Draft, row: int) -> bool:
    """Whether this edge carries its tensor to a core through the shared memory."""
    return draft.routes[row].carrier == row and draft.routes[row].stored > 0


@helper
def open_draft(problem: Problem, plan: Plan, draft: Draft) -> None:
    """Empty the lists, line up each core's tasks, and choose each edge's route."""
    totals: Row = draft.totals[0]
    settings: Row = plan.settings[0]
    totals.stages = settings.stages
    totals.signals_at_head = settings.protocol == PLAIN or (
        settings.routing == LINKS and settings.buffers == 1
    )
    for row in range(totals.channels):
        draft.channel_of[draft.channels[row].writer, draft.channels[row].reader] = 0
    totals.entries, totals.registers, totals.channels, totals.memory_ns = len(draft.cores), 0, 0, 0
    for index in range(len(draft.cores)):
        core: Row = draft.cores[index]
        core.tail = index
        core.clock = core.busy = core.started = core.registers = core.readers = 0
        core.free = core.last_work_end = 0
        core.task = core.seen_tensor = core.credit = core.last_work = draft.entries[index].next = -1
    for place in range(len(plan.order) - 1, -1, -1):
        task = plan.order[place]
        core = draft.cores[plan.core_of[task]]
        draft.next_task[task], core.task, core.first_task = core.task, task, task
    for row in range(len(problem.all_edges)):
        edge, route = problem.all_edges[row], draft.routes[row]
        writer, reader = plan.core_of[edge.source], plan.core_of[edge.target]
        core, route.writer, route.reader = draft.cores[reader], writer, reader
        if core.seen_tensor != edge.tensor:
            core.seen_tensor, core.seen_edge = edge.tensor, row
        cuts = plan.stage_of_core[reader] - plan.stage_of_core[writer]
        route.carrier, route.ready = core.seen_edge if writer != reader else -1, -1
        route.stored = edge.distance > 0 or not takes_link(plan, cuts)
        route.done, route.receiver = cuts > 0 and not route.stored, -1
        if is_stored(draft, row) and not edge.distance and not draft.channel_of[writer, reader]:
            channel: Row = draft.channels[totals.channels]
            channel.writer, channel.reader, channel.signalled, channel.awaited = writer, reader, 0, 0
            draft.cores[writer].readers += 1
            totals.channels += 1
            draft.channel_of[writer, reader] = totals.channels


def routes_of(problem: Problem, draft: Draft) -> tuple[Route, ...]:
    """The route that each edge was given, by its position in the graph."""
    routes = draft.routes[np.argsort(problem.all_edges["position"])]
    names = np.array(["link", "memory", "core"], object)
    return tuple(names[np.where(routes["carrier"] < 0, 2, routes["stored"] > 0)].tolist())


@helper
def list_members(plan: Plan, draft: Draft, start: int, end: int) -> int:
    """Put in `members` the cores of a stretch of the order, by their first task. Gives their number."""
    count = 0
    for place in range(start, end):
        index = plan.core_of[plan.order[place]]
        if draft.cores[index].first_task == plan.order[place]:
            draft.members[count] = index
            count += 1
    return count
