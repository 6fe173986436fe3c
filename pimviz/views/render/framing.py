"""The size at which a figure is printed, and the stretch of time that it shows."""

from dataclasses import dataclass, replace

from pimviz.views.render.chart import Chart

# So that the usual text of a chart, 12 and 11 pixels high, prints at 8 and 7.3 points.
PIXELS_A_MM = 4.25
_LEGEND = 50


@dataclass(frozen=True)
class Framing:
    """With no width, a chart is drawn for a screen. With one, it is drawn for print."""

    width_mm: float | None = None
    height_mm: float | None = None
    time: tuple[float, float] | None = None

    @property
    def width(self) -> int:
        return round(self.width_mm * PIXELS_A_MM) if self.width_mm else 1000

    @property
    def height(self) -> int | None:
        """About the pixels that are left for the plot and its axes."""
        return round(self.height_mm * PIXELS_A_MM) - _LEGEND if self.height_mm else None

    def fit(self, chart: Chart) -> Chart:
        if not self.width_mm:
            return chart
        shrunk = max(round(chart.height * self.width / chart.width), min(chart.height, 210))
        height = self.height or min(shrunk, chart.height)
        return replace(chart, width=self.width, height=height, printed_mm=(self.width_mm, self.height_mm))


SCREEN = Framing()
