"""Slices that fit a design into the local memory, without any weight being held once more."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from math import ceil

from pimviz.design.changes import remade
from pimviz.design.design import Design
from pimviz.model.errors import DoesNotFit
from pimviz.model.graph import Graph
from pimviz.model.target import Target
from pimviz.network.mapping import Mappings
from pimviz.network.shares import open_fields
from pimviz.pipeline.lowering.local_memory import local_needs
from pimviz.pipeline.lowering.lower import drafted
from pimviz.pipeline.packing.pack import pack
from pimviz.pipeline.problem import problem_of

# The shares of the local memory that one slice may take, tried in turn.
_SHARES = (1, 1 / 2, 1 / 4, 1 / 8)


def with_endless_memory(target: Target) -> Target:
    return target.replace(local=target.local and target.local.replace(bytes=None))


def _mappings(whole: Design, most_bytes: float) -> Mappings:
    assert whole.network
    mappings, needs = dict(whole.mappings), Counter[str | None]()
    sizes = local_needs(problem_of(whole.graph, whole.target)).tolist()
    for task, size in zip(whole.graph.tasks, sizes, strict=True):
        needs[task.layer] = max(needs[task.layer], size)
    for layer in whole.network.layers:
        if "slices" in open_fields(layer, whole.target):
            own = mappings[layer.name]
            slices = min(ceil(needs[layer.name] / most_bytes), layer.most_copies // own.copies)
            mappings[layer.name] = own.replace(slices=max(slices, 1))
    return mappings


def _roles(graph: Graph) -> Iterator[Hashable]:
    """What each task does in its layer, whichever slice it does it for."""
    turns: Counter[Hashable] = Counter()
    for task in graph.tasks:
        role = task.layer or task.id, task.band, task.tile
        turns[role, task.slice] += 1
        yield role, turns[role, task.slice]


def _sliced(whole: Design, target: Target, most_bytes: float) -> Design:
    """Slices with weights stay on their task's core. The others also get the cores that were spare."""
    made, old = remade(whole, target, _mappings(whole, most_bytes)), whole.own_schedule()
    core_in = dict(zip(_roles(whole.graph), old.task_cores(whole.graph).tolist(), strict=True))
    if not core_in.keys() >= set(roles := list(_roles(made.graph))):
        raise DoesNotFit("slices would undo your edits to the tasks.")
    cores = [core_in[role] for role in roles]
    pins = {task.id: core for task, core in zip(made.graph.tasks, cores, strict=True) if task.weights}
    like = old.model_copy(update={"core_of": pins, "pinned": tuple(pins), "order": None, "protocol": "lean"})
    each, more = divmod(target.cores - sum(old.budgets), old.stages)
    budgets = [budget + each + (stage < more) for stage, budget in enumerate(old.budgets)]
    schedule = pack(made.graph, target, [old.stage_of_core[core] for core in cores], budgets, like)
    drafted(made.graph, schedule, target)
    return replace(made, schedule=schedule.model_copy(update={"pinned": ()}))


def sliced_to_fit(whole: Design, target: Target) -> Design:
    """`whole` has no slices, and a schedule for the target `with_endless_memory`. Raises DoesNotFit."""
    for share in _SHARES if target.local_bytes else ():
        try:
            return _sliced(whole, target, share * (target.local_bytes or 0))
        except DoesNotFit:
            continue
    raise DoesNotFit("its tensors overflow a core's local memory, even in slices. Raise local.bytes.")
