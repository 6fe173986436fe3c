"""Critical cycles on the page."""

from pimviz.app.panels.chart import chart_data
from pimviz.app.panels.timeline import bars_panel, timeline_heights
from pimviz.app.server.mount import mount
from pimviz.model.periodic import PeriodicGraph
from pimviz.timing.ratio.solver import CycleRatio
from pimviz.views.pipeline.cycle import CycleView, critical_cycle, periodic_cycle, ring_chart
from pimviz.views.results import Result
from pimviz.views.timeline.bars import Timeline
from pimviz.views.timeline.program import steady_timeline


def cycle_panel(result: Result, *, key: str = "cycle") -> None:
    """The ring and its steps, over a timeline on which a clicked step is found."""
    drawn_cycle_panel(critical_cycle(result), steady_timeline(result), key=key)


def drawn_cycle_panel(view: CycleView, timeline: Timeline, *, key: str = "cycle") -> None:
    _show(view, key, 270)
    # It starts near the window's edge, so it is scrolled to and not fitted.
    bars_panel(timeline, key=f"{key}_timeline", height=timeline_heights(timeline, 320)[1])


def periodic_panel(graph: PeriodicGraph, ratio: CycleRatio, *, key: str = "periodic") -> None:
    view = periodic_cycle(graph, ratio)
    _show(view, key, min(max(40 + 24 * view.steps, 300), 520))


def _show(view: CycleView, key: str, height: int) -> None:
    ring = ring_chart(view)
    fields = "title", "note", "findings", "parts", "entries", "steps", "layers"
    data = {name: getattr(view, name) for name in fields}
    stage_keys = [entry for entry in ring.legend if entry.shape == "line"]
    mount("cycle", data | {"ring": chart_data(ring), "stage_keys": stage_keys, "height": height}, key=key)
