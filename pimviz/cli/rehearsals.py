"""Tiny jobs that run before a timed one, so that `seconds` leaves out what only a first call costs.

Numba spends tens of milliseconds on the types of a first call, outside the lock that the stopwatch watches.
"""

from pimviz.model.graph import Graph
from pimviz.model.presets import PRESETS

_TARGET = PRESETS["mini8"]
_SCHEDULE = {"core_of": {"a": 0, "b": 1, "c": 2}, "stage_of_core": [0, 1, 1, 2, 2, 2, 2, 2]}


def _graph() -> Graph:
    nodes = [{"id": name, "cost_ns": 900} for name in "abc"]
    return Graph.from_json(
        {"nodes": nodes, "edges": [{"source": a, "target": b, "bytes": 1} for a, b in ("ab", "bc")]}
    )


def cycle() -> None:
    from pimviz.api.periodic import cycle
    from pimviz.model.periodic import PeriodicGraph

    cycle(PeriodicGraph(2, [0, 1], [1, 0], [1, 1], [0, 1]))


def simulate() -> None:
    from pimviz.api.programs import simulate

    simulate({"cores": [[{"op": "work", "ns": 1}]]}, _TARGET)


def evaluate() -> None:
    from pimviz.api.schedules import evaluate

    evaluate(_graph(), _SCHEDULE, _TARGET)


def partition() -> None:
    from pimviz.api.splits import partition

    partition(_graph(), _TARGET, 2)
