"""The server answers before the engine is imported, so that the browser starts Streamlit's page meanwhile.

Everything here imports the engine only when it is called.
"""

import asyncio
import gc
import sys
import threading
import time
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st
from starlette.websockets import WebSocket

from pimviz.app.server.modules import preload_modules

if TYPE_CHECKING:
    from pimviz.app.state.launch import Launch

CHANNEL = "channel"
_FIRST_PAGE_S, _PROGRAM_PAGE_S, _CHANNEL_S, _PAINT_S = 3, 10, 1.5, 0.3


class Loader:
    """One thread does the importing, and pages wait for it. With no `launch`, the first sample opens."""

    def __init__(self, launch: "Launch | None") -> None:
        self._given = launch
        self._launch: Future[Launch] = Future()
        self._asked, self._ran, self._connected = threading.Event(), threading.Event(), threading.Event()

    def _drawn(self, patience_s: float) -> None:
        """Wait for the first picture, which should not have to share the interpreter or the processor."""
        if self._ran.wait(patience_s) and self._connected.wait(_CHANNEL_S):
            time.sleep(_PAINT_S)

    def _load(self) -> None:
        try:
            import pimviz.app.main  # noqa: F401
            from pimviz.app.server.warm_up import warm_up
            from pimviz.app.state.launch import Launch

            self._launch.set_result(self._given or Launch())
        except BaseException as error:
            self._launch.set_exception(error)
            raise
        if self._launch.result().time_program():
            # A program needs nothing of what follows, and a large one's first picture needs the processor.
            self._drawn(_PROGRAM_PAGE_S)
        warm_up(self._given is None and not self._asked.is_set(), partial(self._drawn, _FIRST_PAGE_S))

    def script(self) -> None:
        self._asked.set()
        # Every run has this slot, so that what follows keeps its place.
        with st.empty():
            if not self._ran.is_set():
                preload_modules()
        launch = self._launch.result()
        from pimviz.app.main import main

        main(launch)
        self._ran.set()

    async def channel(self, socket: WebSocket) -> None:
        await asyncio.wrap_future(self._launch)
        from pimviz.app.server.channel import channel

        self._connected.set()
        await channel(socket)

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        # A preview would otherwise wait 5 ms for the interpreter after each compiled call,
        # behind other threads.
        sys.setswitchinterval(0.0005)
        # Importing makes next to no garbage. `warm_up` lowers this again.
        gc.set_threshold(2_000_000)
        threading.Thread(target=self._load, daemon=True).start()
        yield
        if self._launch.done():
            from pimviz.app.state.desk import save_all

            save_all()
