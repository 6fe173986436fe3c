"""The energy that a lowered schedule spends on one sample, in all and layer by layer."""

from functools import lru_cache

import numpy as np

from pimviz.hardware.energy import Energy, tasks_energy, tasks_energy_by, transfer_energy, transfer_energy_by
from pimviz.hardware.power import Power, power_report
from pimviz.model.graph import Graph
from pimviz.model.program import Program
from pimviz.model.target import Target
from pimviz.pipeline.lowering.lower import served_tasks


@lru_cache(maxsize=8)
def _work(graph: Graph, target: Target) -> tuple[Energy, int]:
    """The tasks' energy and multiply-accumulates, which no schedule changes."""
    return tasks_energy(target, graph.task_table), sum(graph.task_table.macs.tolist())


def power_of(graph: Graph, target: Target, program: Program, period_ns: float) -> Power:
    energy, macs = _work(graph, target)
    return power_report(target, energy + transfer_energy(target, program.events), period_ns, macs)


def energy_by_layer(graph: Graph, target: Target, program: Program) -> dict[str | None, Energy]:
    """Dynamic energy, in the graph's order. A task outside every layer stands for one.

    A transfer counts for the layer that reads it, a store for its writer, and a barrier for None.
    """
    keys = [task.layer or task.id for task in graph.tasks]
    number = {name: at for at, name in enumerate(dict.fromkeys([*(keys[at] for at in graph.order), None]))}
    of_task = np.array([number[key] for key in [*keys, None]], np.int64)
    work = tasks_energy_by(target, graph.task_table, of_task[:-1], len(number))
    moves = transfer_energy_by(
        target, program.events, of_task[served_tasks(graph, target, program)], len(number)
    )
    return {name: work[at] + moves[at] for name, at in number.items()}
