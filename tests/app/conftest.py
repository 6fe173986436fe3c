import os

import pytest
from playwright.sync_api import expect

from tests.app.browser import chromium, find_chromium, new_context, pimviz_command, serving, watched_page

expect.set_options(timeout=30_000)
# A Streamlit script, which only runs in a server.
collect_ignore = ["views_gallery.py"]


@pytest.fixture(scope="session")
def browser():
    if not find_chromium():
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse("browser tests need Chromium, and there is none on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser):
    """The address of one explorer that all tests share."""
    with serving(pimviz_command()) as served:
        yield served.url


@pytest.fixture(scope="session")
def warm_context(browser):
    """One context for all tests, so that Streamlit's scripts are fetched and compiled once."""
    with new_context(browser) as context:
        yield context


@pytest.fixture
def page(warm_context):
    warm_context.clear_cookies()
    with watched_page(warm_context) as opened:
        yield opened
