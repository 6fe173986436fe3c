"""`pimviz convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pimviz.cli import options
from pimviz.cli.output import (
    computing,
    heading,
    note,
    print_fields,
    print_result,
    print_table,
    progress_bar,
    target_words,
)
from pimviz.cli.saving import check_outputs, write_json
from pimviz.model.units import counted, format_ns


def convert(
    file: Annotated[
        str, Argument(metavar="FILE", help="A model, a graph of any format, or a sample's name.")
    ],
    target: options.TargetName = None,
    fit: options.Fit = False,
    replicate: Annotated[bool, Option(help="Copy slow layers onto spare crossbars.")] = True,
    output: Annotated[Path | None, Option("--output", "-o", metavar="GRAPH", help="Write the graph.")] = None,
    cost: options.Cost = None,
    unit: options.Unit = None,
    size: options.Size = None,
    dim: options.Dimensions = None,
    sequences: options.Sequences = None,
    element_wise: options.ElementWise = None,
    as_json: options.AsJson = False,
) -> None:
    """Turn a model, or any graph file, into a task graph in JSON."""
    from pimviz.api import networks
    from pimviz.api.designs import open_graph
    from pimviz.api.inputs import load_target
    from pimviz.formats.load import check_json_name

    check_outputs((file, target), output)
    check_json_name(output)
    opened = open_graph(file, options.reading(cost, unit, size, dim, sequences, element_wise))
    chip = None if target is None else load_target(target)
    with computing() as watch, progress_bar() as progress:
        design = networks.convert(opened, chip, replicate=replicate, fit=fit, progress=progress)
    graph, chip = design.graph, design.target
    write_json(output, graph)
    if not output:
        note("Nothing was written. Name a file with -o to keep the graph.")
    if as_json:
        fields: dict[str, object] = {
            "tasks": len(graph.tasks),
            "edges": graph.edge_count,
            "crossbars": design.crossbars,
        }
        fields |= {"guessed_ops": list(graph.guessed)}
        print_result(
            fields | {"macs": design.macs, "copies": dict(design.copies), "target": chip.to_json()},
            watch.seconds,
        )
        return
    heading(f"{graph.name}: {counted(len(graph.tasks), 'task')} and {counted(graph.edge_count, 'edge')}")
    costs = [task.cost_ns for task in graph.tasks]
    print_fields([("Work", f"{format_ns(sum(costs))} a sample, {format_ns(max(costs))} in the longest task")])
    if design.network:
        held = f" of {chip.cores * chip.weight_capacity:,}" * (not chip.holds_any_weights)
        crossbars = f"{design.crossbars:,}{held} on {target_words(chip)}"
        print_fields([("Crossbars", crossbars), ("MACs", f"{design.macs:,}")])
    if copied := sorted((row for row in design.copies.items() if row[1] > 1), key=lambda row: -row[1]):
        print_table("Layers with copies", ("Layer", ">Copies"), copied, most=10)
