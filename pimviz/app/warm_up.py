"""Loading the engine, or on a first run compiling it, before the first page asks for it."""

import gc
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pimviz.app.opening import open_contents, sample_contents
from pimviz.app.work import Work
from pimviz.compiled import announcing_compilation
from pimviz.formats.samples import DEFAULT_SAMPLE
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.search import Search
from pimviz.pipeline.suggest import suggestions

COMPILING = "Compiling the engine. Only the first run has to wait for this."

compiling = threading.Event()


def _announce() -> None:
    compiling.set()
    print(COMPILING, file=sys.stderr)


def _warm_up() -> None:
    try:
        with announcing_compilation(_announce):
            open_contents(sample_contents(DEFAULT_SAMPLE))
            small = open_contents(sample_contents("diamond"))
            assert isinstance(small, Work)
            Search(small.now.entry.graph, small.now.entry.target, SearchOptions(budget=20)).run()
            suggestions(small.now.evaluation)
    finally:
        compiling.clear()
    # What is loaded by now stays, so later collections need not walk through it.
    gc.collect()
    gc.freeze()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    threading.Thread(target=_warm_up, daemon=True).start()
    yield
