"""Timelines on the page."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import streamlit as st

from pimviz.app.panels.chart import TALL
from pimviz.app.server.mount import mount
from pimviz.app.server.stretches import offer, stretch_data
from pimviz.timing.period.deadlock import Deadlock
from pimviz.views.render.palette import FAINT, LAYER_COLOURS, SAMPLE_COLOURS
from pimviz.views.timeline.bars import MOST_ARROWS, Timeline
from pimviz.views.timeline.by_layer import by_layer
from pimviz.views.timeline.program import Phase, deadlock_timeline
from pimviz.views.timeline.zoom import Zoom, needs_zoom

# The toolbar, axis, legend and note; and the most that a row can use.
_CHROME, _TALLEST_ROW = 92, 48
# With more rows than this, a network's timeline opens by layer.
_MANY_ROWS = 40

Version = tuple[str, int] | None
_Handlers = Mapping[str, Callable[[Any], object]]

_ZOOMS: WeakKeyDictionary[Timeline, tuple[Zoom, dict[str, object]]] = WeakKeyDictionary()


def timeline_heights(timeline: Timeline, most: int = TALL) -> tuple[int, int]:
    """The least and most that it takes of the window. Many cores keep a pixel each."""
    rows = len(timeline.rows)
    most = min(most, max(_CHROME + _TALLEST_ROW * rows, 240))
    return min(most, max(160 + min(rows, 100) * (not timeline.layers), 200)), most


def bars_data(timeline: Timeline, height: int | None = None) -> dict[str, object]:
    """What the timeline component needs. It is `height` pixels tall, or else fitted to the window."""
    offered = {
        "kind": True,
        "stage": any(row.colour and row.core is not None for row in timeline.rows),
        "layer": bool(timeline.layers),
        "sample": bool(np.any(timeline.bars["sample"] > 0)),
    }
    return {
        "timeline": timeline,
        "by_layer": by_layer(timeline) if timeline.layers else None,
        "large": len(timeline.rows) > _MANY_ROWS,
        "most_arrows": MOST_ARROWS,
        "heights": (height, height) if height else timeline_heights(timeline),
        "phase": None,
        "colourings": [name for name, useful in offered.items() if useful],
        "sample_colours": SAMPLE_COLOURS,
        "layer_colours": LAYER_COLOURS,
        "other_colour": FAINT,
        "chosen": [],
        "reports_clicks": False,
    }


def bars_panel(timeline: Timeline, *, key: str, height: int | None = None) -> None:
    """Any timeline, `height` pixels tall or else fitted to the window."""
    _mount(timeline, bars_data(timeline, height), key, {})


def _mount(timeline: Timeline, data: dict[str, object], key: str, on: _Handlers) -> None:
    """A very large timeline is sent as seen from afar, and the browser fetches what it zooms in on."""
    if needs_zoom(timeline):
        if timeline not in _ZOOMS:
            # The copy lets the original be collected, and its entry with it.
            zoom = Zoom(replace(timeline))
            _ZOOMS[timeline] = zoom, stretch_data(zoom, offer(zoom), *timeline.window)
        # The session keeps it on offer for as long as it is shown.
        st.session_state[f"{key}_zoom"], from_afar = _ZOOMS[timeline]
        data = data | from_afar
    mount("timeline", data, key=key, on=on)


def timeline_data(timeline: Timeline, phase: Phase, version: Version) -> dict[str, object]:
    """What `timeline_panel` sends. `version` orders it against what was shown ahead of a rerun."""
    return bars_data(timeline) | {"phase": phase, "version": version}


@st.fragment
def timeline_panel(
    timeline_of: Callable[[Phase], Timeline], *, key: str = "timeline", version: Version = None
) -> None:
    """The steady state, or the fill when the user asks for it."""
    kept = f"{key}_phase"
    shown = st.session_state.get(kept, "steady")
    timeline = timeline_of(shown)
    data = timeline_data(timeline, shown, version)
    _mount(timeline, data, key, {"phase": lambda phase: st.session_state.update({kept: phase})})


def deadlock_panel(deadlock: Deadlock, *, key: str = "deadlock") -> None:
    """The run up to a deadlock, with its loop marked."""
    bars_panel(deadlock_timeline(deadlock), key=key)
