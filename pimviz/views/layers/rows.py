"""Each layer's figures."""

from collections import Counter
from dataclasses import dataclass
from math import prod

from pimviz.design.design import Design, design_in
from pimviz.hardware.residency import demand_of, held_by
from pimviz.model.graph import Task
from pimviz.pipeline.evaluate import Evaluation
from pimviz.views.layers.owners import critical_shares, owners_of


@dataclass(frozen=True)
class LayerRow:
    """What does not apply to a layer, or is not known of it, is None."""

    name: str
    label: str
    op: str | None
    shape: str | None  # of its output
    matrix: str | None  # rows by columns of its weights
    copies: int | None
    mapping: str | None  # what it has besides copies
    stages: tuple[int, ...]
    tasks: int
    cores: int
    crossbars: int | None  # that its cores hold; for a task graph, the size of its weights
    cells: float | None  # the share of its crossbars' cells that hold a weight
    time_ns: int  # its work on the core that has most of it
    work_ns: int  # its work on all cores
    energy_pj: float | None  # dynamic, for a sample
    critical: tuple[float, ...]  # its shares of the critical cycle, by cause


def _described(
    design: Design, name: str, crossbars: int, held: int
) -> tuple[str, str, str | None, int, str | None, float | None]:
    """A layer's op, shape, matrix, copies, the rest of its mapping, and its share of cells."""
    assert design.network and design.target.crossbar
    layer, mapping, crossbar = design.network.layer(name), design.mappings[name], design.target.crossbar
    shape = layer.shape[layer.shape[:1] == (1,) :] or (1,)
    size = cells = None
    if matrix := layer.matrix:
        size = f"{matrix.groups} of " * (matrix.groups > 1) + f"{matrix.height}×{matrix.width}"
        kernels = mapping.copies * mapping.together * prod(mapping.windows)
        if room := crossbars * crossbar.rows * crossbar.weights_in_a_row(matrix.bits or 0):
            cells = kernels * matrix.groups * matrix.height * matrix.width / room
    # The size of its tiles is seldom chosen by hand, and would make every row long.
    words = mapping.replace(tile=None).describe().replace(" a multiply", "").replace(" on a core", "")
    # Slices of one copy that lie on different cores each need its weights.
    rest = words.split(", ")[1:] + ([f"held {held / crossbars:.3g} times"] if held > crossbars else [])
    return layer.op, "×".join(map(str, shape)), size, mapping.copies, ", ".join(rest) or None, cells


def layer_rows(evaluation: Evaluation) -> list[LayerRow]:
    """In the graph's order. A task that is in no layer has a row of its own."""
    graph, schedule, owners = evaluation.graph, evaluation.schedule, owners_of(evaluation)
    design, energy = design_in(evaluation), evaluation.layer_energy
    work: list[Counter[int]] = [Counter() for _ in owners.names]
    tasks: list[list[Task]] = [[] for _ in owners.names]
    for task, layer in zip(graph.tasks, owners.of_task.tolist(), strict=True):
        work[layer][schedule.core_of[task.id]] += task.cost_ns
        tasks[layer].append(task)
    shares = critical_shares(evaluation, owners).tolist()
    rows = []
    for at, (name, label) in enumerate(zip(owners.names, owners.labels, strict=True)):
        held, spent = held_by(tasks[at], schedule), energy.get(name)
        op, shape, matrix, copies, mapping, cells = (
            _described(design, name, demand_of(tasks[at]), held) if name in design.mappings else (None,) * 6
        )
        rows.append(
            LayerRow(
                name=name,
                label=label,
                op=op,
                shape=shape,
                matrix=matrix,
                copies=copies,
                mapping=mapping,
                stages=tuple(sorted({schedule.stage_of_core[core] for core in work[at]})),
                tasks=len(tasks[at]),
                cores=len(work[at]),
                crossbars=held or None,
                cells=cells,
                time_ns=max(work[at].values()),
                work_ns=work[at].total(),
                energy_pj=spent.pj if spent and spent.by_part else None,
                critical=tuple(shares[at]),
            )
        )
    return rows
