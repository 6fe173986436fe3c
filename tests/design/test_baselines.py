"""Baselines are what their names say, and crossbars are counted where they are held."""

from collections import defaultdict

import pytest

import pimviz
from pimviz.design.baselines import BASELINES, no_copies
from pimviz.design.changes import remade
from pimviz.design.convert import convert
from pimviz.hardware.presets import PRESETS
from pimviz.network.mapping import LayerMapping
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.summary import summarise
from tests.views.cases import resnet


def test_baselines_are_what_their_names_say():
    found = pimviz.baselines(resnet())
    assert set(found["no copies"].design.copies.values()) == {1}
    design = found["equal copies"].design
    most = max(design.copies.values())
    assert most > 1 and all(
        count == min(most, design.network.layer(name).most_copies) for name, count in design.copies.items()
    )
    staged = found["a stage a layer"]
    held = {(task.layer, staged.schedule.stage_of(task.id)) for task in staged.graph.tasks if task.weights}
    assert len(held) == len(dict(held)) == len(set(dict(held).values())) == staged.schedule.stages == 21
    assert all(
        each.target == resnet().target and each.schedule.rules == resnet().schedule.rules
        for each in found.values()
    )


def with_local_memory(size):
    chip = PRESETS["pimcomp"]
    chip = chip.replace(local=chip.local.replace(bytes=size))
    return convert(pimviz.load("resnet18"), chip, options=SearchOptions(routing="links"), quick=True)


@pytest.mark.parametrize(
    ("name", "size", "routing"),
    [("no copies", 2**20, "links"), ("no copies", 400_000, "direct"), ("a stage a layer", 150_000, "direct")],
)
def test_slices_that_the_local_memory_calls_for_add_no_copy(name, size, routing):
    design = BASELINES[name].make(with_local_memory(size))
    cores = defaultdict(set)
    for task in design.graph.tasks:
        for weight in task.weights:
            cores[weight].add(design.schedule.core_of[task.id])
    assert max(mapping.slices for mapping in design.mappings.values()) > 1
    assert set(map(len, cores.values())) == {1} and not design.schedule.pinned
    assert max(design.evaluate().local_bytes) <= size
    assert design.schedule.routing == routing and bool(design.notes) == (routing == "direct")


def test_one_copy_is_no_quicker_for_being_in_slices():
    design = with_local_memory(2**20)
    whole = remade(design, design.target, {"conv1": no_copies(design).mappings["conv1"].replace(slices=1)})
    alone_ns = sum(task.cost_ns for task in whole.graph.tasks if task.layer == "conv1")
    assert no_copies(design).evaluate().timing.period.ns >= 0.99 * alone_ns


def test_slices_on_several_cores_count_their_crossbars_on_each():
    result = pimviz.evaluate(pimviz.convert("resnet18", "isaac", mappings={"conv1": LayerMapping(slices=4)}))
    own = [task for task in result.graph.tasks if task.layer == "conv1" and task.weights]
    cores = len({result.schedule.core_of[task.id] for task in own})
    row = next(row for row in pimviz.layers(result).records() if row["name"] == "conv1")
    assert len(own) == 4 and cores > 1 and row["crossbars"] == cores * sum(own[0].weights.values())
    assert (row["copies"], row["mapping"]) == (1, f"4 slices, held {cores} times")
    held = sum(stage.weight for stage in summarise(result).stages)
    assert pimviz.table(result, "figures").records()[0]["crossbars"] == held
