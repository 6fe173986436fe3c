"""Lowering: a schedule becomes a program."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pimviz.hardware.residency import check_schedule
from pimviz.jit import Row, compiled, helper, whole
from pimviz.model.errors import DoesNotFit
from pimviz.model.graph import Graph
from pimviz.model.limits import MAX_VALUE
from pimviz.model.pausing import give_way
from pimviz.model.program import Program
from pimviz.model.rows import copied
from pimviz.model.schedule import Rules, Schedule
from pimviz.model.target import Target
from pimviz.pipeline.lowering.between_samples import open_rings
from pimviz.pipeline.lowering.caches import spill_caches
from pimviz.pipeline.lowering.draft import (
    BARRIER,
    CREDIT,
    OWN_INPUT,
    OWN_OUTPUT,
    SUBJECTS,
    TO_CORE,
    TO_MEMORY,
    Draft,
    new_draft,
    open_draft,
)
from pimviz.pipeline.lowering.hand_over import hand_over
from pimviz.pipeline.lowering.lean import draft_lean_stage, return_credits
from pimviz.pipeline.lowering.local_memory import peak_bytes
from pimviz.pipeline.lowering.plain import draft_plain_stage, give_credits
from pimviz.pipeline.plan import LINKS, PLAIN, Plan, blank_plan, has_barrier, plan_of, stage_start
from pimviz.pipeline.problem import Problem, problem_of

Item = TypeVar("Item")


@helper
def _close_draft(problem: Problem, plan: Plan, draft: Draft) -> None:
    totals: Row = draft.totals[0]
    totals.bound_ns, totals.overfull_core = max(totals.memory_ns, problem.limits[0].loop_ns), -1
    count = 0
    for index in range(len(draft.cores)):
        core, stage = draft.cores[index], plan.stage_of_core[index]
        draft.starts[index] = count
        if core.last_work >= 0:
            draft.stage_ns[stage] = max(draft.stage_ns[stage], core.busy)
            totals.bound_ns = max(totals.bound_ns, draft.stage_ns[stage])
        if core.registers > problem.limits[0].registers:
            totals.overfull_core = index
        row = draft.entries[index].next
        while row >= 0:
            entry, event = draft.entries[row], draft.events[count]
            event.op, event.core, event.peer, event.register = entry.op, index, entry.peer, entry.register
            event.amount, event.tag, event.carries = entry.amount, entry.tag, entry.carries
            row = entry.next
            count += 1
    draft.starts[len(draft.cores)] = count
    most = problem.limits[0].local_bytes
    for index in range(len(draft.cores) if most else 0):
        draft.cores[index].local_bytes = most_held = peak_bytes(problem, draft, index)
        if most_held > most:
            most, totals.overfull_core = most_held, index


@helper
def _write_draft(problem: Problem, plan: Plan, draft: Draft) -> None:
    open_draft(problem, plan, draft)
    open_rings(problem, plan, draft)
    lean, start = plan.settings[0].protocol != PLAIN, whole(0)
    if not lean:
        give_credits(problem, plan, draft)
    after = 0
    for stage in range(plan.settings[0].stages):
        end = stage_start(plan, stage + 1)
        if lean:
            longest = draft_lean_stage(problem, plan, draft, start, end)
        else:
            longest = draft_plain_stage(problem, plan, draft, start, end)
        linked = plan.settings[0].routing == LINKS and end < len(plan.order)
        before, after = after, hand_over(problem, plan, draft, stage + 1, end) if linked else 0
        draft.hand_over_ns[stage] = (before + after) // 2
        draft.stage_ns[stage], start = longest if has_barrier(plan, stage) else 0, end
    if lean:
        return_credits(problem, draft)
    _close_draft(problem, plan, draft)


@compiled
def lower_plan(problem: Problem, plan: Plan, draft: Draft) -> bool:
    """Write the plan's program and bounds into the draft. False if a core lacks registers or memory."""
    for row in range(len(draft.spilt)):
        draft.spilt[row] = 0
    _write_draft(problem, plan, draft)
    # The room for caches is what the first draft leaves.
    if spill_caches(problem, draft):
        _write_draft(problem, plan, draft)
    return draft.totals[0].overfull_core < 0


class _OnDemand(Sequence[Item]):
    """A sequence whose items are worked out when asked for, since few ever are."""

    def __init__(self, length: int, item: Callable[[int], Item]) -> None:
        self.positions, self.item = range(length), item

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, position: Any) -> Any:
        return self.item(self.positions[position])


