"""The most local memory that a core's list holds at one time.

A tensor is held from the task, load or receive that brings it to its last use on that core. A task also
holds its scratch space and its own input and output while it runs, and its resident bytes all the time.
"""

import numpy as np
from numpy.typing import NDArray

from pimviz.jit import Row, helper, inlined, whole
from pimviz.model.errors import DoesNotFit
from pimviz.model.graph import Graph
from pimviz.pipeline.lowering.draft import LOAD, ONE, RECEIVE, STORE, SUBJECTS, TO_MEMORY, WORK, Draft
from pimviz.pipeline.problem import Problem

_NOT = whole(0)


@inlined
def _set_held(problem: Problem, draft: Draft, row: int, held: int) -> int:
    """Gives the change in the bytes that are held."""
    edge: Row = problem.all_edges[row]
    change = (held - draft.held[edge.tensor]) * edge.bytes
    draft.held[edge.tensor] = held
    return change


@helper
def peak_bytes(problem: Problem, draft: Draft, index: int) -> int:
    """Walks the list backwards, and so meets a tensor's last use first."""
    held = peak = resident = 0
    for at in range(draft.starts[index + 1] - 1, draft.starts[index] - 1, -1):
        event: Row = draft.events[at]
        if event.op >= STORE and event.carries % SUBJECTS <= TO_MEMORY:
            peak = max(peak, held)
            held += _set_held(
                problem, draft, event.carries // SUBJECTS, _NOT if event.op in (LOAD, RECEIVE) else ONE
            )
        elif event.op == WORK:
            task: Row = problem.tasks[event.tag]
            resident += task.resident_bytes
            for place in range(task.first_input, task.end_input):
                held += _set_held(problem, draft, problem.inputs[place], ONE)
            for place in range(task.first_earlier, task.end_earlier):
                if draft.routes[problem.inputs[place]].carrier >= 0:
                    held += _set_held(problem, draft, problem.inputs[place], ONE)
            peak = max(peak, held + task.scratch_bytes + task.load_bytes + task.store_bytes)
            for row in range(task.first_edge, task.end_edge):
                held += _set_held(problem, draft, row, _NOT)
            kept = -1
            for row in range(task.first_later, task.end_later):
                edge: Row = problem.all_edges[row]
                held += _set_held(problem, draft, row, _NOT)
                if draft.routes[row].carrier < 0 and kept != edge.tensor:
                    resident, kept = resident + edge.distance * edge.bytes, edge.tensor
    return peak + resident


def local_needs(problem: Problem) -> NDArray[np.int64]:
    """The local memory that each task takes on a core of its own."""
    tasks, edges = problem.tasks, problem.edges
    needs: NDArray[np.int64] = (
        tasks["scratch_bytes"] + tasks["resident_bytes"] + tasks["load_bytes"] + tasks["store_bytes"]
    )
    for end in ("source", "target"):
        _, distinct = np.unique(edges[end] * len(edges) + edges["tensor"], return_index=True)
        np.add.at(needs, edges[end][distinct], edges["bytes"][distinct])
    return needs


def check_tasks_fit_locally(graph: Graph, problem: Problem) -> None:
    """Raise DoesNotFit if a task overflows the local memory even with a core to itself."""
    if not (size := problem.limits["local_bytes"][0]):
        return
    needs = local_needs(problem)
    if needs.max() > size:
        task = graph.tasks[needs.argmax()]
        remedy = "give its layer more copies or slices" if task.layer else "split the task"
        raise DoesNotFit(
            f"task {task.id!r} needs {needs.max():,} bytes of local memory while it runs, and a core has "
            f"{size:,}: {remedy}, or raise local.bytes."
        )
