"""The graphs of a history, which are much alike: each is saved as its difference from the one before.

Among a graph's nodes or edges, `[start, stop]` stands for that run of the nodes or edges of the one before.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
import numpy as np

from pimviz.model.errors import InputError
from pimviz.model.graph import Edge, Graph, Task
from pimviz.model.limits import MAX_EDGES, check_count

Item = TypeVar("Item", Task, Edge)

encode = msgspec.json.Encoder(enc_hook=np.generic.item).encode


def _with_runs(items: Sequence[Item], before: Sequence[Item], key: Callable[[Item], Hashable]) -> list[Any]:
    places, parts = {key(item): place for place, item in enumerate(before)}, list[Any]()
    for item in items:
        place = places.get(key(item))
        # Comparing records is slow, and most are the very same.
        if place is None or (before[place] is not item and before[place] != item):
            parts.append(item.model_dump(exclude_defaults=True))
        elif parts and isinstance(parts[-1], list) and parts[-1][1] == place:
            parts[-1][1] += 1
        else:
            parts.append([place, place + 1])
    return parts


# A project is saved after each edit, with nearly the same graphs as the last time.
@lru_cache(maxsize=256)
def graph_text(graph: Graph, before: Graph | None) -> msgspec.Raw:
    if before is None:
        return msgspec.Raw(encode(graph.to_json()))
    nodes = _with_runs(graph.tasks, before.tasks, attrgetter("id"))
    edges = _with_runs(graph.edges, before.edges, attrgetter("source", "target", "tensor"))
    return msgspec.Raw(encode(graph.json_header() | {"nodes": nodes, "edges": edges}))


def _expanded(parts: list[Any], before: Sequence[object]) -> list[object]:
    items: list[object] = []
    for part in parts:
        match part:
            case [int(start), int(stop)] if 0 <= start < stop <= len(before):
                items += before[start:stop]
                check_count(len(items), MAX_EDGES, "nodes or edges")
            case list():
                raise InputError(f"{part!r:.80} is no run of the {len(before):,} in the graph before.")
            case _:
                items.append(part)
    return items


def read_graph(data: object, before: Graph | None) -> Graph:
    """Raises InputError."""
    if before and isinstance(data, Mapping):
        shared = {"nodes": before.tasks, "edges": before.edges}
        lists = {key: items for key, items in shared.items() if isinstance(data.get(key), list)}
        data = {**data, **{key: _expanded(data[key], items) for key, items in lists.items()}}
    return Graph.from_json(data)
