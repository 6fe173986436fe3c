"""Every table of a result, by name."""

from collections.abc import Callable, Iterable, Mapping

from pimviz.design.design import design_in
from pimviz.design.sensitivity import Gain
from pimviz.hardware.power import Power
from pimviz.model.units import listed
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.summary import summarise
from pimviz.views.energy.tables import parts_table
from pimviz.views.energy.words import bounds_note, energy_mark, unknown_words
from pimviz.views.layers.rows import layer_rows
from pimviz.views.layers.tables import CRITICAL_NOTE, blocks_table, has_blocks, layers_table
from pimviz.views.pipeline.compare import Comparison
from pimviz.views.render.tabular.cells import Column, marked
from pimviz.views.render.tabular.table import Table
from pimviz.views.results import Result, power_in, timing_of


def _about(*results: Result) -> str:
    """The mark of a figure that follows from these results' periods."""
    return "≈" * any(timing_of(result).period.estimated for result in results)


def _about_cycle(*results: Result) -> str:
    return "≈" * any(not timing_of(result).critical_cycle.exact for result in results)


def _spent(power: Power | None, about: str) -> tuple[float | None, ...]:
    if not power:
        return (None,) * 5
    mark, area = energy_mark(power, bool(about)).strip(), power.area_mm2
    return (
        marked(power.energy_pj, mark),
        marked(power.watts, mark or about),
        marked(power.tops_per_watt, mark.replace("≥", "≤")),
        marked(area.total, "≥" * bool(area.unknown)),
        marked(power.firing_share, about),
    )


def figures_table(results: Mapping[str, Result]) -> Table:
    """A row for each result. Its speed-up is the first one's period over its own."""
    rows: list[tuple[object, ...]] = []
    first = next(iter(results.values()))
    for name, result in results.items():
        timing, power = timing_of(result), getattr(result, "power", None)
        period, about = timing.period, _about(result)
        used: tuple[int | str | None, ...] = (None,) * 4
        if isinstance(result, Evaluation):
            schedule = result.schedule
            cores, crossbars = len(set(schedule.core_of.values())), design_in(result).crossbars or None
            used = schedule.stages, cores, crossbars, schedule.routing
        speed_up = timing_of(first).period.ns / period.ns if period.ns else None
        speed_up = marked(speed_up, _about(first, result) * bool(rows))
        lacks = [
            unknown_words(sums.unknown) or None if sums and sums.by_part else None
            for sums in (power and power.total_pj, power and power.area_mm2)
        ]
        times = marked(period.ns, about), period.status, speed_up, timing.latency_ns
        rows.append((name, *times, *_spent(power, about), *used, *lacks))
    bounds = bounds_note(
        part for each in results.values() if (own := power_in(each)) for part in own.total_pj.unknown
    )
    routings = {each.schedule.routing for each in results.values() if isinstance(each, Evaluation)}
    spends = any(power_in(each) for each in results.values())
    one_sample = f"Latency {'and energy are those' if spends else 'is that'} of one sample."
    columns = [
        Column("design", "Design"),
        Column("period_ns", "Period", "ns"),
        Column("status"),
        Column("speed_up", "Speed-up" * (len(rows) > 1), "ratio", 1),
        Column("latency_ns", "Latency", "ns", 3, one_sample),
        Column("energy_pj", "Energy", "pj", 2, f"{one_sample} {bounds}"),
        Column("watts", "", "ratio", note=bounds),
        Column("tops_per_watt", "TOPS/W", "ratio", 5, bounds),
        Column("area_mm2", "", "ratio"),
        Column("firing_share", "", "share"),
        Column("stages", "Stages", "count", 6),
        Column("cores", "Cores", "count", 4, "Cores are those with tasks."),
        Column("crossbars", "Crossbars", "count", 7),
        Column("routing", "Routing" * (len(routings) > 1), spare=1),
        Column("energy_leaves_out"),
        Column("area_leaves_out"),
    ]
    return Table("Figures", columns, rows, noun="design", turns=True)


def stages_table(evaluation: Evaluation) -> Table:
    summary, graph, on_cycle = summarise(evaluation), evaluation.graph, evaluation.cycle_ns_by_stage
    columns = [
        Column("stage", "Stage", "count"),
        Column("first", "From", spare=2, layers=True),
        Column("last", "To", spare=5, layers=True),
        Column("tasks", "Tasks", "count", 6, adds=True),
        Column("cores", "Cores", "count", 1, adds=True),
        Column("fill", "Weights fill", "share", 3),
        Column("work_ns", "Work", "ns", 7, adds=True),
        Column("least_ns", "Least time", "ns", ranks=True),
        Column("cut_bytes", "Next cut", "bytes", 4),
        Column("critical", "Critical", "share", 0, CRITICAL_NOTE, ranks=True, adds=True),
    ]
    rank, rows = {at: place for place, at in enumerate(graph.order)}, []
    for number, (stage, crossing) in enumerate(zip(summary.stages, [*summary.cut_bytes, None], strict=True)):
        ends = [
            pick((graph.index[task] for task in stage.tasks), key=rank.__getitem__) for pick in (min, max)
        ]
        names = [graph.layer_labels.get(graph.tasks[at].layer or "") or graph.labels[at] for at in ends]
        sizes = len(stage.tasks), len(stage.cores), stage.fill, stage.work_ns, stage.bound_ns, crossing
        critical = marked(on_cycle[number] / (sum(on_cycle) or 1), _about_cycle(evaluation))
        rows.append((number, *names, *sizes, critical))
    return Table("Stages", columns, rows, noun="stage")


