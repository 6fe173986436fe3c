"""What is counted from the sizes of pieces, or kept from an earlier graph, is what making it all gives."""

import pickle
from collections import Counter

import numpy as np
import pytest

from pimviz.hardware.presets import PRESETS
from pimviz.model.errors import InputError
from pimviz.model.graph import Graph
from pimviz.network.layers import Layer, Network
from pimviz.network.mapping import LayerMapping
from pimviz.network.routines.routine import Constant, op_counts
from pimviz.network.tasks import _maker_of, task_graph, task_plans
from pimviz.network.tiling import with_tiles
from tests.formats.writing.cases import RandomModel, random_chip, random_mapping
from tests.network.models import read


def random_case(seed):
    net, target, random = read(RandomModel(seed).model), random_chip(seed), np.random.default_rng(seed)
    return net, target, {layer.name: random_mapping(layer, target, random) for layer in net.layers}


@pytest.mark.parametrize("seed", range(100, 130))
def test_a_tasks_counts_and_memory_are_those_of_its_written_routine(seed):
    net, target, mappings = random_case(seed)
    size = target.crossbar.activation_bytes
    for plan in task_plans(net, target, mappings):
        routine, task = plan.routine, plan.task
        written = Counter(routine.counts) + Counter(plan.packing.counts)
        assert sorted(task.ops) == sorted(op_counts(tuple(written.items()), size))
        buffers = {
            name: count * size for name, count in routine.buffers.items() if name not in routine.aliases
        }
        assert task.resident_bytes == sum(n for name, n in buffers.items() if isinstance(name, Constant))
        assert task.scratch_bytes + task.resident_bytes <= sum(buffers.values())


@pytest.mark.parametrize("seed", range(8))
def test_a_graph_after_edits_is_the_one_made_afresh_and_its_tables_are_those_of_its_edges(seed):
    net, target, mappings = random_case(seed)
    mappings, random = with_tiles(net, target, mappings), np.random.default_rng(seed)
    for layer in net.layers:
        task_graph(net, target, mappings)
        mappings[layer.name] = random_mapping(layer, target, random)
    edited = task_graph(net, target, mappings)
    _maker_of.cache_clear()
    fresh = pickle.loads(pickle.dumps(task_graph(net, target, mappings)))
    plain = Graph(fresh.tasks, fresh.edges, fresh.name)
    for table in ("task_table", "edge_table"):
        np.testing.assert_equal(getattr(edited, table), getattr(plain, table))
    assert edited == plain and hash(edited) == hash(plain)


@pytest.mark.parametrize("side", [2**17, 2**22])
def test_a_layer_too_large_to_count_is_refused_by_name(side):
    huge = Layer(name="huge", op="Relu", shape=(side, side, side))
    with pytest.raises(InputError, match="layer 'huge' would count past 10"):
        task_graph(Network(name="net", layers=(huge,)), PRESETS["pimcomp"], {"huge": LayerMapping()})
