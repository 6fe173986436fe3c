"""Setting a design beside others: its baselines, better chips, and the designs of several files."""

from collections.abc import Sequence
from functools import partial
from pathlib import PurePath

from pimviz.api import programs, schedules
from pimviz.api.designs import OnProgress
from pimviz.api.inputs import Opened, Reading, open_source, tell
from pimviz.design.baselines import BASELINES
from pimviz.design.design import TimedDesign, design_in
from pimviz.design.sensitivity import gains
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.kinds import SCHEDULABLE, FileKind
from pimviz.network.layers import Names
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.search.result import SearchResult
from pimviz.views.render.tabular.table import Table
from pimviz.views.results import Result
from pimviz.views.tables import gains_table


def baselines(result: Evaluation | SearchResult) -> dict[str, TimedDesign]:
    """A network on the same chip with no copies, with equal copies, and with a stage a layer.

    One that does not fit is left out, with a note. Raises InputError for a result that is not a network's.
    """
    design, found = design_in(schedules.evaluation_in(result)), {}
    for name, baseline in BASELINES.items():
        try:
            found[name] = baseline.make(design).evaluate()
            for note in found[name].design.notes:
                tell(f"The baseline {name!r}: {note}")
        except DoesNotFit as refusal:
            tell(f"The baseline {name!r} is left out: {refusal}")
    return found


def what_matters(result: Evaluation | SearchResult, *, progress: OnProgress | None = None) -> Table:
    """What making each figure of the chip twice as good does to the period, the latency and the energy."""
    timed = schedules.evaluation_in(result)
    report = partial(progress, "Trying better chips") if progress else None
    return gains_table(list(gains(design_in(timed).timed(timed), report)))


def timed_files(
    files: Sequence[str], targets: Sequence[str], reading: Reading, progress: OnProgress | None = None
) -> dict[str, Result]:
    """Each file on each target, by name. A schedule is of the last model or graph before it."""
    cases: list[tuple[Opened, Opened | None]] = []
    for file in files:
        opened = open_source(file, *SCHEDULABLE, FileKind.PROGRAM, FileKind.SCHEDULE, **reading)
        if opened.document.file_kind != FileKind.SCHEDULE:
            cases.append((opened, None))
        elif not cases or cases[-1][0].document.file_kind == FileKind.PROGRAM:
            raise InputError(f"{file} is a schedule. Name its model or graph before it.")
        else:
            graph, schedule = cases[-1]
            cases[len(cases) - (schedule is None) :] = [(graph, opened)]
    names, results = Names(), dict[str, Result]()
    for opened, schedule in cases:
        for target in list[str | None](targets) or [None]:
            name = PurePath((schedule or opened).name).name
            name = names.new(f"{name} on {PurePath(target or '').name}" if targets[1:] else name)
            if opened.document.file_kind == FileKind.PROGRAM:
                results[name] = programs.simulate(opened, target)
            else:
                results[name] = schedules.evaluate(opened, schedule, target, progress=progress)
    return results
