"""Starting a server and a browser, for the tests, the benchmark and the screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import sync_playwright

# Generous, since a first run compiles the engine.
PATIENCE_S = 120


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    return next(filter(None, map(shutil.which, names)), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def pimviz_command(*arguments):
    """The `pimviz` command line, for `serving`."""
    start = "from pimviz.cli import main; main()"
    return [sys.executable, "-c", start, *map(str, arguments), "--no-browser", "--port", "{port}"]


def streamlit_command(script):
    """A private and quiet `streamlit run` of any script, for `serving`."""
    flags = {
        "server.address": "127.0.0.1",
        "server.port": "{port}",
        "server.headless": "true",
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": "false",
    }
    return [sys.executable, "-m", "streamlit", "run", str(script), *(f"--{k}={v}" for k, v in flags.items())]


@dataclass(frozen=True)
class Served:
    url: str
    pid: int


@contextmanager
def serving(command, port=None, **options):
    """Run a server on a free port, which replaces `{port}` in the command, until the block ends."""
    port = port or free_port()
    with tempfile.TemporaryFile("w+") as log, tempfile.TemporaryDirectory() as data:
        options["env"] = {"PIMVIZ_DATA_DIR": data, **options.get("env", os.environ)}
        arguments = [part.replace("{port}", str(port)) for part in command]
        process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + PATIENCE_S
            while not _is_listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("the server did not start")
                time.sleep(0.01)
            yield Served(f"http://127.0.0.1:{port}", process.pid)
        finally:
            process.kill()
            process.wait()
            log.seek(0)
            print(log.read(), end="", file=sys.stderr)


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        try:
            yield browser
        finally:
            browser.close()


def new_context(browser, width=1440, height=900, theme="light"):
    context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=theme)
    context.set_default_timeout(30_000)
    return context


@contextmanager
def watched_page(context):
    """A new page. The block fails if one of its scripts throws."""
    errors = []
    with context.new_page() as page:
        page.on("pageerror", lambda error: errors.append(error.stack))
        yield page
    assert not errors, errors


@contextmanager
def fresh_page(browser, *look, **named):
    """A page with cookies of its own, as if in another browser."""
    with new_context(browser, *look, **named) as context, watched_page(context) as page:
        yield page
