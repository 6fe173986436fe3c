import os

import pytest
from playwright.sync_api import expect

from tests.app.browser import chromium, find_chromium, fresh_page, pimviz_command, serving

expect.set_options(timeout=30_000)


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


@pytest.fixture
def page(browser):
    with fresh_page(browser) as opened:
        yield opened
