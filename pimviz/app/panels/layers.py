"""The layers on the page."""

from collections import defaultdict

from pimviz.app.panels.chart import TALL
from pimviz.app.server.mount import mount
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.pipeline.mapping import set_mapping
from pimviz.model.units import format_ns, format_pj
from pimviz.network.mapping import LayerMapping
from pimviz.views.layers.blocks import heaviest
from pimviz.views.layers.critical import blocks_sentence
from pimviz.views.layers.rows import LayerRow
from pimviz.views.render.palette import CAUSE_COLOURS, LAYER_COLOURS, stage_colour

_COLUMNS = {
    "layer": ("Layer", "In the model's order. The mark has its stage's colour."),
    "shape": ("Output", "The shape of its output"),
    "mapping": ("Mapping", "How it is laid on the chip"),
    "cores": ("Cores", "The cores that have one of its tasks"),
    "crossbars": ("Crossbars", "Those that its cores hold, for all of its copies"),
    "cells": ("Cells", "The share of its crossbars' cells that hold a weight"),
    "time": ("Time", "Its work on the core that has most of it"),
    "energy": (
        "Dyn. energy",
        "Its dynamic energy for a sample, with its transfers",
    ),
    "critical": ("Critical", "Its share of the critical cycle, which may pass through several of its cores"),
}
_TEXTS = ("layer", "shape", "mapping")


def _cells(row: LayerRow, place: int, at_least: bool) -> dict[str, tuple[float | None, str]]:
    """For each column, what it sorts by and what it says."""
    critical, size = sum(row.critical), 1
    for extent in (row.shape or "1").split("×"):
        size *= int(extent)
    copies = LayerMapping(copies=row.copies).describe() if row.copies else None
    return {
        "layer": (place, row.label),
        "shape": (size if row.shape else None, row.shape or ""),
        "mapping": (row.copies, ", ".join(filter(None, [copies, row.mapping]))),
        "cores": (row.cores, f"{row.cores:,}"),
        "crossbars": (row.crossbars, f"{row.crossbars:,}" if row.crossbars else "–"),
        "cells": (row.cells, f"{row.cells:.0%}" if row.cells else "–"),
        "time": (row.time_ns, format_ns(row.time_ns)),
        "energy": (row.energy_pj, "≥ " * at_least + format_pj(row.energy_pj) if row.energy_pj else "–"),
        "critical": (critical, f"{critical:.1%}" if critical else "–"),
    }


def layers_data(document: PipelineDocument) -> dict[str, object]:
    version, now = document.version, document.now
    design, tasks = now.design, defaultdict(list)
    for task in design.graph.tasks:
        tasks[task.layer or task.id].append(task.id)
    rows = now.outcome.layers()
    lacking = {name for name, spent in now.evaluation.layer_energy.items() if spent.unknown}
    cells = [_cells(row, at, row.name in lacking) for at, row in enumerate(rows)]
    labels, shares = [row.label for row in rows], [sum(row.critical) for row in rows]
    leaders = next((each.layers for each in heaviest(labels, shares)), [0])
    estimated = "The shares are estimated. " * (not now.evaluation.timing.critical_cycle.exact)
    most = {key: max(own[key][0] or 0 for own in cells) for key in _COLUMNS}
    return {
        "document": document.id,
        "revision": now.entry.number,
        "version": version,
        "locked": set_mapping.kind in document.locked,
        "period": (now.entry.period_ns, str(now.evaluation.timing.period)),
        "columns": [
            {"key": key, "text": text, "about": about, "bar": key not in _TEXTS, "most": most[key]}
            for key, (text, about) in _COLUMNS.items()
            if most[key] or key in ("layer", "critical")
        ],
        "rows": [
            {
                "name": row.name,
                "about": ", ".join(
                    filter(None, [row.op, row.matrix and f"{row.matrix} weights", f"stage {row.stages[0]}"])
                ),
                "colour": stage_colour(row.stages[0]),
                "tasks": tasks[row.name],
                "mapped": row.copies is not None,
                "critical": row.critical,
                "cells": own,
            }
            for row, own in zip(rows, cells, strict=True)
        ],
        "causes": CAUSE_COLOURS.items(),
        "window_colours": LAYER_COLOURS,
        "note": estimated + blocks_sentence(labels, shares),
        "leader": rows[max(leaders, key=shares.__getitem__)].name,
        "heights": (230, TALL),
    }


def layers_panel(document: PipelineDocument) -> None:
    mount("layers", layers_data(document), key="layers")
