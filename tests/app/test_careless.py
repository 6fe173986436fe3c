"""A user who does not wait for the page, and a server that stops under them."""

import os
import random
import signal

import pytest
from playwright.sync_api import expect

from pimviz.app.state.document import redo, undo
from pimviz.app.state.opening import open_sample
from pimviz.app.state.pipeline import edits
from pimviz.design.project import Project
from pimviz.pipeline.editing.edits import cut_range
from tests.app.browser import free_port, pimviz_command, serving
from tests.app.explorer import Explorer
from tests.support import chain

SAMPLE = "keyword-spotter"
SEEDS = [int(seed) for seed in os.environ.get("CARELESS_SEEDS", "1").split()]


class CarelessUser:
    """Does each thing in the browser, without waiting, and to a twin of the document."""

    def __init__(self, app, seed):
        self.app, self.page, self.twin = app, app.page, open_sample(SAMPLE)
        self.random = random.Random(seed)
        self.never_pinned = list(self.twin.now.entry.graph.tasks)

    def click_budget(self):
        for _ in range(3):
            count = -1 if self.twin.now.entry.schedule.budgets[0] > 1 else 1
            self.app.button(f"{'Add a core to' if count > 0 else 'Take a core from'} stage 0").first.click()
            self.twin.do(edits.add_cores, 0, count)

    def type_in_the_sidebar(self):
        label, command = self.random.choice([("Buffers", edits.set_buffers), ("Stages", edits.set_stages)])
        value = self.random.randint(2, 4)
        self.app.field(label).fill(str(value))
        self.page.keyboard.press(self.random.choice(["Enter", "Tab"]))
        self.twin.do(command, value)

    def click_rules(self):
        for text, command, value in self.random.sample(RULES, 2):
            self.app.sidebar.get_by_role("button", name=text, exact=True).click()
            self.twin.do(command, value)

    def type_a_cost_and_click_another_task(self):
        task, other = self.random.sample(self.twin.now.entry.graph.tasks, 2)
        cost = self.random.randint(1, 90)
        self.app.node(task.name).click()
        self.app.field("Cost, ns").fill(f"{cost}e2")
        self.app.node(other.name).click()
        self.twin.do(edits.set_cost, task.id, 100 * cost)

    def type_a_core_and_pin(self):
        task = self.never_pinned.pop(self.random.randrange(len(self.never_pinned)))
        core = self.random.randrange(self.twin.now.entry.target.cores)
        self.app.node(task.name).click()
        self.app.field("Core").fill(str(core))
        self.app.button("Pin").click()
        self.twin.do(edits.move_task, task.id, core=core)
        self.twin.do(edits.set_pinned, task.id, True)

    def undo_and_redo(self):
        for keys, command in self.random.choices([("Control+z", undo), ("Control+y", redo)], [2, 1], k=3):
            self.app.board.wait_for()
            self.page.keyboard.press(keys)
            self.twin.do(command)

    def look_elsewhere(self):
        self.app.tab(self.random.choice(["Search tree", "History", "Timeline"]))

    def drag_a_cut(self):
        """The one action that needs the picture."""
        entry = self.twin.now.entry
        if entry.schedule.stages > 1:
            self.app.settle()
            position = self.random.choice(cut_range(entry.graph, entry.schedule, 0))
            task = self.twin.now.outcome.picture("task").tasks[position].id
            moves = position != self.app.boundary_of(0)
            self.app.hold(0, position)
            self.page.mouse.up()
            if moves:
                self.twin.do(edits.move_cut, 0, task)

    def reload(self):
        self.page.reload()
        self.app.open_rules()


RULES = [
    ("First only", edits.set_barrier, "first"),
    ("Every stage", edits.set_barrier, "every"),
    ("Memory", edits.set_routing, "memory"),
    ("Plain", edits.set_protocol, "plain"),
    ("Lean", edits.set_protocol, "lean"),
]


def story(history):
    return [(entry.number, entry.parent, entry.label, entry.period_ns) for entry in history]


