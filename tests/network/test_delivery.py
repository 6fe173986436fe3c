"""Every task is sent what it needs. The oracle runs the model, and sees which outputs each input changes."""

from itertools import product
from math import ceil, prod

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from onnx.reference import ReferenceEvaluator

from pimviz.network.bands import bands_of, narrowed
from pimviz.network.mapping import LayerMapping
from pimviz.network.reach import Needs, Supply
from pimviz.network.tiling import layout_of, with_tiles
from tests.network.models import MVM_NS, bytes_between, chip, graph_of, model, network, read


@st.composite
def convolutions(draw):
    def pair(low, high):
        return [draw(st.integers(low, high)) for _ in range(2)]

    size, kernel, strides, dilations, pads = (
        pair(1, 12),
        pair(1, 4),
        pair(1, 3),
        pair(1, 3),
        pair(0, 2) + pair(0, 2),
    )
    spans = [size[at] + pads[at] + pads[at + 2] - (kernel[at] - 1) * dilations[at] - 1 for at in range(2)]
    assume(min(spans) >= 0)
    out = [span // stride + 1 for span, stride in zip(spans, strides, strict=True)]
    copies = {"a": draw(st.integers(1, prod(size))), "b": draw(st.integers(1, min(prod(out), 20)))}
    return size, kernel, strides, dilations, pads, out, draw(st.integers(1, 3)), pair(1, 6), copies


def tasks_and_boxes(net, target, copies, graph, name):
    """Each task of a layer that holds weights, with its band and its tile."""
    layer = net.layer(name)
    mappings = with_tiles(net, target, {each: LayerMapping(copies=n) for each, n in copies.items()})
    tiles = layout_of(layer, mappings[name], target).tiles
    tasks = [task for task in graph.tasks if task.layer == name and task.weights]
    return zip(tasks, product(bands_of(layer, copies[name]), tiles), strict=True)


@settings(derandomize=True, max_examples=120, deadline=None)
@given(convolutions(), st.integers(2, 12))
def test_tiles_and_copies_conserve_work_and_get_exactly_their_rows(case, capacity):
    size, kernel, strides, dilations, pads, out, groups, (inputs, outputs), copies = case
    net = network(
        f"float[1,2,{size[0]},{size[1]}] x",
        f"""a = Conv(x, v)
        b = Conv<group={groups}, strides={strides}, dilations={dilations}, pads={pads}>(a, w)""",
        v=(groups * inputs, 2, 1, 1),
        w=(groups * outputs, inputs, *kernel),
    )
    target = chip(cores=4096, capacity=capacity, vector_lanes=1, element_bytes=2)
    graph = graph_of(net, target, **copies)
    consumers = list(tasks_and_boxes(net, target, copies, graph, "b"))

    crossbars = groups * ceil(inputs * prod(kernel) / 4) * ceil(outputs / 4)
    held = [sum(task.weights.values()) for task, _ in consumers]
    assert sum(held) == crossbars * copies["b"]
    assert max(held) <= capacity
    assert sum(n * task.cost_ns for n, (task, _) in zip(held, consumers, strict=True)) == (
        crossbars * prod(out) * MVM_NS
    )
    assert sum(task.store_bytes for task in graph.tasks) == 2 * groups * outputs * prod(out)

    def under(axis, positions):
        taps = range(kernel[axis])
        return {at * strides[axis] + tap * dilations[axis] - pads[axis] for at in positions for tap in taps}

    sent = bytes_between(graph)
    for producer, (made, made_tile) in tasks_and_boxes(net, target, copies, graph, "a"):
        for consumer, (band, tile) in consumers:
            channels = len(set(tile.inputs) & set(made_tile.outputs))
            rows, columns = (len(under(axis, band[2 + axis]) & set(made[2 + axis])) for axis in range(2))
            elements = sent.get((producer.id, consumer.id), 0) // 2
            assert elements >= channels * rows * columns
            # An image of one row is sent even to a band that lies wholly in the padding.
            assert elements <= channels * (rows if size[0] > 1 else 1) * len(made[3])


def dependencies(made, shape):
    """Whether each element of the input changes each element of the output."""
    run = ReferenceEvaluator(made).run
    changed = []
    for at in range(prod(shape)):
        x = np.zeros(prod(shape), np.float32)
        x[at] = 1
        changed.append(run(None, {"x": x.reshape(shape)})[0] != 0)
    return np.array(changed)


def delivered(net, layer, box):
    """The elements of the input that reach a box of a layer's outputs, through every layer between."""
    source = net.layers[0]
    mask = np.zeros(source.shape, bool)
    if layer is source:
        mask[np.ix_(*box)] = True
    for use in layer.reads:
        wanted, matrix, producer = box, layer.matrix, net.layer(use.source)
        if use.operand:
            outputs, inputs = box[matrix.axis], matrix.height // matrix.taps
            groups = range(outputs[0] // matrix.width, outputs[-1] // matrix.width + 1)
            wanted = narrowed(box, matrix.axis, range(groups.start * inputs, groups.stop * inputs))
        boxes = bands_of(producer, min(3, producer.most_copies))
        if producer.matrix:
            boxes = [
                narrowed(band, producer.matrix.axis, range(producer.shape[producer.matrix.axis]))
                for band in boxes
            ]
        for held, piece in Supply(producer, dict(enumerate(boxes))).pieces(
            Needs(use, producer).of(wanted).indices
        ):
            assert all(set(part) <= set(whole) for part, whole in zip(piece, boxes[held], strict=True))
            if producer is source:
                mask[np.ix_(*piece)] = True
            else:
                mask |= delivered(net, producer, tuple(range(part[0], part[-1] + 1) for part in piece))
    return mask


DEPTHWISE = "y = Conv<group={0}, pads=[1,0,1,0]>(m, w{0})"
# Each case: whether nothing but what is needed may be sent, and the model.
CASES = {
    "same upper": (True, 'y = Conv<auto_pad="SAME_UPPER", strides=[2,1], group=4>(x, w4)'),
    "same lower": (True, 'y = Conv<auto_pad="SAME_LOWER", strides=[2,1], group=4>(x, w4)'),
    "pool": (True, "y = MaxPool<kernel_shape=[3,1], strides=[2,1], ceil_mode=1>(x)"),
    "shuffle": (
        True,
        "g = Reshape(x, grouped)\nt = Transpose<perm=[0,2,1,3,4]>(g)\nm = Reshape(t, image)\n"
        + DEPTHWISE.format(4),
    ),
    "split and join": (
        True,
        "a, b = Split<axis=1>(x, one_three)\nm = Concat<axis=1>(b, a)\n" + DEPTHWISE.format(4),
    ),
    "join rows": (True, "m = Concat<axis=2>(x, x)\n" + DEPTHWISE.format(4)),
    "every other row": (True, "m = Slice(x, one, far, two, two)\n" + DEPTHWISE.format(4)),
    "upside down": (True, "m = Slice(x, back, before, two, back)\n" + DEPTHWISE.format(4)),
    "some channels": (True, "m = Gather<axis=1>(x, picked)\n" + DEPTHWISE.format(2)),
    "zero pad": (True, "m = Pad(x, margins)\n" + DEPTHWISE.format(4)),
    "mirror pad": (True, 'm = Pad<mode="reflect">(x, margins)\n' + DEPTHWISE.format(4)),
    "tile": (True, "m = Tile(x, twice)\n" + DEPTHWISE.format(4)),
    "rows as columns": (False, "m = Transpose<perm=[0,1,3,2]>(x)\n" + DEPTHWISE.format(4)),
    "depth to space": (False, "m = DepthToSpace<blocksize=2>(x)\n" + DEPTHWISE.format(1)),
    "pixel shuffle": (False, 'm = DepthToSpace<blocksize=2, mode="CRD">(x)\n' + DEPTHWISE.format(1)),
    "space to depth": (False, "m = SpaceToDepth<blocksize=2>(x)\n" + DEPTHWISE.format(16)),
    "regrouped": (False, "m = Reshape(x, other)\n" + DEPTHWISE.format(2)),
    "transposed": (True, "y = ConvTranspose<strides=[2,1], pads=[1,0,1,0]>(x, wt)"),
    "transposed, dilated": (False, "y = ConvTranspose<strides=[2,1], dilations=[2,1]>(x, wt)"),
    "transposed, same": (True, 'y = ConvTranspose<strides=[2,1], auto_pad="SAME_UPPER">(x, wt)'),
    "nearest": (True, 'y = Resize(x, "", doubled)'),
    "linear": (False, 'y = Resize<mode="linear">(x, "", doubled)'),
    "corners": (
        False,
        'y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, "", "", uneven)',
    ),
    "shrunk": (False, 'y = Resize<mode="cubic">(x, "", "", small)'),
    "tokens": (False, "t = Reshape(x, flat)\nm = Transpose<perm=[0,2,1]>(t)\ny = MatMul(m, square)"),
}
CONSTANTS = {
    **{f"w{groups}": (groups, 1, 3, 1) for groups in (1, 2, 4, 16)},
    "wt": (4, 1, 3, 1),
    "square": (4, 4),
    "grouped": [1, 2, 2, 8, 2],
    "image": [1, 4, 8, 2],
    "other": [1, 2, 4, 8],
    "flat": [1, 4, 16],
    "one_three": [1, 3],
    "one": [1],
    "two": [2],
    "far": [2**62],
    "back": [-1],
    "before": [-99],
    "picked": [3, 0],
    "margins": [0, 0, 2, 0, 0, 0, 1, 0],
    "twice": [1, 1, 2, 1],
    "doubled": np.float32([1, 1, 2, 1]),
    "uneven": [1, 4, 19, 2],
    "small": [1, 4, 3, 2],
}


@pytest.mark.parametrize("case", CASES)
def test_each_band_is_sent_all_that_changes_it(case):
    exact, body = CASES[case]
    made = model("float[1,4,8,2] x", body, **CONSTANTS)
    net, changes = read(made), dependencies(made, (1, 4, 8, 2))
    layer = net.layers[-1]
    assert not net.notes
    assert layer.most_copies > 1
    for copies in (3, layer.shape[layer.bands[0]]):
        for band, channel in product(bands_of(layer, copies), range(layer.shape[1])):
            box = band if 1 in layer.bands else narrowed(band, 1, range(channel, channel + 1))
            needed = changes[np.ix_(range(len(changes)), *box)].reshape(len(changes), -1).any(axis=1)
            sent = delivered(net, layer, box).ravel()
            assert (sent == needed).all() if exact else (sent >= needed).all()
