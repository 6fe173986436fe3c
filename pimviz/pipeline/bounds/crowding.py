"""Bounds from what cannot share a core, because of its weights or because a period is too short for it.

Each asks how many cores a period would need. That falls as the period grows, so bisection finds the least.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pimviz.model.graph import Graph
from pimviz.model.target import Target
from pimviz.pipeline.bounds.least_times import Floors, Times

Reals = NDArray[np.float64]

_PRECISION = 1.004
# Sums of floats must not round a whole number of cores up to the next.
_SAFELY = 1 - 1e-9
_MOST_THRESHOLDS = 16


def _least_period(fits: Callable[[float], bool], low: int) -> int:
    """The longest period from `low` up that is seen not to fit, or 0."""
    if low < 1 or fits(low):
        return 0
    high = 2 * low
    while not fits(high) and high < 2**60:
        low, high = high, 2 * high
    while high > max(low * _PRECISION, low + 1):
        middle = (low + high) // 2
        low, high = (low, middle) if fits(middle) else (middle, high)
    return low


def _bins(group: Times, fill: Reals) -> Reals:
    """The fewest cores for each group's items, given the share of a core that each fills."""
    return np.maximum(np.ceil(np.bincount(group, fill) * _SAFELY), np.bincount(group, fill * _SAFELY > 0.5))


class Crowding:
    """Tasks with the same weights are of one `kind`. Kinds that share a weight each count a part of it."""

    def __init__(self, graph: Graph, target: Target, least: Floors) -> None:
        self._graph, self._least, self._cores = graph, least, target.cores
        kinds: dict[frozenset[str], int] = {}
        self._kind = np.array([kinds.setdefault(frozenset(task.weights), len(kinds)) for task in graph.tasks])
        uses, sizes = Counter(name for names in kinds for name in names), graph.weight_sizes
        weights = [sum(sizes[name] / uses[name] for name in names) for names in kinds]
        self._fill = np.array(weights, float) / max(target.weight_capacity, 1)

    def heavy_tasks(self, low: int) -> int:
        """A kind that fills over half a core has it to itself, but for those that fit in the rest."""
        fill, work = self._fill * _SAFELY, np.bincount(self._kind, self._least.busy)
        rooms = np.unique(1 - fill[fill > 0.5])
        rooms = rooms[:: max(len(rooms) // _MOST_THRESHOLDS, 1), None]
        heavy, shut_out = 1 - fill <= rooms, (fill > rooms) & (1 - fill > rooms)
        other_work, other_fill = shut_out @ work, shut_out @ fill

        def fits(period: float) -> bool:
            others = np.ceil(np.maximum(other_work / period * _SAFELY, other_fill))
            return bool((heavy @ np.ceil(work / period * _SAFELY).clip(1) + others <= self._cores).all())

        return _least_period(fits, low) if fits(2.0**60) else 0

    def _spread(self, group: Times, task: Times) -> Callable[[float], Reals]:
        """For a period, the fewest cores that each group of tasks takes."""
        group, task = np.divmod(np.unique(group * len(self._kind) + task), len(self._kind))
        owner, kind = np.divmod(np.unique(group * len(self._fill) + self._kind[task]), len(self._fill))
        by_weight, busy = _bins(owner, self._fill[kind]).clip(1), self._least.busy[task]
        return lambda period: np.maximum(by_weight, _bins(group, busy / period))

    def work_with_transfers(self, transfer: Times, low: int) -> int:
        """All cores share the work and the transfers that no placement avoids. `transfer` is by edge.

        A tensor whose users take n cores is moved n - 1 times. So is at least one tensor from each of n - 1
        cores, if a task and those that feed only it take n.
        """
        least, tensor = self._least, self._graph.edge_table.tensor
        if not len(tensor):
            return 0
        # An edge stands for its tensor, or if that has no other edge, for its target.
        alone = np.bincount(tensor)[tensor] == 1
        _, group = np.unique(np.where(alone, -1 - least.target, tensor), return_inverse=True)
        spread = self._spread(np.tile(group, 2), np.append(least.source, least.target))
        cheapest_first = np.lexsort((transfer, group))
        starts = np.searchsorted(group[cheapest_first], np.arange(group.max() + 1))
        sums, work = (
            np.append(0, np.cumsum(transfer[cheapest_first], dtype=float)),
            least.busy.sum(dtype=float),
        )
        edges = np.bincount(group)

        def fits(period: float) -> bool:
            moved = np.minimum(spread(period) - 1, edges).astype(np.int64)
            return bool(
                (work + (sums[starts + moved] - sums[starts]).sum()) * _SAFELY <= period * self._cores
            )

        return _least_period(fits, low)
