"""A network as layers with shapes, free of any file format and of any target."""

from functools import cached_property
from math import prod
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from pimviz.model.errors import InputError
from pimviz.model.kinds import FileKind
from pimviz.model.limits import FORMAT_VERSION, MAX_CORES, MAX_DISTANCE, MAX_VALUE
from pimviz.model.validation import Name, Positive, Record, Whole, did_you_mean, without_version

MAX_AXIS = 2**22
# An input of no more elements, such as a mask, is loaded by each reader so that it ties no stages together.
SMALL_INPUT = 1_024
_LONGEST_NAME = 300

Extent = Annotated[Positive, Field(le=MAX_AXIS)]
Offset = Annotated[int, Field(ge=-MAX_VALUE, le=MAX_VALUE)]


class Window(Record):
    """Output index i reads the inputs `(i * stride + tap * dilation - pad) // divisor`, for `size` taps."""

    size: Extent = 1
    stride: Extent = 1
    dilation: Extent = 1
    pad: Offset = 0
    divisor: Extent = 1
    pad_after: Offset = 0


class Lookup(Record):
    """What slices, joins and reshapes did: input `start + k` is the source's `first[k]` to `last[k]`.

    An entry whose `last` is below its `first` comes from elsewhere.
    """

    start: Whole = 0
    first: tuple[Offset, ...]
    last: tuple[Offset, ...]

    @model_validator(mode="after")
    def _in_pairs(self) -> Self:
        if len(self.first) != len(self.last):
            raise ValueError("first and last should have one length.")
        return self


class Reach(Record):
    """What a reader needs along one axis of a tensor, given its own range on its `axis`.

    With no `axis` it needs everything in `lookup`, or with no lookup either, the whole axis.
    """

    axis: Whole | None = None
    window: Window = Window()
    lookup: Lookup | None = None


class Read(Record):
    """A layer's use of a tensor that an earlier layer makes, with a reach for each of the tensor's axes.

    An `operand` feeds the reader's matrix, so on the matrix's axis it is indexed by input channel.
    """

    source: Name
    tensor: Name
    shape: tuple[Extent, ...]
    reaches: tuple[Reach, ...]
    operand: bool = False


class Matrix(Record):
    """Constant weights: `groups` matrices of `height` by `width`, whose outputs lie along `axis`.

    Each input channel takes `taps` consecutive rows. Layers with one `weight` hold the same numbers.
    """

    weight: Name
    height: Positive
    width: Positive
    groups: Positive = 1
    taps: Positive = 1
    axis: Whole
    # The bits of a weight in a quantised model. Without them, a weight has the target's.
    bits: Annotated[Positive, Field(le=64)] | None = None
    # The model's names for the weights and for the op's own bias.
    tensor: str | None = None
    bias: str | None = None
    # Whether a Gemm or MatMul stores its weights outputs by inputs.
    transposed: bool = False


class LayerStep(Record):
    """An op that a layer does, with its tensors by the model's names. A folded one has no `elements`."""

    op: Name
    inputs: tuple[str, ...]
    output: str
    # Its share of the layer's vector work.
    elements: Whole = 0
    # Those of its attributes that are single numbers.
    attributes: tuple[tuple[str, float], ...] = ()
    # For each input, the layers' tensors that it joins along axis 1, perhaps flattened. None for a constant.
    sources: tuple[tuple[str, ...], ...] = ()
    # The name by which reads and later steps know its output.
    tensor: str = ""
    # An op that lies before one of its inputs, and does more to the tensors than `sources` can say.
    behind: str | None = None


