"""The picture of a matrix holds every weight once."""

import numpy as np
import pytest

import pimviz
from pimviz.network.mapping import LayerMapping
from pimviz.network.tiling import layout_of
from pimviz.views.layers.matrix import matrix_picture


@pytest.mark.parametrize(
    ("model", "layer", "fields"),
    [
        ("resnet18", "conv1", {}),
        ("resnet18", "conv1", {"windows": (2, 3)}),
        ("resnet18", "layer1.0.conv1", {"windows": (2, 2)}),
        ("mobilenet", "block1.depthwise", {"packed": 8, "windows": (1, 2)}),
    ],
)
def test_each_weight_is_drawn_once_and_on_a_crossbar(model, layer, fields):
    layer, target = pimviz.load(model).layer(layer), pimviz.load_target("pimcomp")
    matrix = layer.matrix
    mapping = LayerMapping(tile=(matrix.height, matrix.groups * matrix.width), **fields)
    picture, layout = matrix_picture(layer, mapping, target), layout_of(layer, mapping, target)
    down, across = picture.crossbar
    cells = np.zeros((len(picture.groups) * down, max(picture.groups) * across), int)
    for top, bottom, left, right, _ in picture.patches:
        assert right <= picture.groups[top // down] * across and top // down == (bottom - 1) // down
        cells[top:bottom, left:right] += 1
    alike = matrix.groups // mapping.packed
    assert cells.max() == 1 and sum(picture.groups) * alike == layout.crossbars
    assert cells.sum() * alike == np.prod(mapping.windows) * matrix.groups * matrix.height * matrix.width
