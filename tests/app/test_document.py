"""Commands, the history and background jobs, without a browser."""

import gc
import threading
import weakref
from dataclasses import replace

import networkx as nx
import pytest

from pimviz.app.state import kernel
from pimviz.app.state.commands import Given
from pimviz.app.state.document import redo, remember, undo
from pimviz.app.state.opening import open_sample
from pimviz.app.state.pipeline import edits, sweeping
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.pipeline.mapping import MappingHold, map_blocks_alike, set_copies, set_mapping
from pimviz.app.state.pipeline.previews import CutHold, PreviewQuestion
from pimviz.app.state.pipeline.searching import BackgroundSearch, optimise, resume_search
from pimviz.app.state.pipeline.shipped import shipped_project
from pimviz.app.state.pipeline.suggesting import apply_suggestion
from pimviz.app.state.pipeline.sweeping import FinishedFront, FinishedSweep, find_front, open_point, run_sweep
from pimviz.design import changes
from pimviz.design.project import MAX_HISTORY
from pimviz.hardware.presets import PRESETS
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.views.pipeline.stages import stage_picture

BALANCE = "lesson-balance"


def unlocked(lesson):
    return PipelineDocument(shipped_project(lesson), lesson)


def labels(document):
    return [entry.label for entry in document.history.entries]


def finish(document):
    """Watch the document's jobs to their ends."""
    for job in document.jobs.values():
        job.watched_at = float("inf")
        assert job.committed(100)


def given(id, name, seen=None, **arguments):
    return Given(id=id, name=name, arguments=arguments, seen=seen)


def test_a_new_edit_keeps_the_old_branch_and_redo_goes_to_what_undo_left():
    document = unlocked(BALANCE)
    edits.move_cut(document, 0, "pool")
    first = document.now.entry
    undo(document)
    edits.move_cut(document, 0, "conv3")
    assert labels(document) == ["Open", "Move cut 0 to before pool", "Move cut 0 to before conv3"]
    document.go(first)
    undo(document)
    redo(document)
    assert document.now.entry == first


def test_setting_a_mapping_back_restores_its_schedule_and_a_preview_states_no_other_gap():
    document = open_sample("resnet18")
    start = document.now.entry
    layer = "layer1.0.conv2"
    copies = start.design.mappings[layer].copies
    held = {"layer": layer, "field": "copies"}
    hold = MappingHold(
        document,
        PreviewQuestion(number=1, hold=1, kind="mapping", revision=0, held=held, positions=(), position=None),
    )
    assert hold.period(0, hold.bound(hold.present + 1)[1])["figures"]["gap"] == "–"
    for count in (2 * copies, copies + 1, copies):
        set_mapping(document, layer, "copies", count)
    assert document.now.design == start.design and len(labels(document)) == 4
    # Typing a number gives what the curve showed for it.
    shown = hold.bound(hold.present + 1)[1].design
    set_copies(document, layer, shown.copies[layer])
    assert document.now.design == shown
    # Another edit in between must not be lost.
    set_mapping(document, layer, "copies", 2 * copies)
    edits.set_buffers(document, 3)
    set_mapping(document, layer, "copies", copies)
    assert document.now.entry.schedule.buffers == 3


def test_a_curve_that_was_seen_is_not_worked_out_again(monkeypatch):
    document, held = open_sample("decoder"), {"layer": "block0.up", "field": "tile"}
    question = PreviewQuestion(
        number=1, hold=1, kind="mapping", revision=0, held=held, positions=(), position=None
    )
    first = list(MappingHold(document, question).landscape())
    monkeypatch.setattr(MappingHold, "bound", None)
    assert first and list(MappingHold(document, question).landscape()) == first


