"""Every picture of a result, by name."""

from collections.abc import Callable

from pimviz.model.target import Target
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.search.guided import SearchResult
from pimviz.timing.instructions.result import InstructionTiming
from pimviz.views.energy.charts import area_chart, energy_chart, layer_energy_chart
from pimviz.views.layers.critical import critical_chart
from pimviz.views.pipeline.chip import chip_chart, chip_view
from pimviz.views.pipeline.cycle import critical_cycle, ring_chart
from pimviz.views.pipeline.stages_chart import stages_chart
from pimviz.views.pipeline.tree import tree_view
from pimviz.views.pipeline.tree_chart import progress_chart, tree_chart
from pimviz.views.render.chart import Chart
from pimviz.views.render.framing import SCREEN, Framing
from pimviz.views.results import Result, power_in, timing_of
from pimviz.views.timeline.bars import Timeline
from pimviz.views.timeline.bars_chart import bars_chart
from pimviz.views.timeline.by_layer import by_layer
from pimviz.views.timeline.program import fill_timeline, steady_timeline

VIEWS = (
    "stages",
    "layers",
    "layer-timeline",
    "timeline",
    "fill",
    "cycle",
    "chip",
    "energy",
    "layer-energy",
    "area",
    "tree",
    "progress",
)
TIMELINES = ("layer-timeline", "timeline", "fill")


def timed(result: SearchResult | Result) -> Result:
    """The result itself, or the best schedule of a search."""
    return result.evaluation if isinstance(result, SearchResult) else result


def timeline_of(result: SearchResult | Result) -> Timeline:
    return steady_timeline(timed(result))


def charts_of(
    result: SearchResult | Result, target: Target | None = None, framing: Framing = SCREEN
) -> dict[str, Callable[[], Chart]]:
    """How to draw each view that this result has. A bare `Timing` has a fill only with its `target`."""
    best = timed(result)
    charts = {
        "timeline": lambda: bars_chart(steady_timeline(best), framing),
        "cycle": lambda: ring_chart(critical_cycle(best)),
    }
    if isinstance(best, Evaluation | InstructionTiming):
        target = best.target
        charts["chip"] = lambda: chip_chart(chip_view(best), framing.width)
    if isinstance(best, Evaluation):
        charts["stages"] = lambda: stages_chart(best, framing=framing)
        if best.graph.layer_labels:
            charts["layers"] = lambda: critical_chart(best, framing)
            charts["layer-timeline"] = lambda: bars_chart(by_layer(steady_timeline(best)), framing)
    if (power := power_in(best)) and power.energy_pj is not None:
        charts["energy"] = lambda: energy_chart(power, timing_of(best).period.exact is None, framing)
        if isinstance(best, Evaluation) and best.graph.layer_labels:
            charts["layer-energy"] = lambda: layer_energy_chart(best, framing)
    if power and power.area_mm2.by_part:
        charts["area"] = lambda: area_chart(power.area_mm2, framing)
    if target:
        charts["fill"] = lambda: bars_chart(fill_timeline(best, target), framing)
    if isinstance(result, SearchResult):
        charts["tree"] = lambda: tree_chart(tree_view(result.tree, result.bound))
        charts["progress"] = lambda: progress_chart(tree_view(result.tree, result.bound))
    return {view: charts[view] for view in VIEWS if view in charts}
