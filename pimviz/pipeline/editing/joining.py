"""Removing the fewest cuts that let a pipeline's weights fit. Each stage wastes part of its last core."""

from functools import cache
from itertools import pairwise

import numpy as np

from pimviz.model.errors import DoesNotFit
from pimviz.model.graph import Graph
from pimviz.model.schedule import Rules
from pimviz.model.target import Target
from pimviz.model.units import counted
from pimviz.pipeline.editing.revision import Revision
from pimviz.pipeline.packing.pack import least_budget
from pimviz.pipeline.packing.placement import new_workspace
from pimviz.pipeline.plan import blank_plan
from pimviz.pipeline.problem import problem_of


def check_packs_uncut(graph: Graph, target: Target) -> None:
    """Raise DoesNotFit if the weights do not pack even as one stage, which wastes least."""
    problem = problem_of(graph, target)
    space = new_workspace(problem)
    space.stage_of[:] = 0
    if least_budget(problem, blank_plan(problem, Rules()), space, 0, target.cores) > target.cores:
        raise DoesNotFit(
            f"no way was found to pack {counted(sum(graph.weight_sizes.values()), target.weight_unit)} on "
            f"{counted(target.cores, 'core')} of {target.weight_capacity:,}, in tiles of up to "
            f"{graph.task_weights.max():,}: use smaller tiles, fewer copies or more cores."
        )


def join_until_it_fits(revision: Revision) -> None:
    """Each join is the one that makes the quickest stage, of those that free a core if any does."""
    problem, target = problem_of(revision.graph, revision.target), revision.target
    stage_of, space = np.array(revision.stage_of), new_workspace(problem)
    plan = blank_plan(problem, revision.base)
    weight, work = (np.bincount(stage_of, problem.tasks[field]) for field in ("own_weight", "busy"))

    @cache
    def cores(first: int, end: int) -> int:
        """The fewest that hold these stages as one."""
        space.stage_of[:] = np.where((first <= stage_of) & (stage_of < end), first, stage_of)
        filled = -int(-weight[first:end].sum() // max(target.weight_capacity, 1))
        return least_budget(problem, plan, space, first, max(filled, 1))

    def harm(cut: int) -> tuple[bool, float]:
        first, middle, end = ends[cut - 1 : cut + 2]
        frees = cores(first, end) < cores(first, middle) + cores(middle, end)
        return not frees, work[first:end].sum() / cores(first, end)

    ends = list(range(revision.stages + 1))
    while len(ends) > 2 and sum(cores(*stage) for stage in pairwise(ends)) > target.cores:
        del ends[min(range(1, len(ends) - 1), key=harm)]
    revision.renumber((np.searchsorted(ends, range(revision.stages), "right") - 1).tolist())
