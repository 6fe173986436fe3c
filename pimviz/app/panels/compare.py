"""Two schedules on the page."""

import streamlit as st

from pimviz.app.components.mount import mount
from pimviz.app.panels.chart import HEIGHT, chart_data
from pimviz.app.panels.timeline import bars_panel
from pimviz.pipeline.evaluate import Evaluation
from pimviz.views.compare import causes_chart, compare

_MOST_MOVES = 500


def compare_panel(
    before: Evaluation,
    after: Evaluation,
    names: tuple[str, str] = ("Before", "After"),
    *,
    key: str = "compare",
    height: int = HEIGHT,
) -> None:
    """What changed and what moved, beside the two timelines on one axis."""
    comparison = compare(before, after, names)
    # Twice the rows need more room than one timeline.
    height = max(height, min(2 * height, 130 + 2 * len(comparison.timeline.rows)))
    changes, timelines = st.columns([3, 7])
    with changes:
        moves = {"moves": comparison.moves[:_MOST_MOVES], "moved": len(comparison.moves)}
        mount("compare", {"chart": chart_data(causes_chart(comparison)), **moves, "height": height}, key=key)
    with timelines:
        bars_panel(comparison.timeline, key=f"{key}_timeline", height=height)
