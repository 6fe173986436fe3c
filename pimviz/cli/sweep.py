"""`pimviz sweep` and `pimviz front`."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pimviz.cli import options
from pimviz.cli.output import computing, print_result, print_table, progress_bar
from pimviz.cli.saving import check_outputs, write, write_timelines
from pimviz.model.errors import InputError
from pimviz.model.units import format_ns

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from pimviz.api.inputs import Reading
    from pimviz.design.sweep.points import Sweep


Dask = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler, or on a new one: local.")
]
CsvFile = Annotated[Path | None, Option(metavar="FILE", help="Write the points as CSV.")]
PlotFile = Annotated[
    Path | None,
    Option(metavar="FILE", callback=options.svg_name, help="Write period against latency as SVG."),
]


def sweep(
    graph: options.GraphName,
    target: options.TargetName = None,
    vary: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUES", help="Such as cores=4,8,16 or stages=1..4 or crossbar.rows=64,128."),
    ] = None,
    objective: options.ObjectiveName = None,
    max_latency: options.MaxLatency = None,
    keep_mappings: options.KeepMappings = False,
    stages: options.Stages = None,
    max_stages: options.MaxStages = None,
    buffers: options.Buffers = None,
    routing: options.Routing = None,
    barrier: options.Barrier = None,
    budget: options.Budget = None,
    seed: options.Seed = None,
    dask: Dask = None,
    csv: CsvFile = None,
    svg: PlotFile = None,
    cost: options.Cost = None,
    unit: options.Unit = None,
    size: options.Size = None,
    dim: options.Dimensions = None,
    sequences: options.Sequences = None,
    element_wise: options.ElementWise = None,
    as_json: options.AsJson = False,
) -> None:
    """Map and schedule for a range of figures, and mark the Pareto front. Ctrl-C keeps what is done."""
    from pimviz.api import sweeps

    settings = options.settings(stages, max_stages, buffers, routing, barrier, budget, seed)
    settings.update(options.aims(objective, max_latency, keep_mappings))
    search = partial(sweeps.sweep, axes=_axes(vary or ()), **settings)
    _run(
        search,
        graph,
        target,
        options.reading(cost, unit, size, dim, sequences, element_wise),
        dask,
        csv,
        svg,
        as_json,
    )


def front(
    graph: options.GraphName,
    target: options.TargetName = None,
    fit: options.Fit = False,
    caps: Annotated[int, Option(metavar="N", help="How many caps on latency to try.")] = 3,
    keep_mappings: options.KeepMappings = False,
    stages: options.Stages = None,
    max_stages: options.MaxStages = None,
    buffers: options.Buffers = None,
    routing: options.Routing = None,
    barrier: options.Barrier = None,
    budget: options.Budget = None,
    seed: options.Seed = None,
    dask: Dask = None,
    csv: CsvFile = None,
    svg: PlotFile = None,
    cost: options.Cost = None,
    unit: options.Unit = None,
    size: options.Size = None,
    dim: options.Dimensions = None,
    sequences: options.Sequences = None,
    element_wise: options.ElementWise = None,
    as_json: options.AsJson = False,
) -> None:
    """Trade period against latency and energy on one chip."""
    from pimviz.api import sweeps

    settings = options.settings(stages, max_stages, buffers, routing, barrier, budget, seed)
    settings.update(options.aims(None, None, keep_mappings))
    search = partial(sweeps.front, caps=caps, fit=fit, **settings)
    _run(
        search,
        graph,
        target,
        options.reading(cost, unit, size, dim, sequences, element_wise),
        dask,
        csv,
        svg,
        as_json,
    )


def _run(
    search: "Callable[..., Sweep]",
    graph: str,
    target: str | None,
    reading: "Reading",
    dask: str | None,
    csv: Path | None,
    svg: Path | None,
    as_json: bool,
) -> None:
    from pimviz.api.designs import open_graph
    from pimviz.api.inputs import load_target
    from pimviz.views.pipeline.sweep import sweep_table

    check_outputs((graph, target), csv, svg)
    opened, chip = open_graph(graph, reading), None if target is None else load_target(target)
    with _executor(dask) as executor, computing() as watch, progress_bar() as progress:
        result = search(opened, chip, executor=executor, progress=progress)
    if csv:
        write(csv, sweep_table(result).to_csv())
    write_timelines(result, None, svg)
    if as_json:
        print_result(result.to_json(), watch.seconds)
    else:
        _print(result)


def _axes(settings: Sequence[str]) -> dict[str, list[float]]:
    """
    >>> _axes(["cores=2,4..8:2", "memory.read_ns=1.25"])
    {'cores': [2, 4, 6, 8], 'memory.read_ns': [1.25]}
    """
    from pimviz.design.sweep.figures import MAX_POINTS
    from pimviz.model.limits import check_count

    axes: dict[str, list[float]] = {}
    for setting in settings:
        name, _, values = setting.replace(" ", "").partition("=")
        for part in values.split(","):
            found = re.fullmatch(r"(\d{1,15})(?:(?:\.\.|-)(\d{1,15})(?::([1-9]\d{0,14}))?)?", part)
            run: Sequence[float] = [float(part)] if re.fullmatch(r"\d{0,15}\.\d{1,15}", part) else ()
            if found:
                run = range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1))
            if not run:
                raise InputError(
                    f"--vary {setting} should be a name and numbers, as in cores=4,8 or stages=1..4."
                )
            check_count(len(run), MAX_POINTS, "sweep points")
            axes.setdefault(name, []).extend(run)
    return axes


@contextmanager
def _executor(address: str | None) -> Iterator["Executor | None"]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--dask needs Dask. Install it with: pip install 'pimviz[dask]'") from None
    try:
        client = Client(dashboard_address=None) if address == "local" else Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error}). Check the address.") from None
    with client:
        yield client.get_executor()


def _print(result: "Sweep") -> None:
    from pimviz.pipeline.bounds.lower_bound import gap
    from pimviz.views.pipeline.decoding import rate_words
    from pimviz.views.pipeline.sweep import front_words

    merits = [name for name in result.merits if name != "period"]
    rows, decodes = [], any(point.tokens_a_second for point in result.points)
    for position, point in enumerate(result.points):
        figures: list[object] = ["", "", *[""] * (decodes + len(merits)), point.misfit]
        if point.period:
            about = "≈ " * point.period.estimated
            figures = [point.period, f"{about}{gap(point.period.ns, point.lower_bound_ns):.1%}"]
            figures += [rate_words(point.tokens_a_second or 0, bool(about))] * decodes
            figures += [*map(point.in_words, merits), "front" * (position in result.front)]
        rows.append((*(_value(name, value) for name, value in point.values.items()), *figures))
    titles = (">Cores used" if name == "cores" else f">{name.title()}" for name in merits)
    columns = (
        *(f">{name}" for name in result.axes),
        ">Period",
        ">Gap",
        *[">Tokens a second"] * decodes,
        *titles,
        "",
    )
    print_table(front_words(result), columns, rows, most=60)


def _value(axis: str, value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return format_ns(value) if axis == "max_latency_ns" else f"{value:,}"
