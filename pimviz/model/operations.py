"""What a task does on its core, as counts of instructions. `hardware.prices` says what they cost."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import chain
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, PlainSerializer

from pimviz.model.units import listed
from pimviz.model.validation import Positive, Whole


class Operation(IntEnum):
    SCALAR = 0  # on registers alone
    MULTIPLY = 1  # fires one array group
    BINARY = 2  # on two vectors, such as an addition
    UNARY = 3  # on one vector, such as an activation
    MOVE = 4  # copies bytes within the local memory
    FILL = 5  # sets bytes of the local memory


def _by_name(value: object) -> Operation:
    if isinstance(value, Operation):
        return value
    if str(value).upper() not in Operation.__members__:
        raise ValueError(f"should be one of {listed([each.name.lower() for each in Operation], most=6)}")
    return Operation[str(value).upper()]


class OpCount(NamedTuple):
    """Some equal instructions."""

    operation: Annotated[Operation, BeforeValidator(_by_name), PlainSerializer(lambda op: op.name.lower())]
    times: Whole
    # The crossbars of a multiply's group, the elements of a vector, or the bytes of a move or a fill.
    size: Whole = 0
    # How many of the multiplies are issued back to back on different groups, and so may overlap.
    together: Positive = 1
    # The width of a multiply's weights, or 0 for the target's.
    weight_bits: Whole = 0


class CountTable(NamedTuple):
    """All the counts of some tasks: how many each task has, and a row for each `OpCount`."""

    lengths: NDArray[np.int64]
    rows: NDArray[np.int64]

    @classmethod
    def of(cls, tasks: Sequence[Sequence[OpCount]]) -> "CountTable":
        numbers = np.fromiter(chain.from_iterable(chain.from_iterable(tasks)), np.int64)
        return cls(np.fromiter(map(len, tasks), np.int64), numbers.reshape(-1, len(OpCount._fields)))

    @property
    def owners(self) -> NDArray[np.int64]:
        """The task of each row."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)
