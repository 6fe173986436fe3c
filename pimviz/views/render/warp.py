"""Marks moved along an axis whose rows or columns are not all of one size."""

from collections.abc import Callable

from pimviz.views.render.chart import Area, Box, Line, Mark

Scale = Callable[[float], float]


def warped(mark: Mark, x: Scale = float, y: Scale = float) -> Mark:
    if isinstance(mark, Box):
        return mark._replace(x0=x(mark.x0), x1=x(mark.x1), y0=y(mark.y0), y1=y(mark.y1))
    if isinstance(mark, Line | Area):
        return mark._replace(points=[(x(across), y(up)) for across, up in mark.points])
    return mark._replace(x=x(mark.x), y=y(mark.y))
