"""Splitting a graph into stages of one core each."""

from typing import Unpack

from pimviz.api.designs import design_of, open_graph, search_options
from pimviz.api.inputs import Reading, Source, TargetSource, tell
from pimviz.model.units import counted
from pimviz.pipeline import partition as engine
from pimviz.pipeline.partition import Partition


def partition(
    graph: Source, target: TargetSource | None = None, stages: int | None = None, **reading: Unpack[Reading]
) -> Partition:
    """The split into at most `stages` one-core stages whose largest load is least.

    The default is a stage for each core. Raises DoesNotFit and InputError.

    >>> partition("diamond", stages=2).optimal
    True
    """
    options = search_options({**reading, "stages": stages})
    design = design_of(open_graph(graph, reading), target, options, replicate=False)
    if stages is None:
        stages = design.target.cores
        tell(f"No number of stages was given, so pimviz allows one a core: {counted(stages, 'stage')}.")
    return engine.partition(design.graph, design.target, stages)
