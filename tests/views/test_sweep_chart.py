from dataclasses import replace

import pytest

from pimviz.design.sweep.points import Sweep
from pimviz.views.pipeline.sweep import sweep_chart
from pimviz.views.render.chart import Dot, Label, Line
from pimviz.views.render.svg import to_svg
from tests.views.cases import swept


@pytest.mark.parametrize(("against", "field"), [("latency", "latency_ns"), ("cores", "cores")])
def test_every_point_that_fits_is_drawn_and_none_lies_under_the_steps(against, field):
    sweep, marks = swept(), sweep_chart(swept(), against).marks
    dots = {mark[:2]: mark for mark in marks if isinstance(mark, Dot)}
    assert set(dots) == {(getattr(point, field), point.period.ns) for point in sweep.points if point.period}
    for position in sweep.front:
        point = sweep.points[position]
        assert dots[getattr(point, field), point.period.ns].pick.item in sweep.front
    for corner in (corner for mark in marks if isinstance(mark, Line) for corner in mark.points):
        assert not any(x < corner[0] and y < corner[1] for x, y in dots)


def test_a_name_does_not_lie_on_a_neighbour_of_its_point():
    point = swept().points[swept().front[0]]

    def at(latency_ns, ns):
        return replace(point, latency_ns=latency_ns, period=replace(point.period, ns=ns))

    def shift(*points):
        return next(m.shift for m in sweep_chart(Sweep({}, points, (0,))).marks if isinstance(m, Label))

    assert shift(at(1_000, 100), at(9_000, 200)) == (8, -9)
    assert shift(at(1_000, 100), at(9_000, 200), at(1_200, 105)) == (8, 9)


def test_each_context_has_a_front_of_its_own():
    point = swept().points[swept().front[0]]
    figures = [(8, 1_000, 200), (8, 2_000, 100), (64, 3_000, 600), (64, 4_000, 300), (64, 5_000, 700)]
    points = [
        replace(point, values={"context": context}, latency_ns=latency, period=replace(point.period, ns=ns))
        for context, latency, ns in figures
    ]
    chart = sweep_chart(Sweep.of({"context": (8, 64)}, points))
    lines = [(mark.points[0], mark.points[-1]) for mark in chart.marks if isinstance(mark, Line)]
    assert lines == [((1_000, 200), (2_000, 100)), ((3_000, 600), (4_000, 300))]
    assert [key.text for key in chart.legend] == ["front at context 8", "front at context 64", "beaten"]


def test_points_that_cannot_be_drawn_are_accounted_for():
    misfits = tuple(point for point in swept().points if point.misfit)
    assert f"{len(misfits)} of 8 points did not fit" in sweep_chart(swept(), "cores").note
    assert misfits[0].misfit in sweep_chart(swept(), "cores").note
    assert "did not fit" in to_svg(sweep_chart(Sweep({}, misfits, ()), "cores"))
