"""A graph's tasks and edges as arrays, a field each. Tasks and edges are given by their positions."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pimviz.model.operations import CountTable

if TYPE_CHECKING:
    from pimviz.model.graph import Edge, Task

Column = NDArray[np.int64]


def first_places(keys: Iterable[object]) -> Column:
    """For each key, the position of the first that equals it."""
    return np.fromiter(map(dict[object, int]().setdefault, keys, count()), np.int64)


class TaskTable(NamedTuple):
    cost_ns: Column
    load_bytes: Column
    store_bytes: Column
    scratch_bytes: Column
    resident_bytes: Column
    cache_bytes: Column
    caches: Column
    macs: Column
    # How many of the rows below are each task's.
    op_rows: Column
    weight_rows: Column
    ops: Column
    weight_names: NDArray[np.object_]
    weight_sizes: Column

    @classmethod
    def of(cls, tasks: Sequence["Task"]) -> "TaskTable":
        numbers = cls._fields[: cls._fields.index("op_rows")]
        rows = np.fromiter(chain.from_iterable(map(attrgetter(*numbers), tasks)), np.int64)
        counts, weights = CountTable.of([task.ops for task in tasks]), [task.weights for task in tasks]
        return cls._make(
            (
                *rows.reshape(-1, len(numbers)).T,
                counts.lengths,
                np.fromiter(map(len, weights), np.int64),
                counts.rows,
                np.fromiter(chain.from_iterable(weights), object),
                np.fromiter(chain.from_iterable(map(dict.values, weights)), np.int64),
            )
        )

    @classmethod
    def joined(cls, tables: Iterable["TaskTable"]) -> "TaskTable":
        return cls._make(map(np.concatenate, zip(*tables, strict=True)))

    @property
    def counts(self) -> CountTable:
        return CountTable(self.op_rows, self.ops)

    @property
    def weight_users(self) -> Column:
        """The task of each row of weights."""
        return np.repeat(np.arange(len(self.weight_rows)), self.weight_rows)

    def weight_totals(self, sizes: Column) -> Column:
        """By task, the sum of a size for each row of weights."""
        totals = np.zeros(len(self.weight_rows), np.int64)
        np.add.at(totals, self.weight_users, sizes)
        return totals


class EdgeTable(NamedTuple):
    source: Column
    target: Column
    bytes: Column
    distance: Column
    # The first edge that carries the same tensor from the same task.
    tensor: Column

    @classmethod
    def of(cls, edges: Sequence["Edge"], index: Mapping[str, int]) -> "EdgeTable":
        """Raises KeyError for a task that is not in the index."""
        sources, targets, sizes, distances, tensors = (
            list(map(attrgetter(name), edges)) for name in cls._fields
        )
        ends = (map(index.__getitem__, names) for names in (sources, targets))
        keys = (key if key[1] else at for at, key in enumerate(zip(sources, tensors, strict=True)))
        columns = (np.fromiter(column, np.int64) for column in (*ends, sizes, distances))
        return cls._make((*columns, first_places(keys)))

    def then(self, more: "EdgeTable") -> "EdgeTable":
        """These edges and then others, which carry other tensors."""
        more = more._replace(tensor=more.tensor + len(self.tensor))
        return EdgeTable._make(map(np.concatenate, zip(self, more, strict=True)))

    def first_of_message(self) -> Column:
        """Edges of one tensor and distance share a message. For each edge, the first that has its message."""
        if not self.distance.any():
            return self.tensor
        return first_places((self.distance * len(self.tensor) + self.tensor).tolist())