def test_one_blocks_mapping_is_given_to_the_same_layer_of_the_others():
    document = open_sample("decoder")
    start = document.now.design
    first, *twins = [layer.name for layer in start.network.layers if layer.name.endswith(".up")]
    set_mapping(document, first, "tile", (128, 128))
    map_blocks_alike(document, first)
    now = document.now.design.mappings
    assert twins and {name for name in now if now[name] != start.mappings[name]} == {first, *twins}
    assert {now[name].tile for name in twins} == {(128, 128)}
    set_mapping(document, first, "tile", start.mappings[first].tile)
    map_blocks_alike(document, first)
    assert document.now.design == start


def test_a_refused_edit_and_an_empty_one_change_nothing():
    document = unlocked("lesson-weights")
    before = document.now
    with pytest.raises(DoesNotFit):
        edits.move_cut(document, 0, before.entry.graph.tasks[2].id)
    edits.set_buffers(document, 1)
    assert document.now is before
    assert labels(document) == ["Open"]


def test_quick_commands_all_count_and_one_that_is_sent_again_counts_once():
    document = unlocked("lesson-memory")
    edits.set_stages(document, 1)
    cores = document.now.entry.schedule.budgets[0]
    for id in "abab":
        document.obey(given(id, "add_cores", stage=0, count=-1))
    assert document.now.entry.schedule.budgets[0] == cores - 2


@pytest.mark.parametrize(("cost", "kept"), [(2e6, 2_000_000), (12.7, None), (-1, None), ("x", None)])
def test_a_cost_is_taken_whole_or_refused(cost, kept):
    document = open_sample("diamond")
    before = document.now.entry.graph.tasks[0]
    document.obey(given("a", "set_cost", task=before.id, cost=cost))
    assert document.now.entry.graph.tasks[0].cost_ns == (kept or before.cost_ns)
    assert kept or "cost" in document.notice.text.lower()


def test_a_locked_kind_is_refused_however_it_comes():
    document = unlocked(BALANCE)
    document.locked = frozenset({"buffers", "search"})
    document.obey(given("a", "set_buffers", depth=2))
    assert "locked" in document.notice.text
    document.do(optimise)
    edits.set_routing(document, "memory")
    assert (labels(document), document.jobs) == (["Open", "Set routing to memory"], {})


def test_an_edit_made_while_the_target_changes_follows_it_and_cancel_is_at_once(monkeypatch):
    document, began, go_on = unlocked(BALANCE), threading.Semaphore(0), threading.Semaphore(0)
    with_target = changes.with_target

    def slowly(*arguments):
        began.release()
        go_on.acquire()
        return with_target(*arguments)

    def moving_to(name):
        thread = threading.Thread(target=document.do, args=(edits.set_target, name))
        thread.start()
        began.acquire()
        return thread

    monkeypatch.setattr(changes, "with_target", slowly)
    moving = moving_to("far")
    threading.Timer(0.05, go_on.release).start()
    edits.set_buffers(document, 2)
    assert labels(document) == ["Open", "Use target far", "Set buffers to 2"]
    moving = moving_to("near")
    document.jobs["command"].cancel()
    moving.join()
    go_on.release()
    assert document.now.entry.target.name == "far" and "cancelled" in document.notice.text


def test_a_long_history_keeps_its_start_and_frees_the_rest():
    document = unlocked(BALANCE)
    edits.move_cut(document, 0, "pool")
    early = weakref.ref(document.now.entry), weakref.ref(document.now.evaluation)
    for step in range(MAX_HISTORY + 5):
        edits.set_buffers(document, 2 + step % 2)
    gc.collect()
    assert [reference() for reference in early] == [None, None]
    assert len(document.history.entries) == MAX_HISTORY
    for _ in range(MAX_HISTORY - 1):
        undo(document)
    assert document.now.entry.label == "Open"


def test_a_search_shows_its_best_and_shows_it_again_when_resumed_after_an_undo():
    document = unlocked(BALANCE)
    optimise(document)
    finish(document)
    best = document.now.entry
    assert best.period_ns < document.before.period_ns
    undo(document)
    resume_search(document)
    finish(document)
    assert (document.now.entry, document.notice, labels(document)) == (best, None, ["Open", "Optimise"])