def causes_table(result: Result) -> Table:
    cycle = timing_of(result).critical_cycle
    total = sum(cycle.by_cause.values()) or 1
    columns = [Column("cause", "Cause"), Column("time_ns", "Time", "ns"), Column("share", "Share", "share")]
    about = _about_cycle(result)
    rows = [(cause, marked(ns, about), marked(ns / total, about)) for cause, ns in cycle.by_cause.items()]
    return Table("The critical cycle by cause" + " (estimated)" * (not cycle.exact), columns, rows)


def _changes(
    title: str, first: Column, comparison: Comparison, pairs: Mapping[str, tuple[float, float]]
) -> Table:
    sides = [
        Column(f"{key}_ns", name, "ns", adds=True, compared=True)
        for key, name in zip(("before", "after"), comparison.names, strict=True)
    ]
    marks = [_about(side) or _about_cycle(side) for side in comparison.sides]
    rows = [
        (name, *map(marked, (old, new, new - old), (*marks, max(marks))))
        for name, (old, new) in pairs.items()
        if old or new
    ]
    columns = [first, *sides, Column("change_ns", "Change", "ns", 1, adds=True, compared=True)]
    return Table(title, columns, rows, "Each time is a part of the critical cycle.", first.key)


def _layer_changes(comparison: Comparison, before: Evaluation, after: Evaluation) -> Table:
    old, new = (
        {row.label: sum(row.critical) * side.timing.period.ns for row in layer_rows(side)}
        for side in (before, after)
    )
    pairs = {name: (old.get(name, 0), new.get(name, 0)) for name in old | new}
    ordered = dict(sorted(pairs.items(), key=lambda item: -abs(item[1][1] - item[1][0])))
    return _changes("The critical cycle by layer", Column("layer", "Layer", layers=True), comparison, ordered)


def tables_of(result: Result | Comparison) -> dict[str, Callable[[], Table]]:
    """How to make each table that this result has, the usual one first."""
    if isinstance(result, Comparison):
        before, after = result.sides
        causes = {str(cause): pair for cause, pair in result.by_cause.items()}
        tables = {
            "figures": lambda: figures_table(dict(zip(result.names, result.sides, strict=True))),
            "causes": lambda: _changes("The period by cause", Column("cause", "Cause"), result, causes),
        }
        if isinstance(before, Evaluation) and isinstance(after, Evaluation) and after.graph.layer_labels:
            tables["layers"] = lambda: _layer_changes(result, before, after)
        return tables
    name = result.graph.name if isinstance(result, Evaluation) else "program"
    tables = {"causes": lambda: causes_table(result), "figures": lambda: figures_table({name: result})}
    if isinstance(result, Evaluation):
        blocks = {"blocks": lambda: blocks_table(result)} if has_blocks(result) else {}
        tables = {
            "layers": lambda: layers_table(result),
            **blocks,
            "stages": lambda: stages_table(result),
            **tables,
        }
    power = power_in(result)
    return tables | (
        {"energy": lambda: parts_table(power, bool(_about(result)))} if power and power.energy_pj else {}
    )


def ranked(gains: Iterable[Gain]) -> list[Gain]:
    """By the gain in period, then in energy and in latency."""
    return sorted(
        gains, key=lambda gain: [round(each or 0, 3) for each in (gain.period, gain.energy, gain.latency)]
    )


def gains_table(gains: Iterable[Gain]) -> Table:
    columns = [
        Column("figure"),
        Column("improvement", "Twice as good"),
        Column("values", "From → to", spare=3),
        Column("period", "Period", "change", ranks=True),
        Column("latency", "Latency", "change", 2),
        Column("energy", "Energy", "change", 1, "Energy counts only the parts that are known.", ranks=True),
        Column("area", "Area", "change", 4, "Area counts only added parts."),
        Column("remark", "Remark", spare=5),
    ]
    ordered = ranked(gains)
    rows = [
        (
            *gain.improvement[:3],
            marked(gain.period, about),
            gain.latency,
            marked(gain.energy, about),
            gain.area,
            remark(gain) or None,
        )
        for gain in ordered
        for about in ["≈" * gain.estimated]
    ]
    notes = []
    if afresh := [gain for gain in ordered if gain.improvement.maps_again and gain.periods]:
        labels, start = [gain.improvement.label for gain in afresh], afresh[0].periods[0]
        notes.append(
            f"For {listed(labels, len(labels))}, both chips are mapped afresh, so the change is from a "
            f"period of {start}."
        )
    if kept := [gain.improvement.label for gain in ordered if gain.relisted]:
        slower = "since the one that pimviz makes for that chip is slower"
        notes.append(f"For {listed(kept, len(kept))}, the transfers keep their order, {slower}.")
    return Table("What matters", columns, rows, " ".join(notes), "figure")


def remark(gain: Gain) -> str:
    words = [f"both mapped again: {' → '.join(gain.periods)}"] * gain.improvement.maps_again
    words += ["with the present order of transfers"] * bool(gain.relisted)
    return gain.refusal or ", ".join(words + ["estimated"] * gain.estimated)
