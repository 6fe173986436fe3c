"""The explorer's latency in headless Chromium, beside a stock `st.slider` and `px.timeline`.

Each time runs from the input event to the frame that shows its result. With `--memory`, it measures the
server's memory over 2,000 edits instead.
"""

import argparse
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from pimviz.app.server.warm_up import warm_up
from pimviz.hardware.presets import PRESETS
from pimviz.pipeline.evaluate import evaluate
from pimviz.pipeline.initial.first_schedule import first_schedule
from pimviz.pipeline.options import SearchOptions
from pimviz.views.timeline.program import steady_timeline
from tests.app.browser import PATIENCE_S, chromium, fresh_page, pimviz_command, serving, streamlit_command
from tests.app.explorer import Explorer, centre
from tests.support import mesh_target, random_graph

REPEATS, STOCK_REPEATS = 20, 7

# After the next event of a type, the time to the end of the first frame in which each condition holds.
STOPWATCH = """([type, conditions]) => {
  const roots = [...document.querySelectorAll("*")].map((node) => node.shadowRoot);
  const views = roots.flatMap((root) => root?.querySelector("[data-view]") ?? []);
  const view = Object.fromEntries(views.map((node) => [node.dataset.view, node]));
  const before = Object.fromEntries(views.map((node) => [node.dataset.view, node.dataset.updates]));
  const title = () => document.querySelector(".gtitle")?.textContent;
  const firstTitle = title();
  const status = () => view.board.querySelector("[data-figure=period]").dataset.status;
  const figure = () => view.board.querySelector("[data-figure=period]");
  const firstFigure = view.board && figure();
  const misfit = () => view.board.querySelector(".headline.refused");
  const holds = {
    painted: () => true,
    bound: () => status() !== "stale" || misfit(),
    period: () => ["proved", "estimated"].includes(status()) || misfit(),
    tried: () => figure() !== firstFigure && holds.period(),
    remapped: () => ["board", "layers"].every((key) => view[key].dataset.updates !== before[key]),
    redrawn: () => ["board", "timeline"].every((key) => view[key].dataset.updates !== before[key]),
    rebuilt: () => Object.keys(view).filter((key) => /^kernel_(head|timeline)/.test(key))
      .every((key) => view[key].dataset.updates !== before[key]),
    opened: (key) => [...document.querySelectorAll("*")]
      .some((node) => node.shadowRoot?.querySelector(`[data-view=${key}][data-updates]`)),
    plotted: () => title() && title() !== firstTitle,
  };
  const until = (condition, start) => new Promise((done) => {
    const frame = () => {
      const [name, key] = condition.split(" ");
      if (!holds[name](key)) return requestAnimationFrame(frame);
      const channel = new MessageChannel();
      channel.port1.onmessage = () => done(performance.now() - start);
      channel.port2.postMessage(0);
    };
    requestAnimationFrame(frame);
  });
  window.times = new Promise((done) => {
    const begin = (event) => done(Promise.all(conditions.map((name) => until(name, event.timeStamp))));
    addEventListener(type, begin, { capture: true, once: true });
  });
}"""

EDITS = """async (board, count) => {
  const handle = board.querySelector("[role=slider]");
  const press = (key) => handle.dispatchEvent(new KeyboardEvent("keydown", { key }));
  for (let edit = 0; edit < count; edit++) {
    const drawn = new Promise((done) => {
      const observer = new MutationObserver(() => done(observer.disconnect()));
      observer.observe(board, { attributeFilter: ["data-updates"] });
    });
    press(edit % 8 < 4 ? "ArrowLeft" : "ArrowRight");
    press("Enter");
    await drawn;
  }
}"""


def timed(page, event, conditions, gesture, *arguments):
    page.evaluate(STOPWATCH, [event, conditions])
    gesture(*arguments)
    return page.evaluate("window.times")


def row(gesture, times, budget_ms, peer=None, goal=None):
    median, high = np.percentile(times, [50, 95])
    beside, met = "| | | |", high <= budget_ms
    if peer:
        speed_up = np.median(peer) / median
        beside, met = f"| {np.median(peer):,.0f} ms | {speed_up:.1f}× | {goal}× |", met and speed_up >= goal
    verdict = "yes" if met else "**no**"
    print(
        f"| {gesture} | {median:.0f} ms | {high:.0f} ms | {budget_ms:,} ms | {verdict} {beside}", flush=True
    )


def open_random(app, tasks, stages):
    """Upload a graph on 32 cores. Gives the number of bars on its timeline."""
    graph, target = random_graph(tasks, seed=1), mesh_target(32, registers=4_096)
    schedule = first_schedule(graph, target, SearchOptions(stages=stages))
    with app.changing():
        app.upload({"g.json": graph.to_json(), "t.json": target.to_json(), "s.json": schedule.to_json()})
    return len(steady_timeline(evaluate(graph, schedule, target)).bars)


def room_of_a_cut(app):
    """The cut with the most room, and the boundaries that it can reach, its own aside."""
    app.cut(0).wait_for()
    edges = [0, *map(app.boundary_of, range(app.board.get_by_role("slider").count())), app.nodes()]
    cut = int(np.argmax(np.subtract(edges[2:], edges[:-2])))
    reach = sorted(range(edges[cut] + 1, edges[cut + 2]), key=lambda at: abs(at - edges[cut + 1]))
    return cut, reach[1:]


@contextmanager
def holding(app, cut):
    """Take a cut, and put it back afterwards."""
    x, y = app.grip(cut)
    app.page.mouse.move(x, y)
    app.page.mouse.down()
    yield y
    app.page.keyboard.press("Escape")
    app.page.mouse.up()


