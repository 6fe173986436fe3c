"""`pimviz [FILE]`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pimviz.cli import options


def explore(
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="A file of any kind, or a sample's name.")
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", min=1, max=65_535, help="The port (default: 8501, or the next free).")
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open a browser.")] = True,
    target: options.TargetName = None,
    cost: options.Cost = None,
    unit: options.Unit = None,
    size: options.Size = None,
    dim: options.Dimensions = None,
    sequences: options.Sequences = None,
    element_wise: options.ElementWise = None,
) -> None:
    """Open the explorer. This is what `pimviz` does with no command."""
    from pimviz.formats.options import ReadOptions

    reading, chip = ReadOptions(**options.reading(cost, unit, size, dim, sequences, element_wise)), None
    if file is not None or target is not None:
        from pimviz.api.inputs import check_exists, load_target
        from pimviz.formats.samples import SAMPLES

        if file is not None and file not in SAMPLES:
            check_exists(file, "sample", list(SAMPLES))
        chip = None if target is None else load_target(target)
    from pimviz.app.server.quick_import import import_streamlit

    import_streamlit()
    from pimviz.app.server.serve import serve

    serve(
        Path(file) if file else None, target=chip, read_options=reading, port=port, host=host, browser=browser
    )
