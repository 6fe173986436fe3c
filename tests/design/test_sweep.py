import json
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from threading import Event, Timer
from types import SimpleNamespace

import pytest

import pimviz
from pimviz.design.design import Design
from pimviz.design.sweep.axes import axis_names, varied
from pimviz.design.sweep.figures import sweep
from pimviz.design.sweep.points import SweepPoint, pareto_front
from pimviz.design.sweep.processes import in_own_process
from pimviz.model.errors import InputError, SearchError
from pimviz.pipeline.evaluate import evaluate
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.search.guided import Search
from tests.network.models import chip
from tests.network.test_convert import two_convolutions
from tests.support import chain, mesh_target, random_graph

GRAPH, TARGET, OPTIONS = (
    random_graph(10, seed=2),
    mesh_target(4, weight_capacity=12),
    SearchOptions(budget=20),
)
DESIGN = Design(GRAPH, TARGET)
AXES = {"cores": [1, 4, 6], "memory.read_ns": [5, 200]}


@pytest.fixture(scope="module")
def swept():
    return sweep(DESIGN, AXES, OPTIONS)


def test_each_point_opens_to_its_own_figures_and_misfits_keep_their_reason(swept):
    assert [tuple(point.values.values()) for point in swept.points][:3] == [(1, 5), (1, 200), (4, 5)]
    assert all("such cores would hold it" in point.misfit for point in swept.points[:2])
    for point in swept.points[2:]:
        assert (point.target.cores, point.target.memory.read_ns) == tuple(point.values.values())
        timing = evaluate(GRAPH, point.schedule, point.target).timing
        assert (timing.period.ns, timing.single_round_ns) == (point.period.ns, point.latency_ns)
        assert point.lower_bound_ns <= point.period.ns and 2 <= point.cores <= point.target.cores
    assert swept.points[swept.front[0]].period.ns == min(point.period.ns for point in swept.points[2:])
    assert json.loads(json.dumps(swept.to_json()))["points"][0]["status"] == "misfit"


def test_stages_and_buffers_are_axes():
    points = sweep(DESIGN, {"stages": [2, 3, 5], "buffers": [2]}, OPTIONS.replace(max_stages=2)).points
    assert [(point.schedule.stages, point.schedule.buffers) for point in points[:2]] == [(2, 2), (3, 2)]
    assert "at most 4" in points[2].misfit


def test_one_thread_gives_the_same_and_reports_progress(swept):
    reports = []
    with ThreadPoolExecutor(1) as pool:
        again = sweep(DESIGN, AXES, OPTIONS, executor=pool, progress=lambda *done: reports.append(done))
    assert again == swept and reports == sorted(reports) and reports[-1] == (6, 6)


def test_an_interrupt_keeps_the_points_that_are_done_and_stops_the_others():
    def interrupt(done, _):
        if done:
            raise KeyboardInterrupt

    design, options = Design(random_graph(40, seed=2), mesh_target(8)), SearchOptions(budget=1_000_000)
    # The pool waits for its threads, so this would take minutes if the long search went on.
    with ThreadPoolExecutor(2) as pool:
        result = sweep(design, {"stages": [9, 3]}, options, executor=pool, progress=interrupt)
    assert result.stopped and [point.values for point in result.points] == [{"stages": 9}]


