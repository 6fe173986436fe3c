"""A sweep that runs beside the user's edits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

from pimviz.app.jobs import Job
from pimviz.app.work import Work, conditions, free_options
from pimviz.formats.project import Entry
from pimviz.model.errors import DoesNotFit
from pimviz.pipeline.sweep import Sweep, SweepPoint, sweep


class BackgroundSweep:
    """Starts at once, from the work's current graph, target and rules."""

    def __init__(self, work: Work, axes: Mapping[str, Sequence[int]]) -> None:
        start = self._start = work.now.entry
        options = free_options(start.schedule.rules)
        self.points = prod(map(len, axes.values()))
        self.result: Sweep | None = None
        self.job: Job[Sweep] | None = Job(
            "The sweep",
            lambda report: sweep(
                start.graph, start.target, axes, options, pins_of=start.schedule, progress=report
            ),
        )

    def collect(self) -> None:
        """Keep the result if the sweep has just ended, or raise its error."""
        job = self.job
        if job and job.finished():
            self.job = None
            self.result = job.result()

    def _draft(self, point: SweepPoint) -> Entry:
        if point.schedule is None:
            raise DoesNotFit(point.misfit)
        values = ", ".join(f"{axis} {value:,}" for axis, value in point.values.items())
        return replace(
            self._start, label=f"Open the sweep at {values}", target=point.target, schedule=point.schedule
        )

    def is_outdated(self, work: Work) -> bool:
        """Whether the work has changed since, other than by opening a point."""
        points = [point for point in self.result.points if point.schedule] if self.result else []
        return conditions(work.now.entry) not in map(conditions, [self._start, *map(self._draft, points)])

    def open(self, work: Work, point: SweepPoint) -> None:
        """Show a point's schedule on its target. Raises DoesNotFit if it has none."""
        work.revisit(self._draft(point), self.is_outdated(work))
