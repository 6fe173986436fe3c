"""The chip on the page."""

from pimviz.app.components.mount import mount
from pimviz.app.panels.chart import HEIGHT, chart_data
from pimviz.pipeline.evaluate import Evaluation
from pimviz.views.chip import chip_chart, chip_view
from pimviz.views.palette import CAUSE_COLOURS


def chip_panel(evaluation: Evaluation, *, key: str = "chip", height: int = HEIGHT) -> None:
    """The mesh, beside the weights and tasks of the selected core."""
    view = chip_view(evaluation)
    data = {name: getattr(view, name) for name in ("cores", "weight_capacity", "weight_unit")}
    data |= {"chart": chart_data(chip_chart(view)), "causes": CAUSE_COLOURS.items(), "height": height}
    mount("chip", data, key=key)
