"""Timelines on the page."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import streamlit as st

from pimviz.app.components.mount import mount
from pimviz.app.panels.chart import HEIGHT
from pimviz.model.target import Target
from pimviz.timing.deadlock import Deadlock
from pimviz.views.bars import Timeline
from pimviz.views.palette import SAMPLE_COLOURS
from pimviz.views.results import Result
from pimviz.views.timeline import deadlock_timeline, fill_timeline, steady_timeline

# The toolbar, axis, legend and note; and the most that a row can use.
_CHROME, _TALLEST_ROW = 92, 48


def bars_panel(
    timeline: Timeline,
    *,
    key: str,
    height: int = HEIGHT,
    on_click: Callable[[int], object] | None = None,
    chosen: Sequence[int] = (),
    phase: Literal["steady", "fill"] | None = None,
    on_phase: Callable[[str], object] | None = None,
) -> None:
    """Any timeline, at most `height` pixels tall, with the `chosen` bars lit.

    `on_click` gets the bar that was clicked, or an arrow's target. With a `phase`, the toolbar offers both.
    """
    offered = {
        "kind": True,
        "stage": any(row.colour and row.core is not None for row in timeline.rows),
        "sample": bool(np.any(timeline.bars["sample"] > 0)),
    }
    data = {
        "timeline": timeline,
        "height": min(height, max(_CHROME + _TALLEST_ROW * len(timeline.rows), 240)),
        "phase": phase,
        "colourings": [name for name, useful in offered.items() if useful],
        "sample_colours": SAMPLE_COLOURS,
        "chosen": list(chosen),
        "reports_clicks": on_click is not None,
    }
    handlers = {"click": on_click, "phase": on_phase}
    mount("timeline", data, key=key, on={event: handler for event, handler in handlers.items() if handler})


@st.fragment
def timeline_panel(result: Result, target: Target, *, key: str = "timeline", height: int = HEIGHT) -> None:
    """The steady state, or the fill when the user asks for it."""
    kept = f"{key}_phase"
    filling = st.session_state.get(kept) == "fill"
    bars_panel(
        fill_timeline(result, target) if filling else steady_timeline(result),
        key=key,
        height=height,
        phase="fill" if filling else "steady",
        on_phase=lambda phase: st.session_state.update({kept: phase}),
    )


def deadlock_panel(deadlock: Deadlock, *, key: str = "deadlock", height: int = HEIGHT) -> None:
    """The run up to a deadlock, with its loop marked."""
    bars_panel(deadlock_timeline(deadlock), key=key, height=height)
