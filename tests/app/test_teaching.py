import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

import pimviz
from pimviz.app.state.desk import Desk
from pimviz.app.state.launch import Launch
from pimviz.app.state.opening import open_sample, reopened
from pimviz.app.state.pipeline import edits
from pimviz.app.state.pipeline.searching import SEARCH, optimise
from pimviz.app.state.session import OPENING, Session
from pimviz.app.state.teaching import catalogue
from pimviz.app.state.teaching.grades import GradesDocument
from pimviz.app.state.teaching.lesson import LessonDocument, make_guess
from pimviz.app.teaching.card import card_of
from pimviz.model.errors import InputError
from pimviz.teaching.submission import Submission
from pimviz.views.timeline.staircase import staircase
from tests.app.browser import fresh_page
from tests.app.explorer import Explorer
from tests.support import SAMPLES

PROCESSOR = """task,time_ns,predecessors
fetch,250,
decode,350,fetch
execute,150,decode
memory,300,execute
write back,200,memory"""
# The edits that each lesson's hints lead to.
INTENDED = {
    "lesson-balance": [(edits.move_cut, 0, "pool")],
    "lesson-processor": [(edits.remove_cut, 3), (edits.remove_cut, 1)],
    "lesson-skip": [(edits.set_buffers, 2), (edits.set_buffers, 3)],
    "lesson-memory": [(edits.remove_cut, 0), (edits.remove_cut, 1)],
    "lesson-contention": [(edits.set_routing, "direct")],
    "lesson-weights": [(edits.move_task, "table1", 0), (edits.move_task, "conv2", 1)],
    "lesson-barrier": [(edits.set_barrier, "first")],
    "lesson-loop": [(edits.remove_cut, 1), (edits.remove_cut, 1)],
}


@pytest.mark.parametrize("name", catalogue.own_lessons())
def test_a_lesson_is_solved_by_its_intended_edits_and_not_before(name):
    document = open_sample(name)
    for edit, *arguments in INTENDED[name]:
        assert not card_of(document).solved and not card_of(document).explanation
        edit(document, *arguments)
    assert card_of(document).solved and card_of(document).explanation


def test_what_a_lesson_locks_stays_locked_after_a_restart():
    document = open_sample("lesson-skip")
    edits.set_buffers(document, 2)
    again = reopened("LessonDocument", document.name, document.sample, document.files())
    assert again.now.entry.schedule.buffers == 2
    for locked, *arguments in [(optimise,), (edits.set_protocol, "lean"), (edits.set_cost, "x", 1)]:
        with pytest.raises(InputError, match="locked"):
            locked(again, *arguments)


def test_an_allowed_search_keeps_to_the_lessons_rules():
    lesson = catalogue.find_lesson("lesson-balance")
    document = LessonDocument(replace(lesson, terms=lesson.terms.replace(aids=["optimise"])))
    optimise(document)
    if job := document.jobs.get(SEARCH):
        assert job.committed(60)
    assert document.verdict.passed


def test_the_first_guess_stands_and_is_handed_in():
    document = open_sample("lesson-processor")
    with pytest.raises(InputError, match="number"):
        make_guess(document, "fast", "ns")
    for guess in ("1.25 us", "350"):
        make_guess(document, guess, "ns")
    assert document.submission("", "").guess == 1_250
    assert card_of(document).prediction == "You guessed 1,250 ns; the period at the start is 350 ns."


def test_a_folder_is_served_as_a_course(tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "_course", {})
    for number, name in ((2, "3-skip"), (1, "1-balance")):
        (tmp_path / f"{number}-week {number}.json").write_bytes(
            (SAMPLES / f"lessons/{name}.json").read_bytes()
        )
    session = Session(Desk(), Launch(tmp_path), {})
    if job := session.jobs.get(OPENING):
        assert job.committed(60)
    assert (session.document.sample, card_of(session.document).next) == ("course-week 1", "course-week 2")


def test_more_submissions_from_the_sidebar_join_the_grades_that_are_open():
    lesson, session = open_sample("lesson-balance").lesson, Session(Desk(), Launch(), {})
    for job in session.jobs.values():
        assert job.committed(100)
    session.show(grades := GradesDocument(lesson))
    for student in "ABA":
        handed = Submission.of(lesson, lesson.start, student=student)
        session.upload([("work.json", json.dumps(handed.to_json()).encode())])
    assert session.document is grades and [each.student for each in grades.grading.grades] == ["A", "B"]


def test_the_textbooks_staircase():
    now = open_sample("lesson-processor").now
    steps = staircase(now.evaluation, now.outcome.timeline("fill"))
    first = [(stair.row, stair.start, stair.end) for stair in steps.stairs if stair.sample == 0]
    assert sorted(first) == [(0, 0, 250), (1, 250, 600), (2, 600, 750), (3, 750, 1_050), (4, 1_050, 1_250)]
    said = {moment.time: moment.sentence for moment in steps.moments}
    assert said[1_600] == "Sample 1 is done, 350 ns after the one before."


