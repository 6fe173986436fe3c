"""Layers whose every element can be addressed: images or vectors, one a sample, and the ops of CNNs.

Their tasks are built from the very instructions that a program runs. Any other layer's are counted.
"""

from functools import lru_cache
from math import prod
from typing import NamedTuple

from pimviz.network.layers import Layer, LayerStep, Network

POOLS = ("MaxPool", "AveragePool")
GLOBAL_POOLS = ("GlobalMaxPool", "GlobalAveragePool")
PRODUCTS = ("Conv", "Gemm", "MatMul")
JOINS = ("Add", "Sum", "Sub", "Mul", "Max")
ACTIVATIONS = ("Relu", "LeakyRelu", "Clip", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish")
_FUSIBLE = (*JOINS, *ACTIVATIONS, "BatchNormalization", "Softmax")
_PLAIN_GEMM = {"alpha": 1, "beta": 1, "transA": 0}


class Image(NamedTuple):
    rows: int
    columns: int
    channels: int


@lru_cache(maxsize=1_024)
def image_of(shape: tuple[int, ...]) -> Image:
    """A tensor of one sample, with its channels on axis 1."""
    rows, columns = (1, 1, *shape[2:])[-2:]
    return Image(rows, columns, shape[1])


def tensor_shapes(layer: Layer) -> dict[str, tuple[int, ...]]:
    """The shape of each tensor that the layer reads or makes."""
    made = (*layer.shape[:2], *[1] * (len(layer.shape) - 2)) if layer.op in GLOBAL_POOLS else layer.shape
    return {step.tensor: made for step in layer.steps} | {read.tensor: read.shape for read in layer.reads}


def operand_of(layer: Layer, step: LayerStep, position: int = 0) -> Image:
    """One input of a step that has no `obstacle`, with its parts joined."""
    shapes = tensor_shapes(layer)
    images = [image_of(shapes[tensor]) for tensor in step.sources[position]]
    return images[0]._replace(channels=sum(image.channels for image in images))


def folded_step(layer: Layer) -> LayerStep | None:
    """The batch normalisation that is folded into the layer's weights and bias."""
    found = [step for step in layer.steps[1:2] if step.op == "BatchNormalization" and not step.elements]
    return found[0] if found else None


def has_bias(layer: Layer) -> bool:
    return bool(layer.matrix and (layer.matrix.bias or folded_step(layer)))


def obstacle(layer: Layer) -> str | None:
    """The op that keeps a layer from being written as instructions, if any does."""
    shapes = tensor_shapes(layer)
    if not layer.steps or layer.recurrent is not None:
        return layer.op
    if any(shape[:1] != (1,) or not 2 <= len(shape) <= 4 for shape in (layer.shape, *shapes.values())):
        return f"{layer.op} on other than one image or vector"
    for position, step in enumerate(layer.steps):
        if (
            step.behind
            or not step.tensor
            or any(name not in shapes for each in step.sources for name in each)
        ):
            return step.behind or step.op
        own = position == 0 and step.op in ("Input", *PRODUCTS, *POOLS, *GLOBAL_POOLS)
        if found := _own_obstacle(layer, step, shapes) if own else _fused_obstacle(layer, step, shapes):
            return found
    return None


def _own_obstacle(layer: Layer, step: LayerStep, shapes: dict[str, tuple[int, ...]]) -> str | None:
    if step.op == "Input":
        return None
    attributes, matrix = dict(step.attributes), layer.matrix
    if any(step.sources[1:]) or not step.sources[0] or (step.op in PRODUCTS and matrix is None):
        return f"{step.op} whose weights are not a constant second input"
    if len({image_of(shapes[tensor])[:2] for tensor in step.sources[0]}) > 1:
        return "Concat of tensors of unlike size"
    if step.op in ("Gemm", "MatMul"):
        assert matrix is not None
        plain = all(attributes.get(name, value) == value for name, value in _PLAIN_GEMM.items())
        whole = len(layer.shape) == 2 and prod(operand_of(layer, step)) == matrix.height
        return None if plain and whole else f"{step.op} on other than one unscaled vector"
    if attributes.get("ceil_mode") and attributes.get("count_include_pad"):
        return "AveragePool with both ceil_mode and count_include_pad"
    return None


def _fused_obstacle(layer: Layer, step: LayerStep, shapes: dict[str, tuple[int, ...]]) -> str | None:
    attributes, made = dict(step.attributes), image_of(shapes[step.tensor])
    if step.op in GLOBAL_POOLS and made[:2] == (1, 1) == image_of(layer.shape)[:2]:
        return None
    if step.op not in _FUSIBLE:
        return step.op
    if step.op not in JOINS and any(step.sources[1:]):
        return f"{step.op} whose parameters are not constant"
    for tensors in filter(None, step.sources):
        images = [image_of(shapes[tensor]) for tensor in tensors]
        sizes = {image[:2] for image in images}
        if sum(image.channels for image in images) != made.channels or sizes - {made[:2], (1, 1)}:
            return f"{step.op} of tensors of unlike shape"
    if step.op == "Clip":
        bounds = [attributes[name] for name in ("min", "max") if name in attributes]
        if len(bounds) < sum(map(bool, step.inputs[1:])):
            return "Clip whose bounds are not in the file"
        if any(bound % 1 for bound in bounds if abs(bound) < 2**31):
            return "Clip with bounds that are not whole numbers"
    return (
        "LeakyRelu with a slope above 1"
        if step.op == "LeakyRelu" and attributes.get("alpha", 0) > 1
        else None
    )


def channel_axes(network: Network) -> dict[str, tuple[int, str | None]]:
    """For each layer, the axis whose elements lie side by side in memory, and its obstacle."""
    found: dict[str, tuple[int, str | None]] = {}
    has_tokens = any(layer.matrix and len(layer.shape) > 2 and not layer.sliding for layer in network.layers)
    for layer in network.layers:
        blocked = obstacle(layer)
        if has_tokens and layer.op == "Input" and len(layer.shape) == 3 and 1 in layer.bands:
            blocked = "an input of tokens"
        for axis, earlier in (found[read.source] for read in layer.reads):
            blocked = blocked or (earlier if axis != 1 else None)
        image = (
            layer.sliding or not blocked or (len(layer.shape) > 2 and layer.bands and 1 not in layer.bands)
        )
        found[layer.name] = layer.matrix.axis if layer.matrix else 1 if image else -1, blocked
    return found
