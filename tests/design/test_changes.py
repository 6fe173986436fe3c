"""Changing a design's graph, mappings and target."""

import json
from contextvars import copy_context

import pytest

import pimviz
from pimviz.design.changes import chosen_again, with_graph, with_mapping, with_target
from pimviz.design.convert import tasks_of
from pimviz.design.edits import GraphEdits
from pimviz.design.project import Project
from pimviz.design.targets import resized
from pimviz.hardware.residency import check_schedule
from pimviz.model.errors import DoesNotFit
from pimviz.model.pausing import PAUSE
from pimviz.network.mapping import LayerMapping
from pimviz.network.tasks import _maker_of
from pimviz.pipeline.editing import graph_edits
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.packing.pack import pack
from tests.network.models import chip, network
from tests.network.test_convert import two_convolutions

LAYER = "attention.query"


@pytest.fixture(scope="module")
def design():
    return pimviz.convert("encoder", "mini32", copies={LAYER: 3}).scheduled(SearchOptions(stages=3))


def cost_of(graph, task):
    return graph.tasks[graph.index[task]].cost_ns


def edit_the_end(graph):
    last, before = (graph.tasks[graph.order[at]].id for at in (-1, -2))
    edge = next(at for at, edge in enumerate(graph.edges) if edge.source == before)
    graph = graph_edits.set_edge_bytes(graph_edits.set_cost(graph, before, 99_999), edge, 7)
    graph = graph_edits.add_edge(graph_edits.add_task(graph, "mine", 5), before, "mine", 3)
    return graph_edits.remove_task(graph_edits.remove_edge(graph, len(graph.edges) - 3), last)


def slower_vectors(target):
    return target.replace(crossbar=target.crossbar.replace(vector_ns=target.crossbar.vector_ns + 1))


def test_the_edits_alone_give_the_edited_graph_and_vanish_when_undone(design):
    edited = with_graph(design, edit_the_end(design.graph))
    saved = GraphEdits.parse(json.loads(edited.edits.model_dump_json(exclude_defaults=True)))
    assert saved.apply(design.graph) == edited.graph == edit_the_end(design.graph)
    assert with_graph(edited, design.graph).unedited is None


def test_edits_far_from_the_changed_layer_give_what_making_them_afterwards_would(design):
    moved = with_mapping(with_graph(design, edit_the_end(design.graph)), LAYER, LayerMapping(copies=2))
    assert moved.graph == edit_the_end(pimviz.convert("encoder", "mini32", copies={LAYER: 2}).graph)
    assert not moved.notes


def test_an_edit_to_a_task_that_is_cut_anew_is_named(design):
    band = next(task for task in design.graph.tasks if task.layer == LAYER)
    edited = with_graph(design, graph_edits.set_cost(design.graph, band.id, 99_999))
    moved = with_mapping(edited, LAYER, LayerMapping(copies=2))
    assert moved.graph.tasks == pimviz.convert("encoder", "mini32", copies={LAYER: 2}).graph.tasks
    assert f"your edits to {band.name} could not be kept" in moved.notes[0]


@pytest.mark.parametrize("copies", [1, 2, 4])
def test_a_new_mapping_moves_no_task_of_another_layer(design, copies):
    old, moved = design.schedule, with_mapping(design, LAYER, LayerMapping(copies=copies))
    check_schedule(moved.schedule, moved.graph, moved.target)
    stayed = [task.id for task in moved.graph.tasks if task.layer != LAYER and task.id in old.core_of]
    assert len(stayed) > len(design.graph.tasks) / 2
    assert all(moved.schedule.core_of[task] == old.core_of[task] for task in stayed)
    assert (moved.schedule.stage_of_core, moved.copies[LAYER]) == (old.stage_of_core, copies)


def test_another_figure_prices_the_tasks_again_and_keeps_every_choice(design):
    task = design.graph.tasks[-1].id
    chosen = design.with_schedule(design.schedule.replace(protocol="plain", buffers=3, pinned=[task]))
    chosen = with_graph(chosen, graph_edits.set_cost(design.graph, task, 99_999))
    target = slower_vectors(design.target)
    moved = with_target(chosen, target)
    assert (moved.schedule, moved.mappings, moved.notes) == (chosen.schedule, chosen.mappings, ())
    fresh = pimviz.convert("encoder", target, copies={LAYER: 3}).graph
    assert moved.graph == graph_edits.set_cost(fresh, task, 99_999) != chosen.graph
    assert pimviz.evaluate(Project.of("mine", chosen), target=target).design == moved


