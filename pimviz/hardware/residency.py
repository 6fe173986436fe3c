"""Weights on a core. Tasks on one core share the weights of one name, which are then held once."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from pimviz.model.errors import DoesNotFit
from pimviz.model.graph import Graph, Task
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.model.units import counted, listed


def resident_weights(tasks: Iterable[Task]) -> dict[str, int]:
    """The size of each weight that a core with these tasks holds."""
    return {name: size for task in tasks for name, size in task.weights.items()}


def demand_of(tasks: Iterable[Task]) -> int:
    return sum(resident_weights(tasks).values())


def held_by(tasks: Iterable[Task], schedule: Schedule) -> int:
    """What these tasks' weights take on the chip. A weight that two cores use is held by both."""
    held = {(schedule.core_of[task.id], name): size for task in tasks for name, size in task.weights.items()}
    return sum(held.values())


def shared_weights(tasks: Sequence[Task]) -> dict[str, list[int]]:
    """Each weight that several of the tasks use, with their positions."""
    uses = Counter(name for task in tasks for name in task.weights)
    users: dict[str, list[int]] = {name: [] for name, count in uses.items() if count > 1}
    for at, task in enumerate(tasks) if users else ():
        for name in task.weights.keys() & users.keys():
            users[name].append(at)
    return users


class Residents:
    """The weights of one core, as tasks come and go."""

    def __init__(self, target: Target) -> None:
        self.room = target.weight_capacity
        self._users: Counter[str] = Counter()

    def added_by(self, task: Task) -> int:
        return sum(size for name, size in task.weights.items() if not self._users[name])

    def has_room_for(self, task: Task) -> bool:
        return self.added_by(task) <= self.room

    def add(self, task: Task) -> None:
        self.room -= self.added_by(task)
        self._users.update(task.weights.keys())

    def remove(self, task: Task) -> None:
        self._users.subtract(task.weights.keys())
        self.room += self.added_by(task)


def filling_cuts(tasks: Sequence[Task], target: Target) -> list[int]:
    """The positions at which a new core begins, if the tasks fill cores in this order."""
    cuts, core = [], Residents(target)
    for at, task in enumerate(tasks):
        if not core.has_room_for(task):
            cuts.append(at)
            core = Residents(target)
        core.add(task)
    return cuts


def check_schedule(schedule: Schedule, graph: Graph, target: Target) -> None:
    """Raise InputError if this is no schedule of the graph, and DoesNotFit if a core's weights overflow."""
    schedule.check(graph, target)
    cores = schedule.task_cores(graph)
    # Tasks may share weights, so a core over this sum may still hold them.
    for core in np.flatnonzero(np.bincount(cores, graph.task_weights) > target.weight_capacity).tolist():
        tasks = [graph.tasks[at] for at in np.flatnonzero(cores == core) if graph.tasks[at].weights]
        if (demand := demand_of(tasks)) > target.weight_capacity:
            raise DoesNotFit(
                f"core {core} needs {counted(demand, target.weight_unit)} for "
                f"{listed([repr(task.id) for task in tasks])} and holds {target.weight_capacity:,}: move a "
                "task to another core, or raise weight_capacity."
            )
