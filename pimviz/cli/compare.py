"""`pimviz compare`."""

from typing import Annotated

from typer import Argument, Option

from pimviz.cli import options, tables
from pimviz.cli.output import computing, note, print_result, progress_bar
from pimviz.cli.saving import check_outputs, write
from pimviz.model.errors import InputError

_MOST_LAYERS = 8


def compare(
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE...", help="Models, graphs, projects or programs, each with any schedules after it."
        ),
    ],
    targets: Annotated[
        list[str] | None,
        Option("--target", "-t", metavar="T", help="A target file or a preset. May be repeated."),
    ] = None,
    baselines: Annotated[
        bool, Option("--baselines", help="Add no copies, equal copies and a stage a layer.")
    ] = False,
    columns: tables.Columns = None,
    csv: tables.CsvFile = None,
    latex: tables.LatexFile = None,
    svg: options.SvgFile = None,
    view: Annotated[
        str, Option(metavar="NAME", help="What --svg draws: timeline, layer-timeline or causes.")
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
    as_json: options.AsJson = False,
) -> None:
    """Set designs side by side. One model alone is set beside its baselines."""
    from pimviz.api import exports, studies
    from pimviz.api.framing import framing_of
    from pimviz.pipeline.evaluate import Evaluation
    from pimviz.views.pipeline.compare import compare as side_by_side
    from pimviz.views.tables import figures_table, tables_of

    check_outputs((*files, *(targets or ())), csv, latex, svg)
    framing_of(width, height, time)
    with computing() as watch, progress_bar() as progress:
        results = studies.timed_files(
            files, targets or [], options.reading(cost, unit, size, dim, sequences, element_wise), progress
        )
        schedules = [result for result in results.values() if isinstance(result, Evaluation)]
        if schedules and (baselines or len(results) == 1):
            own = results if len(results) > 1 else {"this design": schedules[0]}
            results = {**studies.baselines(schedules[0]), **own}
    if len(results) == 1:
        raise InputError("there is nothing to compare it with. Name another file, schedule or target.")
    names = list(results)
    table = tables.chosen(figures_table(results), columns, None, None)
    tables.write_table(table, csv, latex, width)
    pair = side_by_side(results[names[0]], results[names[-1]], (names[0], names[-1]))
    if svg and len(names) > 2:
        note(f"The picture is of the first and the last: {names[0]} and {names[-1]}.")
    if svg:
        write(svg, exports.svg(pair, view, width=width, height=height, time=time))
    changes = {
        name: make() for name, make in tables_of(pair).items() if name != "figures" and len(names) == 2
    }
    if as_json:
        records = {name: each.records() for name, each in changes.items()}
        print_result({"designs": table.records(), **records}, watch.seconds)
        return
    for each in (table, *(change.select(top=_MOST_LAYERS) for change in changes.values())):
        tables.show_table(each)