def test_mappings_are_chosen_again_only_on_request_or_when_they_cannot_fit():
    design = pimviz.convert(two_convolutions(), chip(capacity=32), replicate=False).scheduled()
    assert chosen_again(design).evaluate().timing.period.ns < design.evaluate().timing.period.ns
    many = with_mapping(design, "a", LayerMapping(copies=8))
    small = resized(design.target, (many.crossbars - 1) // design.target.weight_capacity)
    assert "chosen again" in with_target(many, small).notes[0]


def test_a_stage_that_outgrows_its_cores_takes_some_and_leaves_the_other_stages_alone(design):
    stage_of = [0] * len(design.graph.tasks)
    for stage, layer in enumerate(("attention.output", "linear1", "linear2"), start=1):
        first = next(at for at, task in enumerate(design.graph.tasks) if task.layer == layer)
        stage_of[first:] = [stage] * (len(stage_of) - first)
    old = pack(design.graph, design.target, stage_of, [12, 2, 2, 16])
    moved = with_mapping(design.with_schedule(old), "linear1", LayerMapping(copies=5))
    changes = [after - before for before, after in zip(old.budgets, moved.schedule.budgets, strict=True)]
    assert changes[2] >= 3 and 0 in changes
    for task in (task for task in old.core_of if changes[old.stage_of(task)] == 0):
        assert moved.schedule.core_of[task] == old.core_of[task]


def period_ns(design):
    return design.evaluate().timing.period.ns


def with_copies(design, layer, copies):
    return with_mapping(design, layer, design.mappings[layer].replace(copies=copies))


def test_cores_that_more_copies_took_go_back_when_there_are_fewer():
    start, layer = pimviz.evaluate("resnet18").design, "layer1.0.conv2"
    more = with_copies(start, layer, 2 * start.copies[layer])
    back = with_copies(more, layer, start.copies[layer])
    assert back.schedule.budgets == start.schedule.budgets != more.schedule.budgets
    assert period_ns(back) < 0.9 * period_ns(more)


def test_stages_that_cannot_hold_a_mapping_are_joined_no_more_than_they_must_be():
    body = "\n".join(f"h{at + 1} = MatMul(h{at}, w{at})" for at in range(6))
    layers = network("float[1,10,4] h0", body, **{f"w{at}": (4, 4) for at in range(6)})
    design = pimviz.convert(layers, chip(cores=6, capacity=2), replicate=False)
    design = design.scheduled(SearchOptions(stages=6))
    # Five copies need two more cores, and each join frees one.
    more = with_copies(design, next(each.name for each in layers.layers if each.matrix), 5)
    assert more.schedule.stages == 4 and "6 stages could not hold" in more.notes[0]


def test_a_large_graph_whose_tiles_cannot_pack_is_refused_without_a_search(monkeypatch):
    # Five tiles of 3 crossbars are fewer than the chip's 16, but each takes a core of its own.
    layers = network("float[1,10,4] x", "y = MatMul(x, w)", w=(4, 12))
    name = next(each.name for each in layers.layers if each.matrix)
    design = pimviz.convert(layers, chip(cores=4, capacity=4), replicate=False).scheduled()
    monkeypatch.setattr("pimviz.design.placing._QUICKLY_CUT", 0)
    monkeypatch.setattr("pimviz.design.placing.first_schedule", None)
    with pytest.raises(DoesNotFit, match="pack 15 crossbars on 4 cores of 4, in tiles of up to 3"):
        with_mapping(design, name, LayerMapping(copies=5, tile=(4, 12)))


def test_work_in_the_background_can_give_way_before_each_task(design):
    pauses, context = [], copy_context()
    context.run(PAUSE.set, lambda: pauses.append(None))
    _maker_of.cache_clear()
    changed = context.run(with_copies, design, LAYER, 7)
    assert len(pauses) >= len(changed.graph.tasks)


def test_chips_of_one_shape_share_their_tasks_but_not_their_costs(design):
    others = (
        slower_vectors(design.target),
        resized(design.target, 40),
        design.target.replace(weight_capacity=60),
    )
    shared = [tasks_of(design.network, target, design.mappings) for target in others]
    for target, graph in zip(others, shared, strict=True):
        _maker_of.cache_clear()
        assert graph == tasks_of(design.network, target, design.mappings)
    assert shared[0] != design.graph
