import base64
import json
import random
import zlib

import pytest

from pimviz.app.state import kernel
from pimviz.app.state.commands import Given
from pimviz.app.state.desk import MOST_OPEN, Desk, desk_of
from pimviz.app.state.document import remember, undo
from pimviz.app.state.launch import Launch
from pimviz.app.state.opening import open_sample
from pimviz.app.state.pipeline import edits
from pimviz.app.state.pipeline.mapping import set_copies
from pimviz.app.state.pipeline.shipped import shipped_project
from pimviz.app.state.program import ProgramDocument, set_program_target
from pimviz.app.state.session import Session, delete_documents, follow_link
from pimviz.app.state.store import About, Store
from pimviz.app.state.studies import PeriodicDocument
from pimviz.formats.samples import DEFAULT_SAMPLE, sample_bytes
from pimviz.hardware.presets import PRESETS
from pimviz.model.errors import InputError
from pimviz.timing.period.deadlock import Deadlock
from tests.support import ROOT, SAMPLES, chain, mesh_target


def settled(session):
    while jobs := list(session.jobs.values()):
        assert jobs[0].committed(100)
    return session


def arrive(desk=None, launch=None, **query):
    query = {name: value for name, value in query.items() if value}
    return settled(Session(desk or Desk(), launch or Launch(), query))


def upload(session, **files):
    session.upload([(f"{name}.json", json.dumps(value).encode()) for name, value in files.items()])
    return settled(session).document


def picture(session):
    entry = session.document.now.entry
    return entry.design, entry.period_ns


def packed(state):
    return base64.urlsafe_b64encode(zlib.compress(json.dumps(state).encode())).decode()


def fewer_copies(document):
    layer, copies = max(document.now.entry.design.copies.items(), key=lambda item: item[1])
    set_copies(document, layer, copies - 1)


def one_cost(document):
    edits.set_cost(document, document.now.entry.graph.tasks[7].id, 12_345)


@pytest.mark.parametrize(
    ("sample", "edit"),
    [
        ("diamond", lambda document: edits.set_stages(document, 1 + document.now.entry.schedule.stages % 2)),
        ("diamond", lambda document: edits.set_pinned(document, "t1", True)),
        ("diamond", lambda document: edits.set_cost(document, "t1", 12_345)),
        ("diamond", lambda document: edits.set_target(document, PRESETS["mini8"])),
        ("diamond", lambda document: edits.set_target(document, mesh_target(6))),
        ("resnet18", lambda document: edits.set_buffers(document, 3)),
        ("resnet18", fewer_copies),
        ("mobilenet", one_cost),
        ("diamond", lambda document: edits.remove_task(document, "t1")),
        ("diamond", lambda document: edits.add_task(document, "new", 5)),
    ],
)
def test_a_link_opens_to_the_same_picture_in_another_browser(sample, edit):
    teacher = arrive(sample=sample)
    assert not teacher.query()["state"]
    edit(teacher.document)
    link = teacher.query()
    student = arrive(**link)
    assert 0 < len(link["state"]) < 2_000
    assert student.document.notice is None
    assert picture(student) == picture(teacher)
    assert student.document is not teacher.document


@pytest.mark.parametrize(
    "link", json.loads((ROOT / "tests/data/v1/links.json").read_text()), ids=lambda link: link["about"]
)
def test_a_link_of_version_1_opens_with_its_period_and_can_be_passed_on(link):
    session = arrive(sample=link["sample"], state=link["state"])
    assert (session.document.now.entry.period_ns, session.document.notice) == (link["period_ns"], None)
    assert picture(arrive(**session.query())) == picture(session)


def test_a_reload_during_an_edit_finds_the_work_and_an_older_link_finds_its_own_state():
    desk = Desk()
    first = arrive(desk, sample="lesson-balance")
    edits.move_cut(first.document, 0, "pool")
    older, shown = first.query(), picture(first)
    edits.move_cut(first.document, 0, "conv2")
    assert arrive(desk, **older).document is first.document
    follow_link(first.document, older)
    assert picture(first) == shown and len(first.document.history.entries) == 3


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ("not base 64 €", "damaged"),
        (packed({"cores": [0] * 5, "schedule": {}})[:-8], "damaged"),
        (packed(" " * 3_000_000), "damaged"),
        (packed({"cores": [0], "schedule": {}}), "another version"),
        (
            packed({"cores": [0] * 5, "schedule": {}, "target": str(SAMPLES / "far.target.json")}),
            "JSON object",
        ),
        (packed({"cores": [0] * 5, "schedule": {}, "graph": str(SAMPLES / "diamond.json")}), "JSON object"),
    ],
    ids=["text", "cut short", "huge", "other graph", "target as a path", "graph as a path"],
)
def test_a_bad_link_opens_the_plain_sample_with_the_cause(state, cause):
    session = arrive(sample="diamond", state=state)
    assert picture(session) == picture(arrive(sample="diamond"))
    assert cause in session.document.notice.text


