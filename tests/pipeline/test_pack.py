import random
from itertools import product

import pytest

from pimviz.hardware.residency import check_schedule
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.graph import Edge, Graph, Task
from pimviz.pipeline.evaluate import period_of
from pimviz.pipeline.initial.first_schedule import first_schedule
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.packing.pack import least_cores, pack
from pimviz.pipeline.partition.exact import partition
from tests.pipeline.cases import awkward_graph, awkward_target, random_rules
from tests.support import chain, mesh_target, random_graph


def weighing(*sizes):
    line = chain([100] * len(sizes))
    tasks = (task.replace(weights={task.id: size}) for task, size in zip(line.tasks, sizes, strict=True))
    return Graph(tuple(tasks), line.edges)


def fan(width, size=64):
    tasks = (Task(id="in", cost_ns=10), *(Task(id=f"t{at}", cost_ns=1000) for at in range(width)))
    return Graph(tasks, tuple(Edge(source="in", target=task.id, bytes=size) for task in tasks[1:]))


def test_parallel_tasks_spread_unless_links_cost_more():
    assert len(set(pack(fan(4), mesh_target(4), [0] * 5, [4]).core_of.values())) == 4
    assert len(set(pack(fan(4, size=10**6), mesh_target(4), [0] * 5, [4]).core_of.values())) == 1


def test_the_nearer_core_is_chosen():
    links = [[0, 9, 1], [9, 0, 9], [1, 9, 0]]
    schedule = pack(fan(2, size=640), mesh_target(3, link_ns=links), [0] * 3, [3])
    assert set(schedule.core_of.values()) == {0, 2}


def test_tasks_that_share_a_weight_share_its_room():
    tasks = tuple(Task(id=f"t{at}", cost_ns=5, weights={f"w{at % 2}": 3}) for at in range(6))
    schedule = pack(Graph(tasks, ()), mesh_target(2, weight_capacity=3), [0] * 6, [2])
    assert [schedule.core_of[task.id] == schedule.core_of["t0"] for task in tasks] == [True, False] * 3


def test_a_misfit_names_the_stage_the_demand_the_bound_and_a_remedy():
    graph, target = weighing(1, 6, 6, 6), mesh_target(4, weight_capacity=6)
    with pytest.raises(
        DoesNotFit, match=r"stage 1 needs 18 weight units for 't1'.* 2 cores hold 12: add 1 core"
    ):
        pack(graph, target, [0, 1, 1, 1], [2, 2])
    assert least_cores(graph, target, [0, 1, 1, 1]) == [1, 3]
    with pytest.raises(DoesNotFit, match="task 't1' needs 6 weight units and a core holds 5"):
        first_schedule(graph, mesh_target(4, weight_capacity=5))


def test_stages_that_are_no_pipeline_are_refused():
    with pytest.raises(InputError, match="'t1' needs the output of 't0'"):
        pack(chain([1, 1]), mesh_target(2), [1, 0], [1, 1])


