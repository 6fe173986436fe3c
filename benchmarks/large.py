"""A large schedule through the explorer, in headless Chromium at 1280 by 720: start-up, an upload, mapping
edits on 144 cores, the tabs, a search, a sweep and the report.

Give ONNX models to upload. Without any, it takes ResNet-50 from the outside data.
"""

import argparse
import json
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import expect

from benchmarks.latency import timed
from pimviz.app.server.warm_up import warm_up
from pimviz.hardware.presets import PRESETS
from tests.app.browser import PATIENCE_S, chromium, free_port, fresh_page, pimviz_command, serving
from tests.app.explorer import Explorer
from tests.support import SHARED

WINDOW = 1280, 720
VIEWS = {
    "Layers": "layers",
    "Critical cycle": "cycle",
    "Cores": "chip",
    "Energy": "energy",
    "Timeline": "timeline",
}


def row(what, times_ms, aim=""):
    median, high = np.percentile(times_ms, [50, 95])
    tail = f"{high:,.0f} ms" if len(times_ms) >= 20 else ""
    print(f"| {what} | {len(times_ms)} | {median:,.0f} ms | {tail} | {aim} |", flush=True)


def since(began):
    return (time.perf_counter() - began) * 1000


def until(page, selector):
    """Looks in every frame, where Playwright's own waiting backs off to half a second."""
    found = """(selector) => [...document.querySelectorAll("*")]
      .some((node) => node.shadowRoot?.querySelector(selector))"""
    page.wait_for_function(found, arg=selector, timeout=PATIENCE_S * 1000)


def first_picture(page, port):
    # An installed package has its bytecode.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    began = time.perf_counter()
    with serving(pimviz_command(), port, env=environment) as served:
        page.goto(served.url, wait_until="commit")
        until(page, "[data-view=timeline] canvas[data-paints]")
        taken = since(began)
        page.goto("about:blank")
    return taken


def start_up(browser):
    """The browser is open already. The first run, which fills Python's cache, is not counted."""
    port, new, again = free_port(), [], []
    for _ in range(8):
        with fresh_page(browser, *WINDOW) as page:
            new.append(first_picture(page, port))
            again.append(first_picture(page, port))
    row("From `pimviz` to the first picture", again[1:], "2,000 ms")
    row("The same, in a browser that has never seen the page", new[1:], "2,000 ms")


def upload(app, model):
    before = app.period.get_attribute("data-ns")
    with TemporaryDirectory() as folder:
        (chip := Path(folder, "chip.json")).write_text(json.dumps(PRESETS["pimcomp"].to_json()))
        began = time.perf_counter()
        app.sidebar.locator("input[type=file]").set_input_files([model, chip])
        until(app.page, f"[data-figure=period]:not([data-ns='{before}'])")
    row(f"{model.stem}: from the upload to a first schedule", [since(began)], "2,000 ms")
    first, working = app.period.inner_text(), app.page.get_by_text("Trying other mappings")
    working.wait_for()
    working.wait_for(state="hidden", timeout=PATIENCE_S * 1000)
    taken = since(began)
    app.settle()
    row(f"{model.stem}: to the last mapping tried, {first} to {app.period.inner_text()}", [taken])


def point_at(app, curve, place, count):
    """The time to the period, or none if the value does not fit."""
    box = curve.bounding_box()
    x, y = box["x"] + 6 + (box["width"] - 12) * (place + 0.5) / count, box["y"] + box["height"] / 2
    taken = timed(app.page, "pointermove", ["tried"], app.page.mouse.move, x, y)
    return [] if app.period.get_attribute("data-status") == "stale" else taken


