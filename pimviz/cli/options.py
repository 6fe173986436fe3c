"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from pimviz.model.errors import InputError

if TYPE_CHECKING:
    from pimviz.api.designs import Settings
    from pimviz.api.inputs import Reading


def svg_name(path: Path | None) -> Path | None:
    """Refuse a name that promises another kind of picture."""
    if path and path.suffix.lower() in (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".eps"):
        raise InputError(f"pimviz draws SVG, not {path.suffix}. Name the file {path.stem}.svg.")
    return path


def paper_width(width: str) -> str:
    """Refuse a bad width before anything is computed."""
    from pimviz.views.render.lengths import width_mm

    width_mm(width)
    return width


AsJson = Annotated[bool, Option("--json", help="Print one JSON object in place of the table.")]
GraphName = Annotated[
    str, Argument(metavar="GRAPH", help="A graph, model or project file, or a sample's name.")
]
ScheduleFile = Annotated[str | None, Argument(metavar="[SCHEDULE]", help="A schedule file.")]
TargetName = Annotated[
    str | None, Option("--target", "-t", metavar="T", help="A target file or a preset. Picked if left out.")
]
Fit = Annotated[bool, Option("--fit", help="Give the target more cores if the weights need them.")]

Cost = Annotated[str | None, Option(metavar="NAME", help="The attribute or column that holds the costs.")]
Unit = Annotated[str | None, Option("--unit", metavar="UNIT", help="The unit of the costs: ns, us, ms or s.")]
Size = Annotated[str | None, Option(metavar="NAME", help="The attribute or column that holds edges' bytes.")]
Dimensions = Annotated[
    list[str] | None, Option("--dim", metavar="NAME=N", help="The size of a model's symbolic dimension.")
]
Sequences = Annotated[
    int | None, Option(metavar="N", help="The sequences that a decoder serves in turn (default 1).")
]
ElementWise = Annotated[
    list[str] | None,
    Option(metavar="OP", help="Guess that an op which pimviz does not know is element-wise."),
]

Stages = Annotated[int | None, Option(metavar="N", help="Use exactly N stages.")]
MaxStages = Annotated[int | None, Option(metavar="N", help="Use the best number of stages up to N.")]
Buffers = Annotated[int | None, Option(metavar="N", help="Samples that a stored edge holds (default 1).")]
Routing = Annotated[
    str | None,
    Option(
        metavar="R", help="Edges within a stage go direct (default) or by memory; links also joins stages."
    ),
]
Barrier = Annotated[str | None, Option(metavar="B", help="Stages with a barrier: every (default) or first.")]
Budget = Annotated[int | None, Option(metavar="N", help="The most simulations (default: by size).")]
Seed = Annotated[int | None, Option(metavar="N", help="The same seed gives the same search.")]
ObjectiveName = Annotated[
    str | None,
    Option("--objective", metavar="O", help="What to make small: period (default), latency or energy."),
]
MaxLatency = Annotated[
    str | None, Option(metavar="TIME", help="The most that one sample may take, such as 2.5ms.")
]
KeepMappings = Annotated[bool, Option("--keep-mappings", help="Leave a project's layers mapped as they are.")]
Rounds = Annotated[int | None, Option(metavar="N", help="Run N rounds before settling for an estimate.")]

Suggest = Annotated[bool, Option("--suggest", help="List the single edits that would help most.")]

TraceFile = Annotated[Path | None, Option("--trace", metavar="FILE", help="Write a Perfetto trace.")]
PimsimFolder = Annotated[
    Path | None, Option("--pimsim", metavar="FOLDER", help="Write a network as a program for pimsim-nn.")
]
SvgFile = Annotated[
    Path | None, Option("--svg", metavar="FILE", callback=svg_name, help="Write the timeline as SVG.")
]
Width = Annotated[
    str, Option(metavar="W", callback=paper_width, help="On paper: column, page, or a length such as 3.3in.")
]
Height = Annotated[str | None, Option(metavar="H", help="A figure's height, such as 60mm.")]
Time = Annotated[str | None, Option(metavar="FROM:TO", help="A timeline's range, such as 0:2ms.")]


def reading(
    cost: str | None,
    unit: str | None,
    size: str | None,
    dims: list[str] | None,
    sequences: int | None,
    element_wise: list[str] | None,
) -> "Reading":
    """Raises InputError."""
    dimensions = {}
    for setting in dims or ():
        name, _, value = (part.strip() for part in setting.rpartition("="))
        if not name or not value.isdecimal() or len(value) > 15:
            raise InputError(f"--dim {setting} should be a name and a size, such as --dim sequence=128.")
        dimensions[name] = int(value)
    ops = [op.strip() for given in element_wise or () for op in given.split(",")]
    return {
        "cost": cost,
        "unit": unit,
        "size": size,
        "dimensions": dimensions,
        "sequences": sequences,
        "element_wise": ops,
    }


def settings(*values: int | str | None) -> "Settings":
    """The options from --stages to --seed, in the order that commands list them. The API validates them."""
    names = ("stages", "max_stages", "buffers", "routing", "barrier", "budget", "seed")
    return cast("Settings", dict(zip(names, values, strict=True)))


def aims(objective: str | None, max_latency: str | None, keep_mappings: bool) -> "Settings":
    """Raises InputError."""
    from pimviz.formats.options import time_ns

    cap = None if max_latency is None else round(time_ns("--max-latency", max_latency))
    fields = {"objective": objective, "max_latency_ns": cap, "keep_mappings": keep_mappings or None}
    return cast("Settings", fields)
