"""The views' gestures in a real browser, on a page that holds nothing else."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from pimviz.model.units import format_ns
from pimviz.timing.engine.spans import Kind
from pimviz.views.pipeline.chip import chip_chart, chip_view
from pimviz.views.pipeline.cycle import critical_cycle, ring_chart
from pimviz.views.pipeline.sweep import sweep_chart
from pimviz.views.pipeline.tree import tree_view
from pimviz.views.pipeline.tree_chart import tree_chart
from pimviz.views.render.chart import Area, Box, Dot, Pick
from pimviz.views.render.palette import CAUSE_COLOURS, SAMPLE_COLOURS, stage_colour
from pimviz.views.timeline.program import steady_timeline
from tests.app.browser import PATIENCE_S, fresh_page, serving, streamlit_command
from tests.views import cases

PLACE = """({ frame, locate }, [x, y]) =>
    frame ? [frame.x(x), frame.middle(Math.floor(y)) + (y % 1) * frame.pitch] : locate(x, y)"""
PIXEL = """(canvas, [x, y]) => {
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, -Math.round(x), -Math.round(y));
    return [...copy.getImageData(0, 0, 1, 1).data];
}"""


@pytest.fixture(scope="module")
def gallery(browser):
    with serving(streamlit_command(Path(__file__).with_name("gallery_server.py"))) as served:
        yield served.url


def last_command(page):
    """Its arguments. The gallery has no server for commands, so they stay in the outbox."""
    return page.evaluate("JSON.parse(sessionStorage['pimviz outbox']).at(-1).arguments")


class View:
    """A component's first canvas, addressed by its data. `at` is (time, row) or a chart's (x, y)."""

    def __init__(self, page, key):
        self.page, self.root = page, page.locator(f"[data-view={key}]")
        self.canvas, self.tip = self.root.locator("canvas").first, self.root.get_by_role("tooltip").first
        expect(self.root.locator("canvas[data-paints]").first).to_be_visible(timeout=PATIENCE_S * 1000)

    def read(self, function, argument=None):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return self.canvas.evaluate(function, argument)

    def range(self):
        return self.read("({ frame }) => [frame.start, frame.end]")

    def place(self, at):
        return self.read(PLACE, list(at))

    def hover(self, at):
        self.canvas.hover(position=dict(zip("xy", self.place(at), strict=True)))

    def click(self, at):
        self.canvas.click(position=dict(zip("xy", self.place(at), strict=True)))

    def pixel(self, at):
        return self.read(PIXEL, self.place(at))

    def press(self, name):
        self.root.get_by_role("button", name=name).click()

    def wait_for_update(self, action):
        before = self.root.get_attribute("data-updates")
        action()
        expect(self.root).not_to_have_attribute("data-updates", before)


def opaque(colour):
    return [*bytes.fromhex(colour[1:]), 255]


def toggle(page, name):
    page.get_by_text(name, exact=True).click()


def longest(timeline, kind, task=None):
    """A point near the start of the longest whole bar of a kind, clear of its label, and the bar."""
    bars = timeline.bars
    bars = bars[(bars["style"] == kind) & (bars["start"] > 1_000) & (bars["end"] < timeline.window[1])]
    bars = bars[bars["task"] == list(timeline.tasks).index(task)] if task else bars
    bar = bars[(bars["end"] - bars["start"]).argmax()]
    return (float(0.9 * bar["start"] + 0.1 * bar["end"]), int(bar["row"])), bar


def test_the_timeline_zooms_and_pans_and_keeps_its_place(page, gallery):
    page.goto(f"{gallery}/?show=timeline")
    view = View(page, "timeline")
    whole = view.range()
    assert whole == list(steady_timeline(cases.five_tasks()).window)

    view.hover((2_000, 1))
    under_pointer = view.place((2_000, 1))
    page.mouse.wheel(0, -400)
    start, end = view.range()
    assert end - start < whole[1] / 2 and view.place((2_000, 1)) == pytest.approx(under_pointer, abs=3)

    box = view.canvas.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + under_pointer[0] + 150, box["y"] + under_pointer[1], steps=3)
    page.mouse.up()
    assert view.place((2_000, 1))[0] == pytest.approx(under_pointer[0] + 150, abs=4)

    for key, grows, moves in (("w", -1, None), ("s", 1, None), ("d", 0, 1), ("a", 0, -1)):
        before = view.range()
        page.keyboard.press(key)
        start, end = view.range()
        change = round(end - start - before[1] + before[0])
        assert (change > 0) - (change < 0) == grows and (not moves or moves * (start - before[0]) > 0)

    zoomed = view.range()
    view.wait_for_update(lambda: toggle(page, "Edit"))
    assert view.range() == zoomed
    toggle(page, "Hide")
    expect(view.root).to_have_count(0)
    toggle(page, "Hide")
    assert View(page, "timeline").range() == zoomed
    view.canvas.press("f")
    assert view.range() == list(steady_timeline(cases.five_tasks(1)).window)


def test_hover_tells_what_a_bar_is_and_a_wait_opens_its_chain(page, gallery):
    page.goto(f"{gallery}/?show=timeline")
    view, timeline = View(page, "timeline"), steady_timeline(cases.five_tasks())
    work, _ = longest(timeline, Kind.WORK)
    view.hover(work)
    expect(view.tip).to_contain_text("Core 0 works on left")
    expect(view.tip).to_contain_text("900 ns")

    at, wait = longest(timeline, Kind.PEER)
    view.click(at)
    chain = view.root.locator(".chain")
    expect(chain).to_contain_text(f"Why core 3 waited {format_ns(wait['end'] - wait['start'])}")
    expect(chain.locator("button.entry").first).to_contain_text(
        timeline.sentence(timeline.bars[wait["parent"]])
    )
    assert view.pixel(longest(timeline, Kind.WORK, "head")[0])[3] < 128
    chain.get_by_role("button", name="Core 2 works on join").click()
    assert view.range()[0] <= wait["end"] - 500 and view.range()[1] >= wait["end"]
    view.canvas.press("Escape")
    expect(chain).to_be_hidden()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_bars_are_coloured_by_kind_stage_or_sample_in_each_theme(browser, gallery, theme):
    with fresh_page(browser, theme=theme) as page:
        page.goto(f"{gallery}/?show=timeline")
        view = View(page, "timeline")
        at, bar = longest(steady_timeline(cases.five_tasks()), Kind.WORK, "join")
        colours = {
            "stage": stage_colour(1),
            "sample": SAMPLE_COLOURS[bar["sample"] % len(SAMPLE_COLOURS)],
            "kind": CAUSE_COLOURS["compute"],
        }
        for name, colour in colours.items():
            view.press(name)
            assert view.pixel(at) == opaque(colour.on(theme))
        overlaid = view.read("(canvas) => canvas.toDataURL()")
        view.press("Critical cycle")
        assert view.read("(canvas) => canvas.toDataURL()") != overlaid


def test_play_shows_the_pipeline_filling(page, gallery):
    page.goto(f"{gallery}/?show=timeline")
    view = View(page, "timeline")
    view.press("Play")
    expect(view.root.get_by_role("button", name="Stop")).to_be_visible()
    expect(view.root.get_by_role("button", name="Fill")).to_have_attribute("aria-pressed", "true")
    last_task = (view.range()[1] - 40, 3)
    assert view.pixel(last_task)[3] < 64
    view.press("Stop")
    assert view.pixel(last_task)[3] == 255
    view.wait_for_update(lambda: view.press("Steady state"))
    assert view.range() == list(steady_timeline(cases.five_tasks()).window)


def test_a_far_larger_graph_opens_whole_and_its_rows_can_be_made_tall(page, gallery):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"{gallery}/?show=timeline")
    view = View(page, "timeline")
    view.canvas.press("w")
    view.wait_for_update(lambda: toggle(page, "Another graph"))
    assert view.range() == list(steady_timeline(cases.many_tasks(300, 80)).window)
    assert view.read("({ frame }) => frame.pitch < 10 && !frame.overflow")
    # In one go, so that no paint comes between the click and the key.
    view.root.get_by_role("button", name="Tall rows").evaluate(
        """(button, canvas) => {
            button.click();
            const press = { key: "ArrowDown", bubbles: true, composed: true };
            canvas.dispatchEvent(new KeyboardEvent("keydown", press));
        }""",
        view.canvas.element_handle(),
    )
    assert view.read("({ frame }) => frame.pitch >= 14 && frame.scroll > 0")


def test_the_keyboard_reaches_bars_and_opens_a_chain(page, gallery):
    page.goto(f"{gallery}/?show=timeline")
    view = View(page, "timeline")
    view.canvas.press("Shift+ArrowRight")
    expect(view.tip).to_contain_text("core 0")
    first = view.tip.text_content()
    view.canvas.press("Shift+ArrowRight")
    expect(view.tip).not_to_have_text(first)
    view.canvas.press("Shift+ArrowLeft")
    expect(view.tip).to_have_text(first)
    view.canvas.press("Shift+ArrowDown")
    expect(view.tip).to_contain_text("core 1 ·")
    for _ in range(50):
        if "what it waited for" in view.tip.text_content():
            break
        view.canvas.press("Shift+ArrowRight")
    view.canvas.press("Enter")
    expect(view.root.get_by_text("Why core 1 waited")).to_be_visible()


def test_the_keyboard_reaches_a_candidate_and_loads_it(page, gallery):
    page.goto(f"{gallery}/?show=tree")
    tree = View(page, "tree")
    tree.canvas.press("Shift+ArrowRight")
    expect(tree.tip).to_contain_text("Candidate 0")
    for _ in range(50):
        tree.canvas.press("Shift+ArrowRight")
        if "Period at least" not in tree.tip.text_content() and "unknown" not in tree.tip.text_content():
            break
    number = re.search(r"Candidate (\d+), from", tree.tip.text_content())[1]
    tree.canvas.press("Enter")
    assert last_command(page) == {"entry": int(number)}


def test_tiny_bars_shade_by_occupancy_and_clicks_reach_python(page, gallery):
    page.goto(f"{gallery}/?show=bars,deadlock")
    view = View(page, "bars")
    assert view.pixel((27_100, 0))[3] == pytest.approx(255 / 6, abs=12)
    assert view.pixel((27_100, 1))[3] == 255
    view.click((9_000, 2))
    expect(page.get_by_text("heard 18000")).to_be_visible()
    view.hover((27_000, 2.5))
    expect(view.tip).to_have_text("guards a hazard")
    view.click((27_000, 2.5))
    expect(page.get_by_text("heard 18001")).to_be_visible()

    stuck = View(page, "deadlock")
    stuck.hover((200, 0))
    expect(stuck.tip).to_contain_text(cases.crossed_receives().loop[0].text)
    expect(stuck.tip).to_contain_text("On the deadlock's loop")


def test_a_selection_reaches_every_view_and_survives_an_edit(page, gallery):
    page.goto(f"{gallery}/?show=timeline,chip,compare")
    view, chip, timeline = View(page, "timeline"), View(page, "chip"), steady_timeline(cases.five_tasks())
    view.click(longest(timeline, Kind.WORK, "right")[0])
    expect(chip.root).to_contain_text("Core 1 · stage 0")
    expect(chip.root.locator(".on")).to_contain_text("right")
    expect(page.locator("[data-view=compare] .on")).to_contain_text("stage 1 → 0, core 3 → 1")
    assert view.pixel(longest(timeline, Kind.WORK, "join")[0])[3] < 128

    chip.wait_for_update(lambda: toggle(page, "Edit"))
    expect(chip.root).to_contain_text("Core 3 · stage 1")
    marks = chip_chart(chip_view(cases.five_tasks(1))).marks
    tile = next(mark for mark in marks if isinstance(mark, Box) and mark.pick and mark.pick.core == 4)
    chip.click(((tile.x0 + tile.x1) / 2, (tile.y0 + tile.y1) / 2))
    expect(chip.root).to_contain_text("Core 4 · stage 1")
    assert view.pixel((1_250, 4))[3] > view.pixel((1_250, 1))[3]
    view.canvas.click(position={"x": 60, "y": view.place((0, 2))[1]})
    expect(chip.root).to_contain_text("Core 2 · stage 1")


def test_a_step_or_its_arc_is_found_on_the_timeline(page, gallery):
    page.goto(f"{gallery}/?show=cycle")
    ring, timeline = View(page, "cycle"), View(page, "cycle_timeline")
    view, bars = critical_cycle(cases.five_tasks()), steady_timeline(cases.five_tasks()).bars
    short = next(entry for entry in view.entries if entry.length == 20)
    ring.press(short.text)
    start, end = timeline.range()
    assert start < bars["start"][short.bar] < bars["end"][short.bar] < end < start + 1_000

    arc = next(mark for mark in ring_chart(view).marks if isinstance(mark, Area) and "queues" in mark.tip)
    outer, inner = arc.points[len(arc.points) // 4], arc.points[3 * len(arc.points) // 4]
    ring.click([(one + other) / 2 for one, other in zip(outer, inner, strict=True)])
    expect(ring.root.locator(".list .on")).to_have_text(
        [f"{arc.pick.item + 1}{view.entries[arc.pick.item].text}"]
    )
    ring.root.locator(".cause", has_text="compute").click()
    ring.press("Longest first")
    expect(ring.root.locator(".list .entry")).to_contain_text(["right: 700 ns", "load: 400 ns"])


def test_a_cycle_of_thousands_of_steps_leads_with_the_longest(page, gallery):
    page.goto(f"{gallery}/?show=periodic")
    entries = View(page, "periodic").root.locator(".list .entry")
    expect(entries.first).to_contain_text("at least 50,000 after event 30001")
    listed = entries.count()
    assert listed < 500
    entries.last.scroll_into_view_if_needed()
    expect(entries).not_to_have_count(listed)


def test_a_click_loads_a_candidate_or_opens_a_point(page, gallery):
    page.goto(f"{gallery}/?show=tree,sweep")
    tree, search = View(page, "tree"), cases.searched()
    marks = tree_chart(tree_view(search.tree, search.lower_bound_ns)).marks
    best = next(mark for mark in marks if isinstance(mark, Dot) and mark.pick == Pick(item=search.tree.best))
    tree.hover(best[:2])
    expect(tree.tip).to_contain_text(f"Period: {search.evaluation.timing.period}, the best")
    page.mouse.wheel(0, -300)
    expect(tree.root.get_by_role("button", name="Fit").first).to_be_visible()
    tree.click(best[:2])
    assert last_command(page) == {"entry": search.tree.best}

    dot = [mark for mark in sweep_chart(cases.swept(), "cores").marks if isinstance(mark, Dot)][-1]
    View(page, "sweep").click(dot[:2])
    assert last_command(page) == {"entry": dot.pick.item}


def test_names_stay_text_in_the_page_and_in_the_downloads(page, gallery, tmp_path):
    page.goto(f"{gallery}/?show=timeline,exports,cycle,chip,compare,tree&hostile")
    view, timeline = View(page, "timeline"), steady_timeline(cases.five_tasks(3, cases.HOSTILE))
    for name in cases.HOSTILE[:4]:
        view.click(longest(timeline, Kind.WORK, name)[0])
        page.mouse.move(0, 0)
        view.hover(longest(timeline, Kind.WORK, name)[0])
        expect(view.tip).to_contain_text(f"works on {name}")
        expect(page.locator("[data-view=chip] .on")).to_contain_text(name)
    expect(page.locator("[data-view] :is(img, a, script, br)")).to_have_count(0)

    for label in ("Report", "Perfetto trace", "SVG"):
        with page.expect_download() as download:
            page.get_by_role("button", name=label, exact=True).first.click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert cases.HOSTILE[1] in {
        event["name"] for event in json.loads((tmp_path / "five.trace.json").read_bytes())["traceEvents"]
    }
    assert cases.HOSTILE[1] in "".join(ElementTree.parse(tmp_path / "five.timeline.svg").getroot().itertext())

    requests = []
    page.goto("about:blank")
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "five.report.html").as_uri())
    expect(page.locator(".js-plotly-plot .main-svg .cartesianlayer")).to_have_count(7)
    expect(page.locator("h1")).to_contain_text(cases.HOSTILE[0])
    assert set(cases.HOSTILE) <= set(page.locator("#stages .annotation-text").all_text_contents())
    assert page.evaluate("window.hacked") is None and page.locator("img, .main-svg a").count() == 0
    assert requests == [(tmp_path / "five.report.html").as_uri()]
