"""Pictures of any result: Plotly figures, SVG and Perfetto traces."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from pimviz.api.framing import Length, TimeRange, framing_of
from pimviz.api.inputs import TargetSource, load_target, tell
from pimviz.api.schedules import evaluation_in
from pimviz.design.sweep.points import Sweep
from pimviz.kernel.build import KernelBuild
from pimviz.model.errors import InputError
from pimviz.model.periodic import PeriodicGraph
from pimviz.model.units import listed
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.search.guided import SearchResult
from pimviz.teaching.grading import Grading
from pimviz.timing.period.deadlock import Deadlock
from pimviz.timing.ratio.solver import cycle_ratio
from pimviz.timing.result import Timing
from pimviz.views import catalogue
from pimviz.views.grades import spread_chart
from pimviz.views.kernel.timeline import kernel_timeline
from pimviz.views.pipeline import compare as comparing
from pimviz.views.pipeline.compare import Comparison, causes_chart, whole_timeline
from pimviz.views.pipeline.cycle import periodic_cycle, ring_chart
from pimviz.views.pipeline.sweep import sweep_charts
from pimviz.views.render.chart import Chart
from pimviz.views.render.framing import SCREEN, Framing
from pimviz.views.render.palette import Theme
from pimviz.views.render.svg import to_svg
from pimviz.views.timeline.bars import Timeline
from pimviz.views.timeline.bars_chart import bars_chart
from pimviz.views.timeline.by_layer import by_layer
from pimviz.views.timeline.perfetto import perfetto_trace
from pimviz.views.timeline.program import deadlock_timeline
from pimviz.views.timeline.zoom import exportable

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Timed: TypeAlias = SearchResult | Evaluation | Timing
HasTimeline: TypeAlias = Timed | Deadlock | KernelBuild | Comparison
Drawable: TypeAlias = HasTimeline | Sweep | PeriodicGraph | Grading


def _timeline(result: object) -> Timeline:
    if isinstance(result, Timed):
        return catalogue.timeline_of(result)
    if isinstance(result, Deadlock):
        return deadlock_timeline(result)
    if isinstance(result, KernelBuild):
        return kernel_timeline(result)
    if isinstance(result, Comparison):
        return result.timeline
    raise InputError(
        f"a {type(result).__name__} has no timeline. Give what schedule, evaluate or simulate returns."
    )


def charts(
    result: Drawable, target: TargetSource | None = None, framing: Framing = SCREEN
) -> Mapping[str, Callable[[], Chart]]:
    """How to draw each view of a result, by name."""
    if isinstance(result, Timed):
        return catalogue.charts_of(result, None if target is None else load_target(target), framing)
    if isinstance(result, Sweep):
        return sweep_charts(result)
    if isinstance(result, Grading):
        return {"spread": partial(spread_chart, result)}
    if isinstance(result, PeriodicGraph):
        return {"cycle": lambda: ring_chart(periodic_cycle(result, cycle_ratio(result)))}
    timeline = _timeline(result)

    def whole() -> Timeline:
        return whole_timeline(result) if isinstance(result, Comparison) else timeline

    views: dict[str, Callable[[], Chart]] = {"timeline": lambda: bars_chart(whole(), framing)}
    if timeline.layers:
        views["layer-timeline"] = lambda: bars_chart(by_layer(whole()), framing)
    if isinstance(result, Comparison):
        views["causes"] = partial(causes_chart, result)
    return views


def _chart(
    result: Drawable, view: str | None, target: TargetSource | None, theme: str, framing: Framing
) -> Chart:
    if theme not in ("light", "dark"):
        raise InputError(f"there is no theme called {theme!r}. Use 'light' or 'dark'.")
    views = charts(result, target, framing)
    view = view or ("timeline" if "timeline" in views else next(iter(views)))
    if view not in views:
        raise InputError(f"this result has no view called {view!r}. It has {listed([*views], len(views))}.")
    if framing.time and view not in catalogue.TIMELINES:
        raise InputError(f"the view {view!r} has no axis of time. Leave the time out, or draw a timeline.")
    return framing.fit(views[view]())


def compare(before: Timed, after: Timed) -> Comparison:
    """Two schedules or programs side by side: aligned timelines, moved tasks, and the change by cause."""
    old, new = (side if isinstance(side, Timing) else evaluation_in(side) for side in (before, after))
    return comparing.compare(old, new)


def figure(
    result: Drawable,
    view: str | None = None,
    *,
    target: TargetSource | None = None,
    theme: Theme = "light",
    time: TimeRange | None = None,
) -> "Figure":
    """A Plotly figure of a result, by default its timeline. Raises InputError, listing the views that it has.

    A search has `stages`, `timeline`, `fill`, `cycle`, `chip`, `tree` and `progress`, and a sweep `latency`
    and `cores`. A network also has `layers` and `layer-timeline`. The `fill` of a program's timing needs its
    `target`. `time` is the stretch of a timeline to show, as (0, 2e6) or "0:2ms".
    """
    from pimviz.views.render.figure import to_plotly

    return to_plotly(_chart(result, view, target, theme, framing_of(None, None, time)), theme)


def svg(
    result: Drawable,
    view: str | None = None,
    *,
    target: TargetSource | None = None,
    theme: Theme = "light",
    time: TimeRange | None = None,
    width: Length | None = None,
    height: Length | None = None,
) -> str:
    """The same picture as `figure`, as the text of an SVG file.

    With a `width` or a `height` it is made for print: of that size, with text of 7 to 8 points, and no title.
    """
    return to_svg(_chart(result, view, target, theme, framing_of(width, height, time)), theme)


def pdf_converter() -> Callable[[str], bytes]:
    """Raises InputError if it is not installed."""
    try:
        from vl_convert import svg_to_pdf
    except ImportError:
        raise InputError("a PDF needs one more package. Install it with: pip install 'pimviz[pdf]'") from None
    return svg_to_pdf


def pdf(
    result: Drawable,
    view: str | None = None,
    *,
    target: TargetSource | None = None,
    time: TimeRange | None = None,
    width: Length = "column",
    height: Length | None = None,
) -> bytes:
    """The same picture as `svg` makes for print, with its font embedded. Raises InputError."""
    svg_to_pdf = pdf_converter()
    picture = svg(result, view, target=target, time=time, width=width, height=height)
    # The converter takes a pixel for a point, where SVG has 96 of them to 72 points.
    return svg_to_pdf(
        re.sub(r'="([\d.]+)mm"', lambda size: f'="{float(size[1]) * 0.75}mm"', picture, count=2)
    )


def trace(result: HasTimeline) -> str:
    """A result's timeline as the text of a trace that Perfetto opens. Raises InputError."""
    if (timeline := exportable(whole := _timeline(result))) is not whole:
        tell(f"The trace holds the first {len(timeline.bars):,} of the timeline's {len(whole.bars):,} bars.")
    return perfetto_trace(timeline)
