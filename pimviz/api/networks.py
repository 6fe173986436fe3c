"""Turning a neural network into a task graph."""

from collections.abc import Mapping
from typing import Unpack

from pimviz.api.designs import OnProgress, Settings, design_of, open_graph, search_options
from pimviz.api.inputs import Source, TargetSource
from pimviz.formats.design import Design, pick_target
from pimviz.model.graph import Graph


def convert(
    model: Source,
    target: TargetSource | None = None,
    *,
    replicate: bool = True,
    copies: Mapping[str, int] | None = None,
    progress: OnProgress | None = None,
    **settings: Unpack[Settings],
) -> Design:
    """The task graph of a model on a target, or of a graph file of any format. Raises InputError, DoesNotFit.

    Each layer gets the copies that give the best simulated period, unless `replicate` is off or `copies`
    names them by layer.

    >>> len(convert("diamond").graph.tasks)
    5
    """
    opened = open_graph(model, settings)
    if target is None and isinstance(opened.document, Graph) and not (opened.sample or opened.target):
        # A graph is the same on any target, so the one that is picked is not worth a note.
        target = pick_target(opened.document)
    return design_of(opened, target, search_options(settings), progress, copies=copies, replicate=replicate)