def previews(app):
    """Times to the handle, a bound and the period, at positions that fit.

    Each is a jump on a new hold, the farthest first, so that the landscape has not answered it already.
    """
    cut, reach = room_of_a_cut(app)
    times = []
    for boundary in islice(cycle(reach[::-1]), 10 * REPEATS):
        x = app.boundary_x(boundary)
        with holding(app, cut) as y:
            taken = timed(app.page, "pointermove", ["painted", "bound", "period"], app.page.mouse.move, x, y)
            if app.period.get_attribute("data-status") != "stale":
                times.append(taken)
        if len(times) == REPEATS:
            break
    return np.transpose(times)


def releases(app):
    cut, reach = room_of_a_cut(app)
    times = []
    for boundary in np.resize(reach[:6], REPEATS):
        app.hold(cut, int(boundary))
        app.page.wait_for_timeout(100)
        times += timed(app.page, "pointerup", ["redrawn"], app.page.mouse.up)
        app.settle()
    return times


def timeline_gestures(app):
    page, (x, y) = app.page, centre(app.view("timeline").locator("canvas").first)

    def moves():
        return [
            timed(page, "pointermove", ["painted"], page.mouse.move, x + 9 * n, y)[0] for n in range(REPEATS)
        ]

    hover = moves()
    zoom = [timed(page, "wheel", ["painted"], page.mouse.wheel, 0, -25)[0] for _ in range(REPEATS)]
    page.mouse.down()
    pan = moves()
    page.mouse.up()
    page.keyboard.press("f")
    return {"Hover": hover, "Zoom": zoom, "Pan": pan}


def kernel_edits(page, url):
    """Times from a switch to the figures and the timeline. Each edit undoes the one before."""

    def repeated(query, event, gestures):
        page.goto(f"{url}?page=kernel&{query}")
        page.locator("[data-view^=kernel_timeline] canvas").wait_for(timeout=PATIENCE_S * 1000)
        times = []
        for gesture in islice(cycle(gestures), REPEATS):
            page.locator("[data-test-script-state=notRunning]").wait_for()
            page.wait_for_timeout(300)
            times += timed(page, event, ["rebuilt"], gesture)
        return times

    pool = page.get_by_role("slider", name="Event ids a pool")
    return {
        "Switching a pass, the matmul kernel": repeated(
            "kernel=matmul", "pointerup", [page.get_by_text("Hoist invariants").click]
        ),
        "Changing the id pool, the id-pressure kernel": repeated(
            'kernel=id-pressure&kernel_options={"ids":3}',
            "keydown",
            [partial(pool.press, key) for key in ("ArrowLeft", "ArrowRight")],
        ),
    }


def stock(page, url, bars):
    page.goto(f"{url}?bars={bars}")
    page.locator(".gtitle").wait_for(timeout=120_000)
    times = []
    for repeat in range(STOCK_REPEATS):
        x, y = centre(page.get_by_test_id("stSliderThumbValue"))
        page.mouse.move(x, y + 18)
        page.mouse.down()
        page.mouse.move(x + (150 if repeat % 2 else -150), y + 18, steps=2)
        times += timed(page, "pointerup", ["plotted"], page.mouse.up)
    return times


def kernel_latency(browser, url):
    with fresh_page(browser) as page:
        for gesture, times in kernel_edits(page, url).items():
            row(gesture, times, 100)


def pipeline_latency(browser, url, network):
    with (
        fresh_page(browser) as page,
        serving(streamlit_command(Path(__file__).with_name("stock_app.py"))) as peer,
    ):
        app = Explorer(page, f"{url}?sample=diamond")
        open_random(app, 200, stages=4)
        handle, _, period = previews(app)
        row("Handle, 200 tasks on 32 cores", handle, 50)
        row("New period during a drag, 200 tasks on 32 cores", period, 100)
        for tasks, budget_ms, goal in ((90, 200, 3), (1_300, 300, 25)):
            bars = open_random(app, tasks, stages=4)
            own = releases(app)
            with fresh_page(browser) as other:
                row(
                    f"Release to figures, stages and timeline, {bars:,} bars",
                    own,
                    budget_ms,
                    stock(other, peer.url, bars),
                    goal,
                )
        for gesture, times in timeline_gestures(app).items():
            row(f"{gesture}, {bars:,} bars", times, 50)
        with app.changing():
            if network:
                app.upload({network.name: network.read_bytes(), "puma.json": PRESETS["puma"].to_json()})
            else:
                app.choose("Samples, lessons and your work", "MobileNet")
        _, bound, period = previews(app)
        name = network.stem if network else "MobileNet"
        row(f"A bound during a drag, {name} on 138 cores", bound, 150)
        row(f"Its period, {name} on 138 cores", period, 1_000)


def memory(browser, served):
    print("| Edits | Server memory |\n|--:|--:|")
    with fresh_page(browser) as page:
        app = Explorer(page, f"{served.url}?sample=lesson-balance")
        for done in range(400, 2_001, 400):
            app.board.evaluate(EDITS, 400)
            print(f"| {done:,} | {psutil.Process(served.pid).memory_info().rss / 1e6:.1f} MB |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--kernel", action="store_true", help="time only the Kernel page")
    parser.add_argument("--network", type=Path, help="an ONNX model to use on puma instead of MobileNet")
    arguments = parser.parse_args()
    # Compile now, so that the server does not while it is being timed.
    warm_up()
    with chromium() as browser, serving(pimviz_command()) as served:
        if arguments.memory:
            memory(browser, served)
            return
        print("| Gesture | Median | 95th percentile | Budget | Met | Stock median | Speed-up | Goal |")
        print("|---|--:|--:|--:|---|--:|--:|--:|")
        if not arguments.kernel:
            pipeline_latency(browser, served.url, arguments.network)
        kernel_latency(browser, served.url)


if __name__ == "__main__":
    main()
