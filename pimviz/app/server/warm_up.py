"""Loading the engine, or on a first run compiling it, before the first page asks for it."""

import gc
import sys
import threading
from collections.abc import Callable
from importlib import import_module

from pimviz.app.state.pipeline.shipped import shipped_project
from pimviz.app.state.pipeline.snapshot import Snapshot
from pimviz.formats.samples import DEFAULT_SAMPLE
from pimviz.jit import announcing_compilation
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.search.guided import Search
from pimviz.pipeline.search.suggestions import suggestions
from pimviz.views.timeline.program import steady_timeline

COMPILING = "Compiling the engine. Only the first run has to wait for this."

compiling = threading.Event()
# Cleared while the part that a drag needs is compiled. The search's part follows, with the page in use.
can_edit = threading.Event()
can_edit.set()


def _announce() -> None:
    compiling.set()
    print(COMPILING, file=sys.stderr)


def _opened(sample: str) -> Snapshot:
    return Snapshot.of(shipped_project(sample).entry)


def _warm_editing(first_sample: bool, await_page: Callable[[], None]) -> Snapshot:
    try:
        with announcing_compilation(can_edit.clear):
            if first_sample:
                steady_timeline(_opened(DEFAULT_SAMPLE).evaluation)
            if not compiling.is_set():
                await_page()
            steady_timeline(_opened("diamond").evaluation)
            small = _opened("lesson-balance")
            small.with_cut(0, 1, True, "task")
            _ = small.summary, small.bound
            return small
    finally:
        can_edit.set()


def warm_up(first_sample: bool = True, await_page: Callable[[], None] = lambda: None) -> None:
    """What the first page does not need is loaded after `await_page`."""
    try:
        with announcing_compilation(_announce):
            small = _warm_editing(first_sample, await_page)
            # So that an upload need not wait for these.
            for module in ("pimviz.formats.onnx.model", "pimviz.design.mapping.chooser"):
                import_module(module)
            Search(small.entry.graph, small.entry.target, SearchOptions(budget=20)).run()
            suggestions(small.evaluation)
    finally:
        compiling.clear()
    # What is loaded by now stays, so later collections need not walk through it.
    gc.collect()
    gc.freeze()
    # A mapping edit makes very many small objects, and collecting as often as usual doubles its time.
    # The middle generation stays small, so that collecting it is no long pause.
    gc.set_threshold(100_000, 1, 100)
