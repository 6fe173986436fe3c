"""`pimviz layers`, `pimviz figure` and `pimviz matters`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pimviz.cli import options, tables
from pimviz.cli.output import computing, heading, print_result, printable, progress_bar, target_words
from pimviz.cli.saving import check_outputs, write


def layers(
    graph: options.GraphName,
    schedule: options.ScheduleFile = None,
    target: options.TargetName = None,
    blocks: Annotated[
        bool, Option("--blocks", help="Sum each layer over the blocks that repeat it.")
    ] = False,
    columns: tables.Columns = None,
    sort: tables.Sort = None,
    top: tables.Top = None,
    csv: tables.CsvFile = None,
    latex: tables.LatexFile = None,
    width: options.Width = "column",
    cost: options.Cost = None,
    unit: options.Unit = None,
    size: options.Size = None,
    dim: options.Dimensions = None,
    sequences: options.Sequences = None,
    element_wise: options.ElementWise = None,
    as_json: options.AsJson = False,
) -> None:
    """List each layer's mapping, cores, time, energy and share of the critical cycle."""
    from pimviz.api import schedules
    from pimviz.pipeline.summary import summarise
    from pimviz.views.layers.critical import leading_layer
    from pimviz.views.layers.tables import blocks_table, layers_table

    check_outputs((graph, schedule, target), csv, latex)
    with computing() as watch, progress_bar() as progress:
        result = schedules.evaluate(
            graph,
            schedule,
            target,
            progress=progress,
            **options.reading(cost, unit, size, dim, sequences, element_wise),
        )
    whole = blocks_table(result) if blocks else layers_table(result)
    table, period = tables.chosen(whole, columns, sort, top), result.timing.period
    tables.write_table(table, csv, latex, width)
    if as_json:
        print_result(
            {"status": period.status, "period_ns": period.ns, "layers": table.records()}, watch.seconds
        )
        return
    heading(f"{result.graph.name} on {target_words(result.target)}: period {period}")
    print(" ", printable(f"{summarise(result).headline} {leading_layer(result)}".strip()))
    tables.show_table(table)


def figure(
    graph: options.GraphName,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The SVG or PDF file to write.")],
    schedule: options.ScheduleFile = None,
    target: options.TargetName = None,
    view: Annotated[
        str, Option(metavar="NAME", help="timeline, layer-timeline, layers, stages, fill, cycle or chip.")
    ] = "timeline",
    width: options.Width = "column",
    height: options.Height = None,
    time: options.Time = None,
    cost: options.Cost = None,
    unit: options.Unit = None,
    size: options.Size = None,
    dim: options.Dimensions = None,
    sequences: options.Sequences = None,
    element_wise: options.ElementWise = None,
) -> None:
    """Draw one view at the size at which it will be printed."""
    from pimviz.api import exports, schedules
    from pimviz.api.framing import framing_of

    check_outputs((graph, schedule, target), output)
    framing_of(width, height, time)
    draw = exports.pdf if output.suffix.lower() == ".pdf" else exports.svg
    if draw is exports.pdf:
        exports.pdf_converter()
    else:
        options.svg_name(output)
    with computing(), progress_bar() as progress:
        result = schedules.evaluate(
            graph,
            schedule,
            target,
            progress=progress,
            **options.reading(cost, unit, size, dim, sequences, element_wise),
        )
    write(output, draw(result, view, width=width, height=height, time=time))


def matters(
    graph: options.GraphName,
    schedule: options.ScheduleFile = None,
    target: options.TargetName = None,
    columns: tables.Columns = None,
    sort: tables.Sort = None,
    top: tables.Top = None,
    csv: tables.CsvFile = None,
    latex: tables.LatexFile = None,
    width: options.Width = "column",
    cost: options.Cost = None,
    unit: options.Unit = None,
    size: options.Size = None,
    dim: options.Dimensions = None,
    sequences: options.Sequences = None,
    element_wise: options.ElementWise = None,
    as_json: options.AsJson = False,
) -> None:
    """Rank the chip's figures by what making each twice as good would gain."""
    from pimviz.api import schedules, studies

    check_outputs((graph, schedule, target), csv, latex)
    with computing() as watch, progress_bar() as progress:
        result = schedules.evaluate(
            graph,
            schedule,
            target,
            progress=progress,
            **options.reading(cost, unit, size, dim, sequences, element_wise),
        )
        table = tables.chosen(studies.what_matters(result, progress=progress), columns, sort, top)
    tables.write_table(table, csv, latex, width)
    if as_json:
        print_result({"period_ns": result.timing.period.ns, "gains": table.records()}, watch.seconds)
        return
    heading(f"{result.graph.name} on {target_words(result.target)}: period {result.timing.period}")
    tables.show_table(table)
