"""Energy and area as tables, by part and by layer."""

from pimviz.hardware.power import Breakdown, Power
from pimviz.hardware.residency import demand_of
from pimviz.model.graph import Task
from pimviz.model.parts import PART_WORDS, PARTS, Part
from pimviz.pipeline.evaluate import Evaluation
from pimviz.views.energy.words import bounds_note, left_out
from pimviz.views.render.tabular.cells import Column, marked
from pimviz.views.render.tabular.table import Table

_PART_COLUMNS = (
    Column("part", "Part"),
    Column("dynamic_pj", "Dynamic", "pj"),
    Column("static_pj", "Static", "pj"),
    Column("energy_share", "Share", "share", note="Share is of the energy that is known."),
    Column("area_mm2", "Area (mm²)", "ratio"),
)


def parts_table(power: Power, estimated: bool = False) -> Table:
    """A row for each part, with None for what is not known. `estimated` is whether the period is."""
    total, area, about = power.total_pj, power.area_mm2, "≈" * estimated

    def figure(sums: Breakdown, part: Part, mark: str = "") -> float | None:
        return marked(sums.by_part.get(part), "≥" if part in sums.unknown else mark)

    rows = [
        (
            PART_WORDS[part],
            figure(power.dynamic_pj, part),
            figure(power.static_pj, part, about),
            marked(total.by_part[part] / total.total, about)
            if part in total.by_part and total.total
            else None,
            figure(area, part),
        )
        for part in PARTS
        if part in area.by_part or part in area.unknown
    ]
    columns = [column if total.unknown else column._replace(note="") for column in _PART_COLUMNS]
    note = f"Energy is that of one sample. {left_out(power)}".strip()
    return Table("Energy a sample and area, by part", columns, rows, note)


def layer_energy_table(evaluation: Evaluation) -> Table:
    """Each layer's dynamic energy by part, its efficiency by that, and how busy its own crossbars are."""
    graph, period_ns = evaluation.graph, evaluation.timing.period.ns
    tasks: dict[str | None, list[Task]] = {name: [] for name in evaluation.layer_energy}
    for task in graph.tasks:
        tasks[task.layer or task.id].append(task)
    macs = {name: sum(task.macs for task in own) for name, own in tasks.items()}
    parts = list(evaluation.power.dynamic_pj.by_part)
    rows = [
        (
            name,
            marked(energy.pj, "≥" * bool(energy.unknown)) if parts else None,
            marked(2 * macs[name] / energy.pj, "≤" * bool(energy.unknown))
            if energy.pj and macs[name]
            else None,
            energy.firing_ns / held_ns
            if (held_ns := demand_of(tasks[name]) * period_ns) and energy.firing_ns
            else None,
            *(energy.by_part.get(part) for part in parts),
        )
        for name, energy in evaluation.layer_energy.items()
    ]
    bounds = bounds_note(evaluation.power.dynamic_pj.unknown)
    columns = (
        Column("layer", "Layer"),
        Column("dynamic_pj", "Dynamic energy", "pj", note=bounds, ranks=True, adds=True),
        Column("tops_per_watt", "Dynamic TOPS/W", "ratio", note=bounds),
        Column("firing_share", "Firing", "share"),
        *(Column(f"{part}_pj", "", "pj") for part in parts),
    )
    note = "The row with no name has the barriers and buffers, which belong to no layer."
    return Table("Dynamic energy by layer", columns, rows, note, "layer")