def test_untouched_stages_and_pinned_tasks_stay_where_they_are():
    graph, target = random_graph(30, 2), mesh_target(9)
    before = pack(graph, target, [task // 10 for task in range(30)], [3, 3, 3])
    cores = [core for core, stage in enumerate(before.stage_of_core) if stage == 2]
    by_hand = {f"t{task}": cores[task % 3] for task in range(20, 30)}
    before = before.replace(core_of=before.core_of | by_hand, pinned=("t12",), buffers=2)
    after = pack(graph, target, [0] * 6 + [1] * 14 + [2] * 10, [2, 4, 3], before)
    check_schedule(after, graph, target)
    assert after.budgets == (2, 4, 3) and after.buffers == 2
    assert all(after.core_of[task] == before.core_of[task] for task in (*by_hand, "t12"))


@pytest.mark.parametrize("seed", range(60))
def test_a_first_schedule_is_valid_and_keeps_to_the_options(seed):
    rng = random.Random(seed)
    graph, target = (
        awkward_graph(rng, rng.randint(4, 30)),
        awkward_target(rng, rng.randint(4, 12), weight_capacity=20),
    )
    limit, rules = rng.choice([{}, {"stages": rng.randint(1, 4)}, {"max_stages": 2}]), random_rules(rng)
    schedule = first_schedule(graph, target, SearchOptions(**limit, **rules))
    check_schedule(schedule, graph, target)
    assert dict(schedule.rules) == rules
    assert limit.get("stages", 1) <= schedule.stages <= min([target.cores, *limit.values()])
    assert schedule == first_schedule(graph, target, SearchOptions(**limit, **rules))


@pytest.mark.parametrize("seed", range(40))
def test_a_first_schedule_is_found_whenever_the_weights_can_fit(seed):
    rng = random.Random(seed)
    sizes, stages = [rng.randint(2, 6) for _ in range(7)], rng.randint(1, 3)
    graph, target = weighing(*sizes), mesh_target(3, weight_capacity=-(-sum(sizes) // 3))

    def fits(cores):
        held = (sum(size for size, core in zip(sizes, cores, strict=True) if core == one) for one in range(3))
        clean_cuts = sum(set(cores[:cut]).isdisjoint(cores[cut:]) for cut in range(1, 7))
        return max(held) <= target.weight_capacity and clean_cuts >= stages - 1

    if any(map(fits, product(range(3), repeat=7))):
        check_schedule(first_schedule(graph, target, SearchOptions(stages=stages)), graph, target)
    else:
        with pytest.raises(DoesNotFit, match="weight_capacity"):
            first_schedule(graph, target, SearchOptions(stages=stages))


@pytest.mark.parametrize("seed", range(5))
def test_a_first_schedule_is_no_worse_than_the_exact_partition(seed):
    graph, target = random_graph(16, seed), mesh_target(4)
    stage_of = list(partition(graph, target, 4).stage_of.values())
    one_core_each = pack(graph, target, stage_of, [1] * (max(stage_of) + 1))
    first = first_schedule(graph, target)
    assert period_of(graph, first, target).ns <= 1.01 * period_of(graph, one_core_each, target).ns


def test_more_stages_than_tasks_or_cores_are_refused():
    with pytest.raises(DoesNotFit, match="3 tasks and 5 cores: ask for at most 3"):
        first_schedule(chain([1, 2, 3]), mesh_target(), SearchOptions(stages=4))


def test_many_stages_are_cut_finely():
    graph, target = chain([1000 + 370 * task % 900 for task in range(600)]), mesh_target(50)
    even = sum(task.cost_ns for task in graph.tasks) / 50
    # Each stage adds a load and a store, and may be one task over.
    assert period_of(graph, first_schedule(graph, target), target).ns < even + 100 + 1900


@pytest.mark.parametrize(("registers", "stages"), [(0, None), (3, 3)])
def test_scarce_registers_are_met_with_fewer_cores(registers, stages):
    wide = fan(40)
    joins = tuple(Edge(source=task.id, target="out", bytes=64) for task in wide.tasks[1:])
    graph = Graph((*wide.tasks, Task(id="out", cost_ns=10)), wide.edges + joins)
    target = mesh_target(16, registers=registers)
    schedule = first_schedule(graph, target, SearchOptions(stages=stages))
    assert period_of(graph, schedule, target).ns < 42_000


def test_unconnected_tasks_of_very_different_lengths_are_scheduled():
    tasks = tuple(Task(id=f"t{ns}", cost_ns=ns, load_bytes=1) for ns in (1, 10**9, 5))
    graph, target = Graph(tasks, ()), mesh_target(3)
    assert period_of(graph, first_schedule(graph, target), target).ns < 10**9 + 100


@pytest.mark.parametrize("seed", range(12))
def test_the_least_budget_of_a_large_stage_packs_and_is_near_what_its_weights_fill(seed):
    sizes = random.Random(seed).choices(range(12), k=80)
    graph, target = weighing(*sizes), mesh_target(64, weight_capacity=16)
    [budget] = least_cores(graph, target, [0] * 80)
    check_schedule(pack(graph, target, [0] * 80, [budget]), graph, target)
    assert sum(sizes) / 16 <= budget <= 11 / 9 * max(sum(sizes) / 16, sum(size > 8 for size in sizes)) + 2