def teach(app, entry):
    app.sidebar.get_by_role("button", name="Teach").click()
    app.page.get_by_role("menuitem", name=entry).click()


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    return Path(download.value.path()).read_bytes()


def test_an_assignment_from_a_typed_graph_to_its_grades(page, server, browser):
    lecturer = Explorer(page, f"{server}?sample=diamond")
    page.get_by_role("button", name="Type a graph").click()
    page.get_by_role("textbox", name="Tasks").fill(PROCESSOR)
    page.get_by_text("On the ideal chip").click()
    page.get_by_role("button", name="Schedule it").click()
    lecturer.button("Open the file").click()
    expect(lecturer.node("decode")).to_be_visible()
    lecturer.settle()
    lecturer.field("Stages").fill("5")
    lecturer.field("Stages").press("Enter")
    expect(lecturer.cut(3)).to_be_visible()
    expect(lecturer.period).to_have_text("350 ns")
    expect(lecturer.figure("latency")).to_have_text("1,250 ns")

    teach(lecturer, "Projector")
    expect(lecturer.sidebar).to_be_hidden()
    expect(lecturer.view("staircase")).to_contain_text("The pipeline is empty")
    page.keyboard.press("ArrowRight")
    expect(lecturer.view("staircase").get_by_role("status")).to_contain_text("fetch has finished sample 0")
    page.keyboard.press("Escape")

    teach(lecturer, "Make this an assignment")
    page.get_by_label("Title", exact=True).fill("Three <b>stages</b>")
    page.get_by_label("Question", exact=True).fill("Which cuts can go?")
    page.get_by_label("Explanation").fill("Quick neighbours join for little.")
    lecturer.choose("Hide until the student has guessed it", "Period")
    page.get_by_label("At most", exact=True).fill("0.5 us")
    lecturer.field("Most stages").fill("3")
    lecturer.field("Most stages").press("Enter")
    expect(page.get_by_text("best known under these rules is 500 ns")).to_be_visible()
    lecturer.settle()
    assignment = downloaded(page, "Save the assignment")
    link = page.locator(".st-key-assignment_link code").inner_text()

    with fresh_page(browser) as other:
        student = Explorer(other, link)
        expect(other.get_by_test_id("stMain").get_by_text("Three <b>stages</b>")).to_be_visible()
        expect(student.board).to_have_count(0)
        other.get_by_label("Your guess at the period").fill("400")
        student.button("Show me").click()
        expect(student.figure("lesson")).to_contain_text("You guessed 400 ns")
        expect(student.figure("lesson")).to_contain_text("does not count. The number of stages is 5")
        expect(student.button("Optimise · locked")).to_be_disabled()
        for cut in (3, 1):
            with student.changing():
                student.cut(cut).press("Delete")
        expect(student.figure("lesson")).to_contain_text("Quick neighbours")
        other.get_by_role("button", name="Hand in").click()
        other.get_by_label("Your name").fill("=Student **1**")
        student.button("Make the file").click()
        handed = downloaded(other, "Save the file")

    lesson = pimviz.load(json.loads(assignment))
    one_stage = pimviz.schedule(
        lesson.start.graph, lesson.start.target, stages=1, budget=1
    ).evaluation.schedule
    faster = json.loads(assignment)
    faster["graph"]["nodes"][1]["cost_ns"] = 1
    cheat = pimviz.load(faster)
    files = {
        "good.json": handed,
        "wrong.json": Submission.of(lesson, lesson.start.with_schedule(one_stage)).to_json(),
        "altered.json": Submission.of(cheat, cheat.start, result=300).to_json(),
        "cut-off.json": handed[:150],
    }
    lecturer.upload({"three.lesson.json": assignment} | files)
    expect(lecturer.view("spread")).to_contain_text("1 of 4 submissions met the goal")
    lecturer.settle()
    rows = list(csv.DictReader(io.StringIO(downloaded(page, "Save as CSV").decode("utf-8-sig"))))
    assert [(row["period_ns"], row["meets_goal"], row["flags"]) for row in rows] == [
        ("500.0", "yes", ""),
        ("1250.0", "no", ""),
        ("350.0", "no", "altered graph; states 300 ns"),
        ("", "no", ""),
    ]
    assert (rows[0]["student"], float(rows[0]["guess_period_ns"])) == ("'=Student **1**", 400)
    assert "cut off" in rows[3]["sentence"]
    lecturer.click_mark("spread", "=Student **1**")
    expect(lecturer.period).to_have_text("500 ns")
    lecturer.button("Back to the class").click()
    expect(lecturer.view("spread")).to_be_visible()