class _Subjects:
    """What the `carries` field of an event stands for."""

    def __init__(self, graph: Graph, problem: Problem, draft: Draft) -> None:
        self.graph, self.edges, self.sources = graph, problem.all_edges, problem.all_edges["source"]
        self.carrier, self.stored = draft.routes["carrier"].copy(), draft.routes["stored"] > 0

    def task_name(self, task: int) -> str:
        return self.graph.labels[task]

    def edge_positions(self, carries: int) -> list[int]:
        row, subject = divmod(carries, SUBJECTS)
        if subject not in (TO_CORE, TO_MEMORY):
            return []
        tensor = slice(self.edges["tensor"][row], self.edges["end_of_tensor"][row])
        carrier = self.carrier[tensor]
        served = carrier == row if subject == TO_CORE else (carrier >= 0) & self.stored[tensor]
        return self.edges["position"][tensor][served].tolist()

    def name(self, carries: int) -> str:
        row, subject = divmod(int(carries), SUBJECTS)
        if subject in (CREDIT, BARRIER):
            return "a free buffer" if subject == CREDIT else "the stage's barrier"
        if subject == OWN_INPUT and self.graph.tasks[row].cache_bytes:
            return f"the cache of {self.task_name(row)}"
        if subject in (OWN_INPUT, OWN_OUTPUT):
            return f"the {'input' if subject == OWN_INPUT else 'output'} of {self.task_name(row)}"
        return f"the output of {self.task_name(self.sources.item(row))}"


def program_of(graph: Graph, problem: Problem, draft: Draft) -> Program:
    subjects = _Subjects(graph, problem, draft)
    count = SUBJECTS * max(graph.edge_count, len(graph.tasks))
    return Program(
        copied(draft.events[: draft.starts[-1]]),
        draft.starts.copy(),
        draft.registers[: draft.totals["registers"][0]].copy(),
        tasks=tuple(graph.index),
        edge_sets=_OnDemand(count, subjects.edge_positions),
        task_names=_OnDemand(len(graph.tasks), subjects.task_name),
        edge_names=_OnDemand(count, subjects.name),
    )


def served_tasks(graph: Graph, target: Target, program: Program) -> NDArray[np.int64]:
    """For each event of a lowered program, the task that it works on, fetches for or stores for, or -1."""
    edges, carries = problem_of(graph, target).all_edges, program.events["carries"]
    rows, subjects = np.divmod(carries, SUBJECTS)
    served = program.events["tag"].astype(np.int64)
    for subject, end in ((TO_CORE, "target"), (TO_MEMORY, "source")):
        own = (carries >= 0) & (subjects == subject)
        served[own] = edges[end][rows[own]]
    own = (carries >= 0) & np.isin(subjects, (OWN_INPUT, OWN_OUTPUT))
    return np.where(own, rows, served)


def core_misfit(problem: Problem, plan: Plan, draft: Draft) -> DoesNotFit:
    core = draft.totals["overfull_core"][0]
    if 0 < (size := problem.limits["local_bytes"][0]) < (peak := draft.cores["local_bytes"][core]):
        return DoesNotFit(
            f"core {core} of stage {plan.stage_of_core[core]} holds up to {peak:,} bytes in its local "
            f"memory, which has {size:,}: spread its tasks over more cores, give their layers more copies or "
            "slices, or raise local.bytes."
        )
    remedy = (
        "use the lean protocol"
        if plan.settings["protocol"][0] == PLAIN
        else "give it fewer edges to other stages"
    )
    return DoesNotFit(
        f"core {core} of stage {plan.stage_of_core[core]} needs {draft.cores['registers'][core]:,} registers "
        f"and has {problem.limits['registers'][0]:,}: {remedy}, or raise registers."
    )


@lru_cache(maxsize=4)
def _drafted(graph: Graph, target: Target, cells: bytes) -> tuple[Problem, Draft, bool]:
    """An edit lowers a schedule to see that it fits, and again to bound it, time it and draw it."""
    problem = problem_of(graph, target)
    plan, draft = blank_plan(problem, Rules()), new_draft(problem)
    plan.cells[:] = np.frombuffer(cells, np.int64)
    return problem, draft, lower_plan(problem, plan, draft)


def drafted(graph: Graph, schedule: Schedule, target: Target) -> tuple[Problem, Draft]:
    """Do not change the draft. Raises what `lower` raises."""
    give_way()
    check_schedule(schedule, graph, target)
    plan = plan_of(problem_of(graph, target), graph, schedule)
    problem, draft, fits = _drafted(graph, target, plan.cells.tobytes())
    if not fits:
        raise core_misfit(problem, plan, draft)
    return problem, draft


def local_peaks(graph: Graph, schedule: Schedule, target: Target) -> list[int]:
    """The most bytes that each core holds in its local memory, whether or not they fit."""
    problem = problem_of(graph, target)
    problem = problem._replace(limits=problem.limits.copy())
    problem.limits["local_bytes"] = MAX_VALUE
    draft = new_draft(problem)
    plan = plan_of(problem, graph, schedule)
    lower_plan(problem, plan, draft)
    peaks, caches = draft.cores["local_bytes"], np.zeros(len(draft.cores), np.int64)
    np.add.at(caches, plan.core_of, problem.tasks["cache_bytes"] * problem.tasks["caches"])
    return np.maximum(peaks, np.minimum(peaks + caches, target.local_bytes or MAX_VALUE)).tolist()


def spilt_bytes(graph: Graph, schedule: Schedule, target: Target) -> int:
    """The bytes of caches that each sample reads from the shared memory, for lack of local memory."""
    return int(drafted(graph, schedule, target)[1].spilt.sum())


def lower(graph: Graph, schedule: Schedule, target: Target) -> Program:
    """The program of a schedule. Raises InputError if it is invalid, and DoesNotFit if a core overflows."""
    return program_of(graph, *drafted(graph, schedule, target))