def test_a_search_never_overwrites_an_edit_made_meanwhile():
    document = unlocked(BALANCE)
    with document.changing():
        optimise(document)
        edits.set_cost(document, "pool", 5_000)
        edited = document.now.entry
    finish(document)
    assert document.now.entry == edited
    found, best = document.history.entries[-1], document.attached(BackgroundSearch).result().evaluation
    assert (found.label, found.graph, found.schedule) == ("Optimise", best.graph, best.schedule)


def test_a_cut_that_was_held_while_a_search_ended_lands_on_the_picture_that_was_seen():
    document = unlocked(BALANCE)
    optimise(document)
    finish(document)
    document.obey(given("a", "remove_cut", seen=0, cut=9))
    assert document.now.entry.label == "Optimise"
    document.obey(given("b", "move_cut", seen=0, cut=0, before="conv2"))
    assert (document.now.entry.parent, len(labels(document))) == (0, 3)
    assert "waits under History" in document.notice.text


def test_optimise_follows_the_objective_on_screen_and_a_fronts_point_opens():
    document = open_sample("uneven-chain")
    start = document.now.evaluation
    remember(document, "objective", "latency")
    optimise(document)
    finish(document)
    assert labels(document)[-1] == "Optimise the latency"
    assert document.now.evaluation.latency_ns < start.latency_ns < 3 * document.now.entry.period_ns
    find_front(document)
    finish(document)
    open_point(document, 0, len(document.attached(FinishedFront).result.points), of_front=True)
    assert labels(document)[-1] == "Open the front at least period"
    assert document.now.entry.period_ns <= start.timing.period.ns


def test_optimise_uses_the_options_on_screen_and_resumes_with_more_simulations():
    document = open_sample("encoder")
    remember(document, "search budget", 10)
    remember(document, "search keeps stages", True)
    optimise(document)
    finish(document)
    search = document.attached(BackgroundSearch)
    assert search.result().evaluations <= 10
    assert search.result().evaluation.schedule.stages == search.start.schedule.stages
    resume_search(document)
    finish(document)
    assert search.result().evaluations > 10


def test_a_suggestion_that_is_chosen_twice_is_applied_once():
    document = unlocked(BALANCE)
    for _ in range(2):
        apply_suggestion(document, 0, 0)
    assert (len(labels(document)), document.notice) == (2, None)


def test_a_changed_figure_keeps_the_users_choices_and_edits():
    document = open_sample("encoder")
    edits.set_stages(document, 3)
    edits.set_protocol(document, "plain")
    edits.set_cost(document, document.now.entry.graph.tasks[-1].id, 99_999)
    before = document.now.design
    edits.set_target(document, before.target.replace(signal_ns=5_000))
    after = document.now.design
    assert (after.schedule, after.copies) == (before.schedule, before.copies)
    assert after.graph.tasks[-1].cost_ns == 99_999
    assert document.now.entry.period_ns > document.before.period_ns


def test_a_cut_lands_between_layers_even_if_the_schedule_interleaves_them():
    document = open_sample("resnet18")
    entry = document.now.entry
    graph, layer = entry.graph, {task.id: task.layer for task in entry.graph.tasks}
    deepest_first = nx.lexicographical_topological_sort(nx.DiGraph(graph.links), key=lambda at: -at)
    document.edit("Interleave", entry.schedule.replace(order=[graph.tasks[at].id for at in deepest_first]))
    picture = stage_picture(document.now.evaluation, document.now.summary, "layer")
    first_stage = [node for node in picture.nodes if node.stage == 0]
    assert len(first_stage) == len({layer[task] for task in document.now.summary.stages[0].tasks})

    position = first_stage[-2].first
    for edit in (edits.move_cut.given(cut=0), edits.add_cut):
        edit(document, before=picture.tasks[position].id)
        assert set(document.now.summary.stages[0].tasks) == {task.id for task in picture.tasks[:position]}
        undo(document)


