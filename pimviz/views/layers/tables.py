"""The layers as a table: each by itself, or summed over the blocks that repeat it."""

from collections.abc import Sequence

from pimviz.hardware.energy import Energy
from pimviz.pipeline.evaluate import Evaluation
from pimviz.timing.engine.spans import CAUSES
from pimviz.views.energy.words import bounds_note, unknown_words
from pimviz.views.layers.blocks import alike_layers, heaviest
from pimviz.views.layers.rows import LayerRow, layer_rows
from pimviz.views.render.tabular.cells import Column, marked
from pimviz.views.render.tabular.table import Table

CRITICAL_NOTE = "Critical is the share of the critical cycle."


def has_blocks(evaluation: Evaluation) -> bool:
    return any(each.layers[1:] for each in alike_layers([*evaluation.graph.layer_labels.values()]))


def _weights_column(evaluation: Evaluation) -> Column:
    names = ("crossbars", "Crossbars") if evaluation.target.crossbar else ("weights", "Weights")
    return Column(*names, "count", 2, adds=True)


def _cost_columns(evaluation: Evaluation) -> list[Column]:
    bounds = bounds_note(evaluation.power.dynamic_pj.unknown)
    return [
        Column("energy_pj", "Energy", "pj", 4, f"Energy is dynamic, for one sample. {bounds}", adds=True),
        Column("critical", "Critical", "share", 0, CRITICAL_NOTE, ranks=True, adds=True),
        *(Column(f"critical_{cause}", "", "share", adds=True) for cause in CAUSES),
        Column("energy_leaves_out"),
    ]


def _costs(evaluation: Evaluation, rows: Sequence[LayerRow]) -> tuple[object, ...]:
    """Of these layers together, for `_cost_columns`."""
    spent = sum((evaluation.layer_energy.get(row.name, Energy()) for row in rows), Energy())
    shares = [sum(cause) for cause in zip(*(row.critical for row in rows), strict=True)]
    about = "≈" * (not evaluation.timing.critical_cycle.exact)
    return (
        marked(spent.pj, "≥" * bool(spent.unknown)) if spent.by_part else None,
        *(marked(share, about) for share in (sum(shares), *shares)),
        unknown_words(spent.unknown) or None if spent.by_part else None,
    )


def _blocks_table(evaluation: Evaluation, rows: Sequence[LayerRow]) -> Table:
    columns = [
        Column("layer", "Layer"),
        Column("blocks", "Blocks", "count", 0, "A row sums a layer over the blocks that repeat it."),
        Column("tasks", "", "count", adds=True),
        _weights_column(evaluation),
        Column("time_ns", "Time", "ns", 1, "Time is a layer's work on its busiest core.", True, True),
        Column("work_ns", "", "ns", adds=True),
        *_cost_columns(evaluation),
    ]
    groups = [(label, [rows[at] for at in own]) for label, own in alike_layers([row.label for row in rows])]
    groups.sort(key=lambda group: -sum(sum(row.critical) for row in group[1]))
    cells = [
        (
            *(label, len(own), sum(row.tasks for row in own), sum(row.crossbars or 0 for row in own) or None),
            *(sum(row.time_ns for row in own), sum(row.work_ns for row in own), *_costs(evaluation, own)),
        )
        for label, own in groups
    ]
    return Table("Layers, summed over repeated blocks", columns, cells, noun="kind")


def blocks_table(evaluation: Evaluation) -> Table:
    """With most of the critical cycle first. A layer that no block repeats has a row of its own."""
    return _blocks_table(evaluation, layer_rows(evaluation))


def _runs_through_blocks(rows: Sequence[LayerRow]) -> bool:
    """Whether most of the critical cycle is in layers that it meets in every block, as in a decoder."""
    labels, shares = [row.label for row in rows], [sum(row.critical) for row in rows]
    repeated = [each.layers for each in alike_layers(labels) if each.layers[1:]]
    met = [each.layers for each in heaviest(labels, shares) if each.layers in repeated]
    return sum(shares[at] for layers in met for at in layers) > 0.5


def layers_table(evaluation: Evaluation) -> Table:
    rows, noun = layer_rows(evaluation), "layer" if evaluation.graph.layer_labels else "task"
    columns = [
        Column("layer", noun.capitalize(), layers=True),
        Column("name"),
        Column("op"),
        Column("shape", "Output", spare=8),
        Column("matrix"),
        Column("copies", "Copies", "count", 3),
        Column("mapping", "Mapping", spare=9),
        Column("stage", "Stage" * (evaluation.schedule.stages > 1), "count", 6),
        Column("last_stage", "", "count"),
        Column("tasks", "", "count", adds=True),
        Column("cores", "Cores", "count", 5),
        _weights_column(evaluation),
        Column("cells", "Cells used", "share", 7),
        Column("time_ns", "Time", "ns", 1, "Time is the work on the busiest core.", ranks=True),
        Column("work_ns", "", "ns", adds=True),
        *_cost_columns(evaluation),
    ]
    cells = [
        (
            *(row.label, row.name, row.op, row.shape, row.matrix, row.copies, row.mapping),
            *(row.stages[0], row.stages[-1], row.tasks, row.cores, row.crossbars, row.cells),
            *(row.time_ns, row.work_ns),
            *_costs(evaluation, [row]),
        )
        for row in rows
    ]
    digest = _blocks_table(evaluation, rows) if _runs_through_blocks(rows) else None
    return Table("Layers", columns, cells, noun=noun, digest=digest)
