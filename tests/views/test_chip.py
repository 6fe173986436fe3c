import re
from dataclasses import replace

import pytest

import pimviz
from pimviz.hardware.topology import link_matrix
from pimviz.pipeline.evaluate import evaluate
from pimviz.views.pipeline.chip import chip_chart, chip_view, hop_traffic
from pimviz.views.render.chart import Box, Line
from pimviz.views.render.palette import CAUSE_COLOURS, PANEL
from tests.support import mesh_target
from tests.views.cases import five_tasks, many_tasks


def test_a_core_shows_its_weights_time_and_traffic():
    view = chip_view(five_tasks())
    first = view.cores[0]
    assert (first.stage, first.weights) == (0, [("w load", 1), ("w left", 1)])
    assert first.fill == pytest.approx(2 / 3)
    assert first.utilisation == pytest.approx(1300 / five_tasks().timing.period.ns)
    assert (first.sent_bytes, first.received_bytes, first.memory_bytes) == (640, 0, 640)
    assert view.traffic == {(0, 1): 640, (2, 3): 640}


def test_traffic_goes_along_the_row_and_then_the_column():
    view = replace(chip_view(five_tasks()), columns=3, traffic={(0, 5): 10, (4, 2): 1})
    assert hop_traffic(view) == {(0, 1): 10, (1, 2): 10, (2, 5): 11, (4, 5): 1}


def test_the_hops_carry_every_byte_as_far_as_the_mesh_is_long():
    view, distance = chip_view(many_tasks()), link_matrix(many_tasks().target)
    assert hop_traffic(view).total() == sum(size * distance[pair] for pair, size in view.traffic.items()) > 0


@pytest.mark.parametrize("links", [{"mesh": [5, 1], "hop_ns": 1}, [[2] * 5] * 5])
def test_every_core_has_a_tile_and_every_transfer_a_line(links):
    case = five_tasks()
    marks = chip_chart(chip_view(evaluate(case.graph, case.schedule, mesh_target(5, link_ns=links)))).marks
    tiles = {(mark.x0, mark.y0): mark.pick.core for mark in marks if isinstance(mark, Box) and mark.pick}
    assert list(tiles.values()) == [0, 1, 2, 3, 4]
    assert len([mark for mark in marks if isinstance(mark, Line) and "640 B" in mark.tip]) == 2


def test_no_background_of_a_large_chips_figure_hides_a_core():
    result = pimviz.evaluate("mobilenet")
    for width in ("column", "page", "100mm"):
        paths = re.findall(r'<path [^>]*stroke="([^"]+)"', pimviz.svg(result, "chip", width=width))
        backgrounds = [at for at, colour in enumerate(paths) if colour == PANEL.on("light")]
        assert len(backgrounds) > 1 and max(backgrounds) < paths.index(CAUSE_COLOURS["compute"].on("light"))