def test_a_whole_layer_moves_to_another_stage_unless_its_readers_come_earlier():
    document = open_sample("encoder")
    edits.set_stages(document, 2)
    picture = document.now.outcome.picture("layer")
    first, *_, last = (node for node in picture.nodes if node.stage == 0)
    early, late = ([task.id for task in picture.tasks[node.first :][: node.count]] for node in (first, last))
    with pytest.raises(DoesNotFit, match="is needed by"):
        edits.move_tasks(document, first.name, early, 1)
    edits.move_tasks(document, last.name, late, 1)
    assert len(late) > 1 and set(late) <= set(document.now.summary.stages[1].tasks)


def test_a_sweep_takes_the_cores_of_a_mesh_as_its_form_gives_them():
    document = unlocked(BALANCE)
    document.edit("A mesh", changes.with_target(document.now.design, PRESETS["mini8"]))
    run_sweep(document, {"cores": [4.0, 8.0]})
    finish(document)
    assert len(document.attached(FinishedSweep).result.points) == 2


def test_a_sweep_keeps_pins_outlasts_a_refused_one_and_says_when_a_point_takes_back_an_edit():
    document = unlocked(BALANCE)
    task = document.now.entry.graph.tasks[0].id
    edits.set_pinned(document, task, True)
    for axes in ({"buffers": [1, 2], "signal_ns": [9]}, {"buffers": []}):
        run_sweep(document, axes)
        finish(document)
    assert document.notice.refusal
    sweep = document.attached(FinishedSweep)
    with pytest.raises(InputError, match="another point came"):
        open_point(document, 0, among=1)
    for _ in range(2):
        open_point(document, 1, among=2)
    assert (document.now.entry.schedule.pinned, len(labels(document))) == ((task,), 3)
    assert not sweep.is_outdated(document) and document.notice is None
    edits.set_cost(document, task, 50_000)
    assert sweep.is_outdated(document)
    open_point(document, 0, among=2)
    assert "Undo brings them back" in document.notice.text
    assert document.before.graph.tasks[0].cost_ns == 50_000


def test_a_stopped_sweep_keeps_its_points_and_the_chart_before_it(monkeypatch):
    document = open_sample("diamond")
    run_sweep(document, {"buffers": [1, 2]})
    finish(document)
    whole = document.attached(FinishedSweep)
    first_point = replace(whole.result, points=whole.result.points[:1])
    monkeypatch.setattr(sweeping, "sweep", lambda *_, stop, **__: stop.wait() and first_point)
    run_sweep(document, {"buffers": [1, 3]})
    with document.changing():
        job = document.jobs[sweeping.SWEEP]
        job.cancel()
    assert job.committed(100) and document.attached(FinishedSweep).result is first_point
    sweeping.show_earlier_sweep(document)
    assert document.attached(FinishedSweep) is whole


def test_a_release_uses_its_own_preview_and_no_other():
    document = unlocked(BALANCE)
    asked = {"number": 0, "hold": 0, "kind": "cut", "held": {"cut": 0, "follow": True}, "positions": ()}

    def preview(position):
        question = PreviewQuestion(**asked, revision=document.now.entry.number, position=position)
        document.previewed = CutHold(document, question).bound(position)[1]
        return document.previewed

    previewed = preview(3)
    edits.move_cut(document, 0, "pool")
    assert document.now.outcome is previewed
    other = preview(5)
    edits.move_cut(document, 0, "conv2")
    assert document.now.outcome is not other and len(document.now.summary.stages[0].tasks) == 2


def test_each_dot_of_a_kernels_comparison_opens_the_build_that_it_shows():
    from pimviz.views.kernel.ids import pool_sweep_chart

    document = open_sample("id-pressure")
    dots = [
        mark
        for mark in pool_sweep_chart(document.now.comparison[1][1:3], None).marks
        if hasattr(mark, "pick")
    ]
    dots = [dot for dot in dots if dot.pick]
    assert len({dot.y for dot in dots}) > 2
    for dot in dots:
        kernel.try_pool(document, dot.pick.item)
        assert document.now.entry.makespan == dot.y