def test_a_path_is_no_sample():
    opened = arrive(sample=str(SAMPLES / "diamond.json")).document
    assert opened.sample == DEFAULT_SAMPLE
    assert "no sample" in opened.notice.text


def test_an_uploaded_target_serves_the_next_graph_unless_it_was_refused():
    session = arrive()
    upload(session, project=shipped_project("lesson-weights").to_json())
    assert "table1" in upload(session, small=mesh_target(3, weight_capacity=1).to_json()).notice.text
    assert upload(session, chain=chain([5, 6, 7]).to_json()).now.entry.target.cores != 3
    upload(session, three=mesh_target(3).to_json())
    document = upload(session, chain=chain([5, 6]).to_json())
    assert (
        document.now.entry.target.cores == 3 and "the target that you opened before" in document.notice.text
    )


def test_one_click_opens_what_does_not_fit_on_a_chip_that_holds_it():
    def accept(session):
        offer = session.document.notice.offer
        arguments = json.loads(json.dumps(offer.sends["fixed"]))
        click = Given(
            id=offer.label, name=offer.sends["name"], arguments=arguments, document=session.document.id
        )
        session.receive(click)
        return offer.label, settled(session).document.now.entry.target.cores

    graph = chain([5] * 9).to_json()
    graph["nodes"] = [node | {"weights": {node["id"]: 2}} for node in graph["nodes"]]
    session = arrive(sample="diamond")
    upload(session, graph=graph, small=mesh_target(4, weight_capacity=2).to_json())
    assert accept(session) == ("Open it on 12 cores", 12)
    upload(session, smaller=mesh_target(4, weight_capacity=4).to_json())
    assert accept(session) == ("Use 6 cores", 6)


def test_a_target_and_a_schedule_opened_together_on_a_network_price_its_tasks_for_that_target():
    session, other = arrive(sample="encoder"), arrive(sample="encoder")
    start = session.document.now.entry
    edits.set_target(
        other.document, start.target.replace(crossbar=start.target.crossbar.replace(vector_ns=50))
    )
    wanted = other.document.now.entry
    upload(session, target=wanted.target.to_json(), schedule=wanted.schedule.to_json())
    assert session.document.now.entry.graph == wanted.graph != start.graph
    assert session.document.now.entry.period_ns == wanted.period_ns


def test_a_graph_its_target_and_its_schedule_open_together():
    schedule = {"core_of": {"t0": 2, "t1": 0}, "stage_of_core": [1, 1, 0]}
    files = {"s": schedule, "g": chain([5, 6]).to_json(), "t": mesh_target(3).to_json()}
    assert upload(arrive(sample="diamond"), **files).now.entry.schedule.core_of == schedule["core_of"]


def test_two_graphs_at_once_are_refused():
    opened = upload(arrive(sample="diamond"), a=chain([1]).to_json(), b=chain([2]).to_json())
    assert opened.sample == "diamond"
    assert "a.json and b.json" in opened.notice.text


def test_programs_and_periodic_graphs_open_to_be_studied():
    assert isinstance(arrive(sample="deadlock").document.outcome, Deadlock)
    assert isinstance(arrive(sample="credit-loop").document, PeriodicDocument)
    program = json.loads(sample_bytes("producer-consumer.program.json"))
    assert isinstance(upload(arrive(sample="diamond"), program=program), ProgramDocument)


def test_each_browser_gets_its_own_copy_of_the_file_on_the_command_line():
    launch = Launch(SAMPLES / "diamond.json", mesh_target(3))
    one, other = arrive(launch=launch), arrive(launch=launch)
    edits.set_buffers(one.document, 2)
    assert other.document.now.entry.schedule.buffers == 1
    assert (other.document.name, other.document.now.entry.target.cores) == ("diamond.json", 3)


def test_the_command_line_refuses_a_bad_file_and_leaves_a_question_to_the_page(tmp_path):
    with pytest.raises(InputError, match="is a target"):
        Launch(SAMPLES / "near.target.json")
    table = tmp_path / "times.csv"
    table.write_text("task,fast,slow,predecessors\na,1,2,\nb,3,4,a\n")
    assert arrive(launch=Launch(table)).question.error.candidates == ("fast", "slow")


def test_a_target_given_with_a_project_is_used():
    project = arrive(sample="lesson-balance").document.project.to_json()
    opened = upload(arrive(sample="diamond"), project=project, target=mesh_target(3).to_json())
    assert (opened.before.target.cores, opened.now.entry.target.cores) == (2, 3)


def test_a_link_to_an_upload_says_why_it_shows_something_else():
    owner = arrive(sample="diamond")
    upload(owner, chain=chain([5, 6]).to_json())
    opened = arrive(**owner.query()).document
    assert opened.sample == DEFAULT_SAMPLE
    assert "uploaded file" in opened.notice.text