def mapping_edits(app, name):
    """Random layers, each field in turn, and a random value. It is tried at once, while the server is still
    working out the curve, and another is tried when it has finished."""
    app.tab("Layers")
    view, page = app.view("layers"), app.page
    curve, lines = view.get_by_role("slider"), view.locator("tr[data-layer]")
    lines.first.wait_for()
    layers = lines.evaluate_all("lines => lines.map((line) => line.dataset.layer)")
    at_once, later, applied, random = [], [], [], np.random.default_rng(0)
    for turn, layer in enumerate(random.permutation(layers)[:32].tolist()):
        view.locator(f'tr[data-layer="{layer}"]').click()
        expect(view.locator(".editor")).to_have_attribute("aria-busy", "false")
        fields = view.locator(".editor .toolbar button")
        if not fields.count():
            continue
        fields.nth(turn % fields.count()).click()
        expect(view.locator(".editor")).to_have_attribute("aria-busy", "false")
        present, last = (int(curve.get_attribute(f"aria-value{each}")) for each in ("now", "max"))
        first, *others = random.permutation(np.delete(np.arange(last + 1), present))
        at_once += point_at(app, curve, first, last + 1)
        if others:
            curve.locator(".pending").first.wait_for(state="detached")
            later += point_at(app, curve, others[0], last + 1)
        if turn % 3 == 0 and app.period.get_attribute("data-status") != "stale":
            page.mouse.down()
            applied += timed(page, "pointerup", ["remapped"], page.mouse.up)
            app.press("Undo")
    row(f"{name}: from a choice of mapping to its period, at once", at_once, "100 ms, 200 ms")
    row(f"{name}: the same, once the curve is drawn", later, "100 ms, 200 ms")
    row(f"{name}: from applying it to the figures, stages and table", applied)
    return at_once, later, applied


def tabs(app):
    times = {tab: [] for tab in VIEWS}
    app.tab("Timeline")
    app.settle()
    for _ in range(5):
        for tab, key in VIEWS.items():
            # Chip opens on the view that it last showed.
            name = "Chip" if tab == "Cores" else tab
            click = app.page.get_by_role("tab", name=name, exact=True).click
            times[tab] += timed(app.page, "pointerdown", [f"opened {key}"], click)
            if tab == "Energy":
                app.tab("Cores")
            app.settle()
    for tab, taken in times.items():
        row(f"Changing to the tab {tab}", taken)


def report(app):
    app.sidebar.get_by_role("button", name="Save and export").click()
    app.button("Report").wait_for()
    began = time.perf_counter()
    with app.page.expect_download():
        app.button("Report").click()
    row("The HTML report", [since(began)])
    app.page.keyboard.press("Escape")


def job(app, what, button):
    app.button(button).wait_for()
    app.settle()
    began = time.perf_counter()
    app.button(button).click()
    app.button("Stop").wait_for()
    app.button("Stop").wait_for(state="hidden", timeout=600_000)
    row(what, [since(began)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, default=[SHARED / "onnx/light/light_resnet50.onnx"])
    parser.add_argument("--only", choices=["start", "edits", "rest", "sweep"], action="append")
    arguments = parser.parse_args()
    parts = arguments.only or ["start", "edits", "rest", "sweep"]
    warm_up()
    print("| What | Times | Median | 95th percentile | Aim |\n|---|--:|--:|--:|--:|")
    with chromium() as browser:
        if "start" in parts:
            start_up(browser)
        with serving(pimviz_command()) as served, fresh_page(browser, *WINDOW) as page:
            app = Explorer(page, served.url)
            # As long as it takes to choose a file.
            page.wait_for_timeout(3_000)
            edits = []
            for model in arguments.models if parts != ["start"] else ():
                upload(app, model)
                if "edits" in parts:
                    edits.append(mapping_edits(app, model.stem))
            for what, times in zip(
                ("at once", "with the curve", "applied"), zip(*edits, strict=True), strict=False
            ):
                row(f"All models: {what}", np.concatenate(times))
            if "rest" in parts:
                tabs(app)
                report(app)
                job(app, "Optimise", "Optimise")
            if "sweep" in parts:
                app.tab("Sweep")
                job(app, "The sweep that the form offers first", "Run the sweep")


if __name__ == "__main__":
    main()
