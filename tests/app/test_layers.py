"""Working in layers, in a real browser."""

from pathlib import Path

from playwright.sync_api import expect

import pimviz
from tests.app.browser import fresh_page
from tests.app.explorer import Explorer
from tests.support import SAMPLES


def test_a_poor_mapping_is_found_mended_by_hand_and_exported(page, server):
    app = Explorer(page, f"{server}?sample=resnet18")
    ours = app.period_ns()
    app.tab("Side by side")
    app.button("No copies").click()
    app.press("Open it")
    poor = app.period_ns()
    assert poor > ours

    app.tab("Layers")
    view = app.view("layers")
    worst, curve = view.locator("tr[data-layer]").first, view.get_by_role("slider", name="Copies")
    layer = worst.get_attribute("data-layer")
    curve.press("ArrowRight")
    expect(app.period).not_to_have_attribute("data-ns", str(int(poor)) if poor.is_integer() else str(poor))
    expect(app.period).to_have_attribute("data-status", "proved")
    tried = app.period_ns()
    with app.changing():
        curve.press("Enter")
    assert app.period_ns() == tried < poor
    expect(view.locator("tr.on")).to_have_attribute("data-layer", layer)
    expect(worst).to_be_in_viewport()

    app.sidebar.get_by_role("button", name="Save and export").click()
    page.get_by_role("tab", name="Table").click()
    with page.expect_download() as download:
        app.button("CSV").click()
    assert download.value.suggested_filename == "resnet18.layers.csv"
    assert layer in Path(download.value.path()).read_text()
    # A click straight after typing, with no Enter.
    app.field("Rows").fill("5")
    with page.expect_download() as download:
        app.button("CSV").click()
    assert len(Path(download.value.path()).read_text().splitlines()) == 1 + 5


def test_an_upload_shows_at_once_and_ends_where_the_command_does(page, server):
    app = Explorer(page, f"{server}?sample=diamond")
    with app.changing():
        app.upload({"m.onnx": (SAMPLES / "encoder.onnx").read_bytes()})
    app.expect_period(pimviz.evaluate(SAMPLES / "encoder.onnx").timing.period)


def test_the_first_page_fits_a_laptop(browser, server):
    with fresh_page(browser, 1280, 720) as page:
        app = Explorer(page, server)
        for part in (app.period, app.board, app.view("timeline")):
            expect(part).to_be_in_viewport(ratio=1)