def test_a_fault_of_our_own_keeps_the_work_and_shows_no_details(caplog):
    session = arrive(sample="diamond")
    before = session.document
    session.open("Opening", lambda _: {}["secret"])
    assert settled(session).document is before
    assert "secret" not in before.notice.text
    assert "secret" in caplog.text


def restarted(session, browser):
    """The same tab, once another server has read the browser's folder."""
    session.desk.save()
    return arrive(Desk(Store(browser)), **session.query())


def test_every_kind_of_document_outlives_the_server_in_a_private_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PIMVIZ_DATA_DIR", str(tmp_path))
    session = arrive(Desk(Store("me")), sample="diamond")
    document = upload(session, chain=chain([5, 6, 7]).to_json())
    for depth in (2, 3):
        edits.set_buffers(document, depth)
    undo(document)
    remember(document, "search seed", 4)
    again = restarted(session, "me").document
    assert (again.project, again.choices) == (document.project, {"search seed": 4})
    assert restarted(session, "other").document.sample == DEFAULT_SAMPLE

    program = upload(session, program=json.loads(sample_bytes("producer-consumer.program.json")))
    set_program_target(program, "far")
    assert restarted(session, "me").document.outcome.period == program.outcome.period

    typed = upload(session, add=json.loads(sample_bytes("kernels/vector-add.json")))
    kernel.set_switch(typed, "slots", 2)
    kernel.build_text(typed, sample_bytes("kernels/vector-add.json").decode().replace("8192", "9216"))
    remember(typed, kernel.UNBUILT, "half a thought")
    again = restarted(session, "me").document
    assert (again.now.entry.options.slots, again.choices) == (2, {kernel.UNBUILT: "half a thought"})
    assert again.now.build.figures == typed.now.build.figures and len(again.history.entries) == 3

    assert len(list(tmp_path.rglob("*.zip"))) == 3
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}
    delete_documents(session, tuple(session.desk.precious()))
    assert not list(tmp_path.rglob("*.zip")) and not settled(session).desk.precious()


def test_a_full_folder_loses_the_oldest_of_whoever_keeps_the_most(tmp_path, monkeypatch):
    monkeypatch.setenv("PIMVIZ_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("PIMVIZ_KEEP_MB", "1")
    about = About(kind="", name="", sample=None, opened_at=0, choices={}, obeyed=())
    for browser, id in (("modest", "a"), ("greedy", "b"), ("greedy", "c"), ("greedy", "d")):
        Store(browser).save(id, about, [("noise", random.Random(0).randbytes(300_000))])
    assert sorted(path.stem for path in tmp_path.rglob("*.zip")) == ["a", "c", "d"]


def test_a_folder_that_cannot_be_written_or_a_damaged_file_is_told_and_costs_no_other_work(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("PIMVIZ_DATA_DIR", str(tmp_path))
    session = arrive(Desk(Store("me")), sample="diamond")
    edits.set_buffers(session.document, 2)
    session.desk.save()
    next(tmp_path.rglob("*.zip")).write_bytes(b"PK")
    assert restarted(session, "me").document.now.entry.schedule.buffers == 2

    (tmp_path / "file").touch()
    monkeypatch.setenv("PIMVIZ_DATA_DIR", str(tmp_path / "file"))
    session = arrive(Desk(Store("me")), sample="diamond")
    edits.set_buffers(session.document, 3)
    session.desk.save()
    assert "could not be kept on disk" in session.document.notice.text


def test_two_servers_that_edit_one_document_both_keep_their_edits():
    one = arrive(Desk(Store("twice")), sample="diamond")
    edits.set_buffers(one.document, 2)
    other = restarted(one, "twice")
    for session, depth in ((one, 3), (other, 4)):
        edits.set_buffers(session.document, depth)
        session.desk.save()
    desk = Desk(Store("twice"))
    assert sorted(desk.get(id).now.entry.schedule.buffers for id in desk.precious()) == [3, 4]


def test_a_full_desk_drops_untouched_samples_before_edited_ones():
    desk, edited = Desk(), open_sample("diamond")
    edits.set_buffers(edited, 2)
    desk.put(edited)
    kept, edited = edited.id, None
    for _ in range(MOST_OPEN + 1):
        desk.put(open_sample("diamond"))
    assert list(desk.precious()) == [kept]


def test_each_cookie_has_its_own_desk():
    assert desk_of("one") is desk_of("one")
    assert desk_of("one") is not desk_of("other")
    assert desk_of(None) is not desk_of(None)


def test_a_kernel_from_the_command_line_keeps_its_switches_over_a_reload():
    desk, launch = Desk(), Launch(SAMPLES / "kernels" / "matmul.json")
    session = arrive(desk, launch)
    kernel.set_switch(session.document, "hoist", False)
    assert arrive(desk, launch, **session.query()).document.now.entry.options.hoist is False
