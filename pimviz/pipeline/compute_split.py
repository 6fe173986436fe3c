"""What the compute on the critical cycle is spent on, inside the cores."""

import numpy as np

from pimviz.hardware.prices import UNITS, prices_of
from pimviz.pipeline.evaluate import Evaluation
from pimviz.timing.engine.spans import CAUSES


def compute_shares(evaluation: Evaluation) -> dict[str, float]:
    """Each unit's share of that compute, the largest first. Empty unless all its tasks list instructions."""
    graph, crossbar, steps = (
        evaluation.graph,
        evaluation.target.crossbar,
        evaluation.timing.critical_cycle.steps,
    )
    work = (steps.cause == CAUSES.index("compute")) & (steps.ns > 0)
    positions, task = np.unique(evaluation.program.events["tag"][steps.event[work]], return_inverse=True)
    if crossbar is None or not len(positions) or positions[0] < 0:
        return {}
    by_unit = prices_of(evaluation.target).tasks_by_unit([graph.tasks[at].ops for at in positions.tolist()])
    if not (priced := by_unit.sum(axis=0)).all():
        return {}
    # The user may have given a task another cost.
    ns = by_unit @ (np.bincount(task, steps.ns[work]) / priced)
    return {UNITS[at]: float(ns[at] / ns.sum()) for at in np.argsort(-ns, kind="stable") if ns[at]}
