"""What a held cut would give: at one position a bound and then the period, and the whole landscape."""

from collections.abc import Iterator
from dataclasses import asdict

from pimviz.app.figures import bound_figures, period_figures
from pimviz.app.work import BY_TOKEN, Snapshot, sentence
from pimviz.model.errors import InputError, PimvizError
from pimviz.model.schedule import Schedule
from pimviz.model.units import counted, format_ns
from pimviz.model.validation import Name, Record, Whole
from pimviz.pipeline.edits import cuts
from pimviz.pipeline.evaluate import period_of, stage_bounds
from pimviz.pipeline.landscape import landscape
from pimviz.timing.result import Period
from pimviz.views.stages import as_drawn

Answer = dict[str, object]


class Question(Record):
    """`hold` counts the times that a cut was taken. A hold's first question has no position."""

    number: Whole
    hold: Whole
    work: Name
    revision: Whole
    cut: Whole
    follow: bool
    positions: tuple[Whole, ...]
    position: Whole | None


class Hold:
    """The answers for one cut of one schedule. Raises InputError if the page is out of date."""

    def __init__(self, question: Question) -> None:
        work = BY_TOKEN.get(question.work)
        if work is None or work.now.entry.number != question.revision:
            raise InputError("this schedule has changed since the page was drawn. Release the cut to see it.")
        self.question = question
        self._now: Snapshot = work.now
        self._grouping = work.grouping
        self._timed: set[int] = set()

    def bound(self, position: int) -> tuple[Answer, Schedule | None]:
        """The quick answer, and the schedule if its period has still to be sent."""
        entry, cut = self._now.entry, self.question.cut
        moved = self._now.with_cut(cut, position, self.question.follow, self._grouping)
        bounds, budgets = stage_bounds(entry.graph, moved, entry.target), moved.budgets
        sides = [
            f"stage {s} needs at least {format_ns(bounds.stage_ns[s])} on {counted(budgets[s], 'core')}"
            for s in (cut, cut + 1)
        ]
        answer: Answer = {
            "bound": asdict(bound_figures(bounds.period_ns)),
            "stage_ns": bounds.stage_ns,
            "budgets": budgets,
            "sentence": f"Cut here, {sides[0]}, and {sides[1]}.",
        }
        return answer, None if position in self._timed else moved

    def period(self, position: int, moved: Schedule) -> Answer:
        try:
            return self._point(position, period_of(self._now.entry.graph, moved, self._now.entry.target))
        except PimvizError as error:
            return {"position": position, "misfit": sentence(error)}

    def landscape(self) -> Iterator[Answer]:
        entry, asked = self._now.entry, self.question
        drawn = as_drawn(entry.graph, entry.schedule, self._grouping, (asked.cut, asked.cut + 1))
        # The page has the period of the cut where it is.
        others = set(asked.positions).difference(cuts(entry.graph, drawn))
        for point in landscape(entry.graph, entry.target, drawn, asked.cut, asked.follow, others):
            if point.period:
                yield self._point(point.position, point.period)
            else:
                yield {"position": point.position, "misfit": sentence(PimvizError(point.misfit))}

    def _point(self, position: int, period: Period) -> Answer:
        self._timed.add(position)
        figures = period_figures(period, self._now.bound.ns, self._now.entry.period_ns)
        return {"position": position, "figures": asdict(figures)}