def test_a_dask_cluster_gives_the_same_and_one_that_cannot_work_says_so(swept, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    # Even with no dashboard, the scheduler serves health checks at the dashboard's address.
    settings = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "processes": False,
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        distributed.LocalCluster(
            n_workers=0, threads_per_worker=2, local_directory=tmp_path, **settings
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        with monkeypatch.context() as patch, pytest.raises(InputError, match="no workers"):
            patch.setattr("pimviz.design.sweep.workers.WORKER_WAIT_S", 0.1)
            sweep(DESIGN, AXES, OPTIONS, executor=client.get_executor())
        cluster.scale(1)
        assert sweep(DESIGN, AXES, OPTIONS, executor=client.get_executor()) == swept
        with monkeypatch.context() as patch:
            # The worker shares this process, so its failing import is played.
            patch.setattr(client, "run", lambda *_, **__: dict.fromkeys(client.nthreads(), ImportError()))
            with pytest.raises(InputError, match=r"is not installed on tcp://127\.0\.0\.1"):
                sweep(DESIGN, AXES, OPTIONS, executor=client.get_executor())


def test_a_network_is_mapped_again_at_each_point():
    start = pimviz.convert(two_convolutions(), chip(capacity=32), replicate=False)
    axes = {"cores": [2, 8], "crossbar.rows": [8, 16]}
    points = pimviz.sweep(start, axes=axes, budget=30).points
    for point in points:
        design = point.design
        assert (design.target.cores, design.target.crossbar.rows) == tuple(point.values.values())
        assert design.graph == pimviz.convert(start.network, design.target, mappings=design.mappings).graph
        assert design.evaluate().timing.period == point.period
    assert (
        points[2].period.ns < points[0].period.ns / 2
        and points[2].design.mappings != points[0].design.mappings
    )


def test_points_in_processes_of_their_own_are_the_same_and_show_as_they_come(monkeypatch):
    start = pimviz.convert(two_convolutions(), chip(capacity=32), replicate=False)
    axes, early = {"cores": [2, 8]}, []
    here = sweep(start, axes, OPTIONS)
    monkeypatch.setattr("pimviz.design.sweep.running._MANY_LAYERS", 1)
    monkeypatch.setattr("pimviz.design.sweep.running.PROCESSORS", 2)
    monkeypatch.setattr("pimviz.design.sweep.running.DesignSearch", None)
    with ThreadPoolExecutor(1) as pool:
        assert sweep(start, axes, OPTIONS, executor=pool, so_far=early.append) == here
    assert [(each.points, each.stopped) for each in early] == [(here.points[1:], True)]


def test_a_process_that_fails_names_the_cause_and_one_that_is_cancelled_ends():
    with pytest.raises(SearchError, match="invalid literal"):
        in_own_process(partial(int, "x"), Event())
    Timer(0.1, (cancelled := Event()).set).start()
    with pytest.raises(CancelledError):
        in_own_process(partial(time.sleep, 3_600), cancelled)


def test_a_front_runs_from_the_least_period_to_the_least_latency():
    target = mesh_target(4, energy_pj={"memory_read": 900, "flit": 40}, static_mw={"control": 1})
    result = pimviz.front(chain([1_000] * 8, 1_000), target, caps=2, budget=200)
    quick, prompt, frugal, *capped = result.points
    assert result.merits == ("period", "latency", "energy") and len(capped) == 2
    for point in result.points:
        assert quick.period.ns <= point.period.ns and prompt.latency_ns <= point.latency_ns
        assert frugal.energy_pj <= point.energy_pj
    assert all(point.latency_ns <= point.values["max_latency_ns"] for point in capped)
    assert len({result.points[position].latency_ns for position in result.front}) >= 3


def test_the_front_drops_only_what_is_beaten():
    scores = [(10, 50, 4), (20, 30, 4), (20, 50, 4), (30, 90, 1), (10, 50, 4), (5, None, 9), (10, None, 4)]
    points = [
        SweepPoint({}, TARGET, None, SimpleNamespace(ns=ns), latency, cores) for ns, latency, cores in scores
    ]
    assert pareto_front([*points, SweepPoint({}, TARGET, misfit="no")], ("period", "latency", "cores")) == (
        5,
        0,
        4,
        1,
        3,
    )


@pytest.mark.parametrize(
    ("mesh", "cores", "reshaped"),
    [
        ((2, 2), 12, (3, 4)),
        ((4, 2), 12, (4, 3)),
        ((1, 5), 8, (1, 8)),
        ((2, 3), 7, (1, 7)),
        ((1, 2), 9, (3, 3)),
    ],
)
def test_a_mesh_keeps_its_kind_of_shape(mesh, cores, reshaped):
    target = mesh_target(mesh[0] * mesh[1], link_ns={"mesh": mesh, "hop_ns": 2})
    assert varied(target, OPTIONS, {"cores": cores})[0].link_ns.mesh == reshaped


def test_a_matrix_is_cut_short_but_never_made_up():
    target = mesh_target(3, link_ns=[[0, 1, 2], [3, 0, 4], [5, 6, 0]], name="mine")
    smaller = varied(target, OPTIONS, {"cores": 2})[0]
    assert (smaller.link_ns, smaller.name) == (((0, 1), (3, 0)), "mine (cores 2)")
    with pytest.raises(InputError, match="Use up to 3 cores"):
        varied(target, OPTIONS, {"cores": 4})


def test_every_listed_axis_changes_something():
    target = mesh_target(4, local={"word_bytes": 8, "read_ns": 1, "write_ns": 1})
    names = axis_names(Design(GRAPH, target))
    assert {"link_ns.hop_ns", "local.read_ns", "issue_ns"} < set(names)
    assert all(varied(target, OPTIONS, {name: 7}) != (target, OPTIONS) for name in names)


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({}, "something to vary"),
        ({"cores": []}, "no values for cores"),
        ({"memory.read": [1]}, "Did you mean 'memory.read_ns'"),
        ({"crossbar.rows": [1]}, "Sweep the model itself"),
        ({"cores": [0]}, "cores is 0"),
        ({"cores": ["many"]}, "cores is 'many'"),
        ({"buffers": [-1]}, "buffers is -1"),
        ({"signal_ns": range(10**9), "buffers": [1, 2]}, "limit of 1,000"),
    ],
)
def test_bad_axes_are_refused_before_any_work(axes, message):
    with pytest.raises(InputError, match=message):
        sweep(DESIGN, axes)


def test_pinned_tasks_keep_their_cores_at_every_point_that_has_them():
    start = Search(GRAPH, TARGET, OPTIONS.replace(stages=2)).run().evaluation.schedule
    task = max(start.core_of, key=start.core_of.get)
    core, axes = start.core_of[task], {"cores": [3, 4, 6], "stages": [1, 2, 3], "buffers": [2]}
    assert core == 3
    for point in sweep(DESIGN.with_schedule(start.replace(pinned=[task])), axes, OPTIONS).points:
        if point.values["cores"] == 3:
            assert f"{task!r} is pinned to core 3" in point.misfit
        else:
            found = point.schedule
            assert (found.pinned, found.core_of[task]) == ((task,), core)
            assert (found.stages, found.buffers) == (point.values["stages"], 2)
