"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pimviz.model.errors import InputError

if TYPE_CHECKING:
    from pimviz.formats.options import ReadOptions

AsJson = Annotated[bool, Option("--json", help="Print one JSON object in place of the table.")]
GraphName = Annotated[
    str, Argument(metavar="GRAPH", help="A graph, model or project file, or a sample's name.")
]
TargetName = Annotated[
    str | None, Option("--target", "-t", metavar="T", help="A target file or a preset. Picked if left out.")
]

Cost = Annotated[str | None, Option(metavar="NAME", help="The attribute or column that holds the costs.")]
Unit = Annotated[str | None, Option("--unit", metavar="UNIT", help="The unit of the costs: ns, us, ms or s.")]
Size = Annotated[str | None, Option(metavar="NAME", help="The attribute or column that holds edges' bytes.")]
Dimensions = Annotated[
    list[str] | None, Option("--dim", metavar="NAME=N", help="The size of a model's symbolic dimension.")
]

Stages = Annotated[int | None, Option(metavar="N", help="Use exactly N stages.")]
MaxStages = Annotated[int | None, Option(metavar="N", help="Use the best number of stages up to N.")]
Buffers = Annotated[int | None, Option(metavar="N", help="Samples that a stored edge holds (default 1).")]
Routing = Annotated[str | None, Option(metavar="R", help="Edges within a stage: direct (default) or memory.")]
Barrier = Annotated[str | None, Option(metavar="B", help="Stages with a barrier: every (default) or first.")]
Budget = Annotated[int | None, Option(metavar="N", help="The most simulations (default: by size).")]
Seed = Annotated[int | None, Option(metavar="N", help="The same seed gives the same search.")]
Rounds = Annotated[int | None, Option(metavar="N", help="Run N rounds before settling for an estimate.")]

TraceFile = Annotated[Path | None, Option("--trace", metavar="FILE", help="Write a Perfetto trace.")]
SvgFile = Annotated[Path | None, Option("--svg", metavar="FILE", help="Write the timeline as SVG.")]


def read_options(
    cost: str | None, unit: str | None, size: str | None, dims: list[str] | None
) -> "ReadOptions":
    """Raises InputError."""
    from pimviz.formats.options import ReadOptions

    dimensions = {}
    for setting in dims or ():
        name, _, value = (part.strip() for part in setting.rpartition("="))
        if not name or not value.isdecimal() or len(value) > 15 or int(value) < 1:
            raise InputError(
                f"--dim {setting} should be a name and a size, such as --dim sequence_length=128."
            )
        dimensions[name] = int(value)
    return ReadOptions(cost, unit, dimensions, size)
