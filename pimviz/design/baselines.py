"""The plain ways to lay a network on a chip, against which a design is measured."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from pimviz.design.changes import remade
from pimviz.design.design import Design
from pimviz.design.mapping.choices import compact_mapping
from pimviz.design.mapping.layer_times import layer_estimate
from pimviz.design.slicing import sliced_to_fit, with_endless_memory
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.schedule import Rules, Schedule
from pimviz.model.target import Target
from pimviz.network.layers import Layer, Network
from pimviz.network.mapping import LayerMapping, Mappings
from pimviz.network.tiling import crossbars_needed, layout_of, with_tiles
from pimviz.pipeline.evaluate import period_of
from pimviz.pipeline.lowering.lower import drafted
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.packing.pack import pack

_Placer = Callable[[Design, Rules], Schedule]
_THROUGH_MEMORY = "Its tensors do not fit the local memories, so its stages are joined by the shared memory."


class Baseline(NamedTuple):
    """`make` keeps a design's chip, and its rules unless it says otherwise in a note.

    It raises DoesNotFit, or InputError if there is no network.
    """

    about: str
    make: Callable[[Design], Design]


def _single(design: Design) -> tuple[Network, dict[str, LayerMapping]]:
    """The network, and one copy of each layer on the fewest crossbars."""
    if (network := design.network) is None:
        raise InputError(
            "only a network has baselines, and this is a task graph. Compare it with another file."
        )
    return network, {layer.name: compact_mapping(layer, design.target) for layer in network.layers}


def _copied(layers: Sequence[Layer], single: Mappings, count: int) -> dict[str, LayerMapping]:
    return {layer.name: single[layer.name].replace(copies=min(count, layer.most_copies)) for layer in layers}


def _stages(network: Network) -> list[list[Layer]]:
    """Each layer with weights, and the layers without any that follow it."""
    stages: list[list[Layer]] = [[]]
    for layer in network.layers:
        if layer.matrix and any(other.matrix for other in stages[-1]):
            stages.append([])
        stages[-1].append(layer)
    return stages


def _own_cores(stages: Sequence[Sequence[Layer]], mappings: Mappings, target: Target) -> list[int]:
    """For each stage, a core for each tile of each copy."""
    cores = [
        max(len(layout_of(layer, mappings[layer.name], target).tiles) or 1 for layer in own)
        * max(mappings[layer.name].copies for layer in own)
        for own in stages
    ]
    if sum(cores) > target.cores:
        raise DoesNotFit(f"a stage a layer needs {sum(cores):,} cores, and the chip has {target.cores:,}.")
    return cores


def _in_stages_that_suit(design: Design, rules: Rules) -> Schedule:
    return design.own_schedule(SearchOptions.parse(dict(rules)))


def _in_a_stage_each(design: Design, rules: Rules) -> Schedule:
    network, target = _single(design)[0], design.target
    stages = _stages(network)
    budgets = _own_cores(stages, with_tiles(network, target, design.mappings), target)
    number = {layer.name: stage for stage, own in enumerate(stages) for layer in own}
    stage_of = [number.get(task.layer or "", len(stages) - 1) for task in design.graph.tasks]
    like = Schedule(core_of={}, stage_of_core=(), protocol="lean", **dict(rules))
    return pack(design.graph, target, stage_of, budgets, like)


def _placed(design: Design, mappings: Mappings, place: _Placer, rules: Rules) -> Design:
    """In slices only if the local memory calls for them."""

    def on(target: Target) -> Design:
        made = remade(design, target, mappings)
        drafted(made.graph, schedule := place(made, rules), target)
        return replace(made, schedule=schedule)

    with suppress(DoesNotFit):
        return on(design.target)
    return sliced_to_fit(on(with_endless_memory(design.target)), design.target)


def _fitted(design: Design, mappings: Mappings, *placers: _Placer) -> Design:
    """The first way that fits, or else the first one's misfit."""
    own, misfits = design.own_schedule().rules, []
    # Over a link, a tensor for the next stage waits in a local memory for a whole round.
    others = [own.replace(routing="direct")] * (own.routing == "links")
    for rules, place in product([own, *others], placers):
        try:
            made = _placed(design, mappings, place, rules)
        except DoesNotFit as misfit:
            misfits.append(misfit)
        else:
            return made if rules == own else replace(made, notes=(*made.notes, _THROUGH_MEMORY))
    raise misfits[0]


def _scheduled(design: Design, mappings: Mappings) -> Design:
    """Layers that share a core also share its local memory, so they may need a stage each."""
    return _fitted(design, mappings, _in_stages_that_suit, _in_a_stage_each)


def no_copies(design: Design) -> Design:
    return _scheduled(design, _single(design)[1])


def equal_copies(design: Design) -> Design:
    (network, single), target = _single(design), design.target

    def too_many(count: int) -> bool:
        needed = crossbars_needed(network, target, _copied(network.layers, single, count))
        return needed > target.cores * target.weight_capacity

    most = bisect_left(range(1, target.cores + 1), True, key=too_many)
    found = []
    # The most that the crossbars hold may not pack, or only badly.
    for count in sorted({most, most * 3 // 4, most // 2} - {0, 1}):
        with suppress(DoesNotFit):
            found.append(_scheduled(design, _copied(network.layers, single, count)))
    if not found:
        raise DoesNotFit("the chip has no room for a second copy of every layer.")
    return min(found, key=lambda each: period_of(each.graph, each.own_schedule(), target).ns)


def stage_a_layer(design: Design) -> Design:
    """A tile has a core to itself, and the slowest stage gains a copy for as long as cores are left."""
    (network, single), target = _single(design), design.target
    single, stages = with_tiles(network, target, single), _stages(network)
    cores = _own_cores(stages, single, target)
    times = [
        sum(layer_estimate(layer, single[layer.name], target).task_ns for layer in own) for own in stages
    ]
    copies, spare = [1] * len(stages), target.cores - sum(cores)
    while True:
        slowest = max(range(len(stages)), key=lambda stage: times[stage] / copies[stage])
        if cores[slowest] > spare or copies[slowest] >= max(layer.most_copies for layer in stages[slowest]):
            break
        copies[slowest], spare = copies[slowest] + 1, spare - cores[slowest]
    mappings: dict[str, LayerMapping] = {}
    for own, count in zip(stages, copies, strict=True):
        mappings |= _copied(own, single, count)
    return _fitted(design, mappings, _in_a_stage_each)


BASELINES = {
    "no copies": Baseline("One copy of each layer, in the stages that suit them.", no_copies),
    "equal copies": Baseline(
        "The same number of copies of every layer, the best of a few that fit.", equal_copies
    ),
    "a stage a layer": Baseline(
        "Each layer on cores of its own, with copies for the slowest.", stage_a_layer
    ),
}
