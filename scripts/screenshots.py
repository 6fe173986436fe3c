"""Make the pictures of the README and the tour: `python -m scripts.screenshots`."""

from playwright.sync_api import expect

from tests.app.browser import chromium, fresh_page, pimviz_command, serving
from tests.app.explorer import Explorer
from tests.support import ROOT

IMAGES = ROOT / "docs" / "images"
# The page without the sidebar.
MAIN = {"x": 261, "y": 0, "width": 1179}


def save(app, name, height=None):
    app.settle()
    app.page.wait_for_timeout(800)
    app.page.screenshot(path=IMAGES / f"{name}.png", clip=height and MAIN | {"height": height})


def save_tab(app, tab, view, name):
    app.tab(tab)
    app.view(view).wait_for()
    app.page.mouse.move(0, 0)
    save(app, name, 900)


def network(page, url):
    app = Explorer(page, url)
    save(app, "explorer")
    app.hold(0, app.boundary_of(0) - 2)
    expect(app.board.locator(".landscape:popover-open .pending")).to_have_count(0)
    save(app, "tour-drag", 495)
    app.release()
    save_tab(app, "Side by side", "compare", "tour-compare")
    app.tab("Layers")
    app.view("layers").get_by_role("slider").press("ArrowLeft")
    expect(app.view("layers").locator(".pending")).to_have_count(0)
    save(app, "tour-layers", 900)
    app.press("Optimise")
    expect(app.button("Optimise")).to_be_enabled(timeout=300_000)
    save_tab(app, "Search tree", "tree", "tour-search")
    save_tab(app, "Cores", "chip", "tour-chip")


def lesson(page, url):
    save_tab(Explorer(page, f"{url}?sample=lesson-skip"), "Critical cycle", "cycle", "tour-lesson")


if __name__ == "__main__":
    with chromium() as browser, serving(pimviz_command()) as served:
        for scenes, theme in ((network, "light"), (lesson, "dark")):
            with fresh_page(browser, theme=theme) as page:
                scenes(page, served.url)