@pytest.mark.parametrize("seed", SEEDS)
def test_quick_mixed_actions_during_a_search_leave_exactly_those_actions_in_the_history(page, server, seed):
    app = Explorer(page, f"{server}?sample={SAMPLE}")
    user = CarelessUser(app, seed)
    app.open_rules()
    app.tab("Search tree")
    app.field("Simulations").fill("1e6")
    app.button("Optimise").click()
    quick = [user.click_budget, user.type_in_the_sidebar, user.click_rules, user.undo_and_redo]
    quick += [user.type_a_cost_and_click_another_task, user.type_a_core_and_pin, user.look_elsewhere]
    actions = 2 * [*quick, user.drag_a_cut, user.reload]
    for action in user.random.sample(actions, len(actions)):
        action()
    app.button("Stop").click()
    expect(app.button("Optimise")).to_be_enabled()
    app.settle()

    project = Project.from_json(app.download_json("Project"))
    *made, found = project.history
    assert (found.label, found.parent) == ("Optimise", 0)
    assert story(made) == story(user.twin.history.entries) and len(made) > 8
    assert (project.current, app.period_ns()) == (user.twin.now.entry.number, user.twin.now.entry.period_ns)


def test_a_held_cut_and_a_half_typed_cost_outlast_a_change_from_elsewhere(page, server):
    app = Explorer(page, f"{server}?sample=uneven-chain")
    other = Explorer(page.context.new_page(), page.url)
    app.node("t1").click()
    app.field("Cost, ns").fill("12")
    with app.changing():
        other.enter(other.field("Stages"), 2)
    page.keyboard.type(".7\n")
    app.field("Cost, ns").press("Backspace")
    app.field("Cost, ns").press("Backspace")
    with app.changing():
        page.keyboard.type("34\n")
    expect(app.node("t1")).to_contain_text("1,234 ns")

    app.hold(0, 1)
    other.enter(other.field("Stages"), 3)
    expect(app.field("Stages")).to_have_value("3")
    app.release()
    expect(app.cut(0)).to_have_attribute("aria-valuenow", "1")
    expect(app.board.get_by_role("note")).to_contain_text("“Use 3 stages” came while you edited")
    app.cut(0).press("ArrowRight")
    app.cut(0).press("Tab")
    expect(app.cut(0)).to_have_attribute("aria-valuenow", "1")
    other.page.close()


def test_a_tab_that_is_left_open_across_a_restart_goes_on_with_its_work(page):
    port = free_port()
    with serving(pimviz_command(), port) as served:
        app = Explorer(page, f"{served.url}?sample=diamond")
        with app.changing():
            app.upload({"mine.json": chain([500, 600, 700]).to_json()})
        app.open_rules()
        app.enter(app.field("Buffers"), 2)
        os.kill(served.pid, signal.SIGTERM)
        expect(page.get_by_text("The server does not answer")).to_be_visible()
        app.field("Buffers").fill("3")
        app.field("Buffers").press("Enter")
        os.waitpid(served.pid, 0)
    with serving(pimviz_command(), port):
        expect(app.button("Undo")).to_have_attribute(
            "title", "Undo: Set buffers to 3 (Ctrl+Z)", timeout=90_000
        )
        app.settle()
        labels = [entry["label"] for entry in app.download_json("Project")["history"]]
        assert labels == ["Open", "Set buffers to 2", "Set buffers to 3"]
        app.upload({"next.json": chain([5, 6]).to_json()})
        expect(app.board.locator(".node")).to_have_count(2)


# Streamlit takes a view off the page some frames before it says so.
TAKE_VIEWS_AWAY = """async (views) => {
  for (const view of views) if (view.offsetWidth) view.getRootNode().host.remove();
  dispatchEvent(new Event("resize"));
  for (let frame = 0; frame < 8; frame++) await new Promise(requestAnimationFrame);
}"""


def test_no_script_throws_when_its_view_leaves_the_page_in_the_middle_of_a_gesture(page, server):
    app = Explorer(page, f"{server}?sample=lesson-balance")
    app.hold(0, app.boundary_of(0) + 1)
    expect(app.board.locator(".landscape:popover-open")).to_be_visible()
    page.locator("[data-view]").evaluate_all(TAKE_VIEWS_AWAY)
    page.mouse.up()
    expect(app.board).to_have_count(0)
