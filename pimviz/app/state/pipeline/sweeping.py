"""A sweep that runs beside the user's edits, and shows its points as they are found."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from threading import Event
from time import monotonic
from typing import Any

from pimviz.app.state.commands import Notice, command
from pimviz.app.state.jobs import Job, Report
from pimviz.app.state.pipeline.document import TAKEN_BACK, PipelineDocument
from pimviz.app.state.pipeline.searching import aims, keeps_mappings
from pimviz.app.state.pipeline.snapshot import conditions
from pimviz.app.state.turns import SEARCHES
from pimviz.design.changes import kept_rules
from pimviz.design.project import Entry
from pimviz.design.sweep.axes import worded
from pimviz.design.sweep.figures import sweep
from pimviz.design.sweep.objectives import front
from pimviz.design.sweep.points import Sweep
from pimviz.design.sweep.processes import PROCESSORS
from pimviz.formats.load import with_context
from pimviz.model.errors import DoesNotFit, InputError
from pimviz.model.units import counted
from pimviz.model.validation import Amount, Name, Whole

SWEEP = "sweep"
_SHOWN_EVERY_S = 1.0


@dataclass(frozen=True)
class FinishedSweep:
    start: Entry
    result: Sweep
    earlier: "FinishedSweep | None" = None  # of one that is unfinished: the last whole one

    def is_outdated(self, document: PipelineDocument) -> bool:
        """Whether the document has changed since, other than by opening a point."""
        start, points = self.start, self.result.points
        opened = (replace(start, design=point.design) for point in points if point.design)
        return conditions(document.now.entry) not in map(conditions, (start, *opened))


class FinishedFront(FinishedSweep):
    """Kept beside the last sweep."""


class _TakingTurns(ThreadPoolExecutor):
    """Each point waits for the sweep's turn among the visitors' searches."""

    def __init__(self, job: Job[Any]) -> None:
        super().__init__(PROCESSORS)
        self._job, self._ended = job, Event()

    def submit(self, work: Callable[..., Any], /, *values: Any, **arguments: Any) -> Future[Any]:
        def in_turn() -> object:
            SEARCHES.wait_for_turn(self._job)
            if self._job.cancelled.is_set():
                # Were it to end before the sweep, it would count as done.
                self._ended.wait()
                return None
            return work(*values, **arguments)

        return super().submit(in_turn)

    def end(self) -> None:
        self._ended.set()
        self.shutdown(wait=False)
        SEARCHES.leave(self._job)


@command("sweep")
def run_sweep(document: PipelineDocument, axes: Mapping[Name, Sequence[Amount]]) -> None:
    """From the current design, for the objective on screen."""
    run = partial(sweep, document.now.design, axes, aims(document), with_context=with_context)
    _start(document, FinishedSweep, run, counted(prod(map(len, axes.values())), "point"))


@command("sweep")
def find_front(document: PipelineDocument) -> None:
    """Between the objectives, on the current chip."""
    options = kept_rules(document.now.design).replace(keep_mappings=keeps_mappings(document))
    _start(document, FinishedFront, partial(front, document.now.design, options), "the front's points")


def _start(
    document: PipelineDocument, kind: type[FinishedSweep], search: Callable[..., Sweep], points: str
) -> None:
    start, last, shown_at = document.now.entry, document.attached(kind), monotonic()
    unfinished = partial(kind, start, earlier=last and (last.earlier or last))

    def show(result: Sweep) -> None:
        nonlocal shown_at
        if monotonic() > shown_at + _SHOWN_EVERY_S and not job.cancelled.is_set():
            with document.changing():
                document.attach(unfinished(result))
            shown_at = monotonic()

    def run(report: Report) -> Sweep:
        pool = _TakingTurns(job)
        try:
            return search(executor=pool, progress=report, stop=job.cancelled, so_far=show)
        finally:
            pool.end()

    def commit(result: Sweep) -> None:
        if result.points:
            document.attach(unfinished(result) if job.cancelled.is_set() else kind(start, result))
        if job.cancelled.is_set():
            document.tell(Notice(f"The sweep was stopped after {len(result.points):,} of {job.detail}."))

    job = Job("Sweeping", run, keeps=True)
    job.detail, document.notice = points, None
    document.start(SWEEP, job, commit)


@command("sweep")
def show_earlier_sweep(document: PipelineDocument, of_front: bool = False) -> None:
    if (stopped := document.attached(FinishedFront if of_front else FinishedSweep)) and stopped.earlier:
        document.attach(stopped.earlier)


@command("sweep")
def open_point(document: PipelineDocument, position: Whole, among: Whole, of_front: bool = False) -> None:
    """Show a point's design. The user saw it `among` so many."""
    finished = document.attached(FinishedFront if of_front else FinishedSweep)
    if finished is None or position >= len(finished.result.points):
        raise InputError("that sweep is gone. Run it again.")
    if among != len(finished.result.points):
        raise InputError("another point came just as you clicked. Click again.")
    point, outdated = finished.result.points[position], finished.is_outdated(document)
    if point.design is None:
        raise DoesNotFit(point.misfit)
    kind = "front" if of_front else "sweep"
    document.edit(f"Open the {kind} at {worded(point.values)}", point.design)
    if outdated:
        document.tell(TAKEN_BACK)