class Layer(Record):
    """An op with all that was fused into it.

    Copies split `shape` along the `bands` axes, rows first. `vector`, `loaded` and `stored` count the
    elements of vector work, and of loads from and stores to the shared memory, over the whole layer.
    """

    name: Name
    op: Name
    shape: tuple[Extent, ...]
    bands: Annotated[tuple[Whole, ...], Field(max_length=2)] = ()
    matrix: Matrix | None = None
    reads: tuple[Read, ...] = ()
    vector: Whole = 0
    loaded: Whole = 0
    stored: Whole = 0
    # The window on each spatial axis of a convolution or a pooling.
    sliding: tuple[Window, ...] = ()
    # Its own op, and then each that was fused into it.
    steps: tuple[LayerStep, ...] = ()
    # The axis along which each window needs the result of the one before it.
    recurrent: Whole | None = None
    # The unknown ops in it that the user had costed as element-wise.
    guessed: tuple[Name, ...] = ()
    # What the model calls its node, where that is a mere number and so is not the layer's name.
    node: Name | None = None

    def __hash__(self) -> int:
        """Layers are the keys of caches, and hashing all that they read is slow."""
        return hash((self.name, self.shape))

    @property
    def split_axes(self) -> tuple[int, ...]:
        """The axes along which the layer's tasks may differ."""
        return (*self.bands, self.matrix.axis) if self.matrix else self.bands

    @property
    def windows(self) -> int:
        """How many input vectors meet the matrix in a sample."""
        return prod(self.shape) // self.shape[self.matrix.axis] if self.matrix else 0

    @property
    def macs(self) -> int:
        """The multiply-accumulates with constant weights in a sample."""
        return prod(self.shape) * self.matrix.height if self.matrix else 0

    @property
    def most_copies(self) -> int:
        """Each copy needs a position of its own to compute."""
        return min(prod(self.shape[axis] for axis in self.bands), MAX_CORES)

    @model_validator(mode="after")
    def _axes_exist(self) -> Self:
        followed = [reach.axis for read in self.reads for reach in read.reaches if reach.axis is not None]
        axes = (*self.split_axes, *([] if self.recurrent is None else [self.recurrent]))
        if len(set(axes)) < len(axes) or max([*axes, *followed], default=-1) >= len(self.shape):
            raise ValueError(f"layer {self.name!r} names an axis twice, or one that its shape lacks.")
        if (matrix := self.matrix) and matrix.groups * matrix.width != self.shape[matrix.axis]:
            raise ValueError(f"the matrix of layer {self.name!r} does not give the layer's shape.")
        return self


class Decoding(Record):
    """A model that makes tokens one after another, and appends each to its layers of the op "Cache"."""

    # How many independent sequences take turns. A sample waits for the one this many before it.
    sequences: Annotated[Positive, Field(le=MAX_DISTANCE)] = 1
    # The tokens of a sample.
    tokens: Positive = 1
    # The tokens that a cache holds.
    context: Positive
    # The layers whose outputs decide the next token.
    last: tuple[Name, ...]
    # To read it again with another context: that dimension, the others, and the model without its weights.
    dimension: Name | None = None
    dimensions: tuple[tuple[Name, Whole], ...] = ()
    model: str = Field(default="", repr=False)


class Network(Record):
    """Layers in an order in which each follows all that it reads. `notes` say what the reader assumed."""

    file_kind: ClassVar = FileKind.NETWORK
    kind: Literal["network"] = "network"
    name: Name
    layers: Annotated[tuple[Layer, ...], Field(min_length=1)]
    notes: tuple[str, ...] = ()
    # Each of the model's outputs, with its tensors as `Step.sources` has them, or none if it cannot.
    outputs: tuple[tuple[str, tuple[str, ...]], ...] = ()
    decoding: Decoding | None = None

    @cached_property
    def _by_name(self) -> dict[str, Layer]:
        return {name: layer for layer in self.layers for name in (layer.node, layer.name) if name}

    @property
    def macs(self) -> int:
        return sum(layer.macs for layer in self.layers)

    def layer(self, name: str) -> Layer:
        """The layer of this name, or of this node. Raises InputError."""
        if name not in self._by_name:
            raise InputError(f"{self.name} has no layer {name!r}.{did_you_mean(name, self._by_name)}")
        return self._by_name[name]

    @model_validator(mode="after")
    def _reads_match_sources(self) -> Self:
        earlier: dict[str, Layer] = {}
        for layer in self.layers:
            if layer.name in earlier:
                raise ValueError(f"two layers have the name {layer.name!r}.")
            for read in layer.reads:
                source = earlier.get(read.source)
                if (
                    source is None
                    or len(read.reaches) != len(read.shape)
                    or any(read.shape[at : at + 1] != (source.shape[at],) for at in source.split_axes)
                ):
                    raise ValueError(f"no earlier layer makes the {read.tensor!r} that {layer.name!r} reads.")
            earlier[layer.name] = layer
        return self

    @classmethod
    def from_json(cls, data: object) -> Self:
        return cls.parse(without_version(data, "network"))

    def to_json(self) -> dict[str, Any]:
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return {"version": FORMAT_VERSION, "kind": self.kind, **fields}


class Names:
    """Hands out names, each once.

    >>> names = Names()
    >>> names.new("conv"), names.new("conv")
    ('conv', 'conv (2)')
    """

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def new(self, wish: str) -> str:
        name = wish = wish[:_LONGEST_NAME]
        while name in self._uses:
            self._uses[wish] += 1
            name = f"{wish} ({self._uses[wish]})"
        self._uses[name] = 1
        return name

    def all_new(self, wishes: tuple[str, ...]) -> tuple[str, ...]:
        """Quick if each can be granted."""
        granted = dict.fromkeys(wishes, 1)
        if (
            len(granted) < len(wishes)
            or max(map(len, wishes)) > _LONGEST_NAME
            or granted.keys() & self._uses.keys()
        ):
            return tuple(map(self.new, wishes))
        self._uses |= granted
        return wishes
