"""The explorer as a user works it, for the tests, the benchmark and the screenshots."""

import json
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from pimviz.app.state.pipeline.shipped import shipped_project
from tests.app.browser import PATIENCE_S

TABS = {
    "Chip": ("Cores", "Energy", "What matters", "Sweep"),
    "Improve": ("Suggestions", "Search tree", "Trade-offs", "What if"),
    "Compare": ("Side by side", "History"),
}
FIND_MARK = """(canvas, text) => {
  const tip = canvas.getRootNode().querySelector("[role=tooltip]");
  const { left, top, right, bottom } = canvas.getBoundingClientRect();
  for (let clientX = left; clientX < right; clientX += 6) {
    for (let clientY = top; clientY < bottom; clientY += 6) {
      canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY, bubbles: true }));
      if (tip.matches(":popover-open") && tip.textContent.includes(text)) return [clientX, clientY];
    }
  }
  throw new Error(`no mark says ${text}`);
}"""


class Explorer:
    def __init__(self, page, url):
        self.page = page
        self.board = page.locator("[data-view=board]")
        self.period = self.figure("period")
        self.sidebar = page.get_by_test_id("stSidebar")
        self.refusal = self.board.get_by_role("alert")
        page.goto(url)
        self.settle(PATIENCE_S)

    def settle(self, seconds=30):
        """Wait until every command has been answered, and the script has run to its end."""
        idle = "[data-testid=stApp][data-test-script-state=notRunning] [data-view=status]:not([data-behind])"
        self.page.locator(idle).wait_for(state="attached", timeout=seconds * 1000)
        self.page.locator("[data-early]").first.wait_for(state="detached", timeout=seconds * 1000)

    def figure(self, name):
        return self.board.locator(f"[data-figure={name}]")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def cut(self, number):
        return self.board.get_by_role("slider", name=f"Cut {number}", exact=True)

    def node(self, name):
        return self.board.locator(".node").and_(self.page.get_by_label(name, exact=True))

    def field(self, label):
        return self.page.get_by_role("spinbutton", name=label, exact=True)

    def view(self, key):
        return self.page.locator(f"[data-view={key}]")

    def period_ns(self):
        return float(self.period.get_attribute("data-ns"))

    def expect_period(self, period):
        """The page shows exactly this `Period`, and not as a stale figure or a bound."""
        shown = int(period.ns) if period.ns == int(period.ns) else period.ns
        expect(self.period).to_have_attribute("data-ns", str(shown))
        expect(self.period).to_have_attribute("data-status", period.status)
        expect(self.period).to_have_text(str(period))

    @contextmanager
    def changing(self):
        """Wait, after the block, for the board to be drawn again."""
        updates = self.board.get_attribute("data-updates")
        yield
        expect(self.board).not_to_have_attribute("data-updates", updates, timeout=PATIENCE_S * 1000)
        self.settle()

    def grip(self, cut):
        return centre(self.cut(cut).locator(".grip"))

    def nodes(self):
        return self.board.locator(".node").count()

    def boundary_of(self, cut):
        """How many nodes lie before a cut."""
        sheet = self.board.locator(".drawing").bounding_box()
        return round((self.grip(cut)[0] - sheet["x"]) / sheet["width"] * self.nodes())

    def boundary_x(self, boundary):
        """Where a cut before this node would be."""
        sheet = self.board.locator(".drawing").bounding_box()
        return sheet["x"] + sheet["width"] * boundary / self.nodes()

    def hold(self, cut, boundary):
        """Take a cut to just before a node, and keep the button down."""
        x, y = self.grip(cut)
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(self.boundary_x(boundary), y, steps=2)

    def release(self):
        with self.changing():
            self.page.mouse.up()

    def drag(self, cut, boundary):
        self.hold(cut, boundary)
        self.release()

    def press(self, name):
        with self.changing():
            self.button(name).click()

    def enter(self, field, value):
        with self.changing():
            field.fill(str(value))
            field.press("Enter")

    def tab(self, name):
        """Open a view, by way of the tab that holds it."""
        for each in (*(tab for tab, views in TABS.items() if name in views), name):
            self.page.get_by_role("tab", name=each, exact=True).click()

    def open_rules(self):
        if not self.field("Buffers").is_visible():
            self.sidebar.get_by_text("Rules", exact=True).click()

    def tab_to(self, target):
        """Press Tab until this has the focus."""
        for _ in range(60):
            if target.evaluate("node => node.getRootNode().activeElement === node"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {target}")

    def click_mark(self, key, tip):
        """Click the mark of a canvas whose tooltip has this text."""
        canvas = self.view(key).locator("canvas").first
        canvas.scroll_into_view_if_needed()
        self.page.mouse.click(*canvas.evaluate(FIND_MARK, tip))

    def choose(self, label, option):
        """Pick from a list by typing the start of an entry."""
        box = self.page.get_by_role("combobox", name=label, exact=True)
        if box.get_attribute("list"):
            box.fill(option)
            box.press("Enter")
            return self.settle()
        if box.evaluate("node => node.matches('select')"):
            return box.select_option(
                label=box.get_by_role("option").filter(has_text=option).first.inner_text()
            )
        box.click()
        box.fill(option)
        return self.page.get_by_role("listbox").get_by_role("option").filter(has_text=option).first.click()

    def upload(self, files):
        """Files by name, each as bytes or as a JSON value."""
        payloads = [
            {
                "name": name,
                "mimeType": "",
                "buffer": data if isinstance(data, bytes) else json.dumps(data).encode(),
            }
            for name, data in files.items()
        ]
        # The rerun that answers an upload replaces the uploader.
        self.settle()
        self.sidebar.locator("input[type=file]").set_input_files(payloads)

    def download_json(self, label):
        self.sidebar.get_by_role("button", name="Save and export").click()
        with self.page.expect_download() as download:
            self.button(label).click()
        self.page.get_by_role("dialog").get_by_role("button", name="Close").click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)
        return json.loads(Path(download.value.path()).read_bytes())


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def without_locks(page, server, lesson):
    """The explorer on a lesson's design, opened as a project."""
    app = Explorer(page, f"{server}?sample={lesson}")
    app.upload({"project.json": shipped_project(lesson).to_json()})
    expect(app.figure("lesson")).to_have_count(0)
    app.settle()
    return app
