"""What a held control would give: at one position a bound and then the period, and the whole landscape."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from pimviz.app.pipeline.figures import bound_figures, glance_figures, in_tokens
from pimviz.app.state.commands import sentence
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.pipeline.edits import others_changed
from pimviz.app.state.pipeline.snapshot import EntryResults, Snapshot
from pimviz.model.errors import InputError, PimvizError
from pimviz.model.units import counted, format_ns
from pimviz.model.validation import Name, Record, Whole
from pimviz.pipeline.editing.edits import cuts
from pimviz.pipeline.editing.landscape import landscape
from pimviz.pipeline.evaluate import Glance, stage_bounds
from pimviz.views.pipeline.stages import as_drawn

Answer = dict[str, object]


class PreviewQuestion(Record):
    number: Whole
    hold: Whole  # counts the times that something was taken
    kind: Name  # a key of HOLDS
    revision: Whole  # the entry that the page shows
    held: dict[str, Any]  # what was taken, as its kind of hold reads it
    positions: tuple[Whole, ...]  # all that it can take
    position: Whole | None  # None in a hold's first question


class Hold:
    """The answers for one control on one entry. A kind of hold defines `bound` and `landscape`."""

    def __init__(self, document: PipelineDocument, question: PreviewQuestion) -> None:
        now, entry = document.now, document.history.get(question.revision)
        if entry is None:
            raise InputError("this schedule is no longer in the history. Let go to see the latest.")
        self.question, self.document = question, document
        self.now = now if now.entry.number == entry.number else Snapshot.of(entry)
        self.grouping = document.grouping
        self._timed: set[int] = set()

    def opening(self) -> Answer:
        """What the page needs to know before it can ask about a position."""
        return {}

    def bound(self, position: int) -> tuple[Answer, EntryResults]:
        """The quick answer, and the outcome that is still to be worked out. Raises PimvizError."""
        raise NotImplementedError

    def landscape(self) -> Iterator[Answer]:
        """A `point` or a `misfit` for each position."""
        raise NotImplementedError

    def each_timed(self, positions: Iterable[int]) -> Iterator[Answer]:
        """A landscape, for a kind of hold that has no quicker way than to try each position in turn."""
        for position in positions:
            try:
                if not self.is_timed(position):
                    yield self.period(position, self.bound(position)[1])
            except PimvizError as error:
                yield self.misfit(position, error)

    def is_timed(self, position: int) -> bool:
        return position in self._timed

    def period(self, position: int, outcome: EntryResults) -> Answer:
        try:
            design, now = outcome.design, self.now.design
            return self.point(
                position, outcome.glance(), (design.graph, design.target) == (now.graph, now.target)
            )
        except PimvizError as error:
            return self.misfit(position, error)

    def preparations(self, outcome: EntryResults) -> tuple[Callable[[], object], ...]:
        """What a release here would have to make."""
        return outcome.evaluation, outcome.timeline, outcome.summary, partial(outcome.picture, self.grouping)

    def point(self, position: int, glance: Glance, same_bound: bool = True) -> Answer:
        """Other tasks or another chip have a bound of their own, which is too slow to find for a preview."""
        self._timed.add(position)
        figures = glance_figures(glance, self.now.bound.ns, self.now.entry.period_ns)
        figures = figures if same_bound else replace(figures, gap="–")
        return {"position": position, "figures": asdict(in_tokens(figures, self.now.design.network))}

    def misfit(self, position: int, error: PimvizError) -> Answer:
        return {"position": position, "misfit": sentence(error)}


class _Cut(Record):
    cut: Whole
    follow: bool


class CutHold(Hold):
    def bound(self, position: int) -> tuple[Answer, EntryResults]:
        entry, held = self.now.entry, _Cut.parse(self.question.held)
        moved = self.now.with_cut(held.cut, position, held.follow, self.grouping)
        bounds, budgets = stage_bounds(entry.graph, moved, entry.target), moved.budgets
        sides = [
            f"stage {s} needs at least {format_ns(bounds.stage_ns[s])} on {counted(budgets[s], 'core')}"
            for s in (held.cut, held.cut + 1)
        ]
        others = others_changed(entry.schedule, moved, held.cut)
        answer: Answer = {
            "bound": asdict(in_tokens(bound_figures(bounds.period_ns), self.now.design.network)),
            "stage_ns": bounds.stage_ns,
            "budgets": budgets,
            "sentence": f"Cut here, {sides[0]}, and {sides[1]}." + f" That takes {others}." * bool(others),
        }
        return answer, EntryResults(entry.design.with_schedule(moved))

    def landscape(self) -> Iterator[Answer]:
        entry, held = self.now.entry, _Cut.parse(self.question.held)
        drawn = as_drawn(entry.graph, entry.schedule, self.grouping, (held.cut, held.cut + 1))
        # The page has the period of the cut where it is.
        others = set(self.question.positions).difference(cuts(entry.graph, drawn))
        for point in landscape(entry.graph, entry.target, drawn, held.cut, held.follow, others):
            if point.glance:
                yield self.point(point.position, point.glance)
            else:
                yield self.misfit(point.position, PimvizError(point.misfit))


class _NewCut(Record):
    near: Whole


class NewCutHold(Hold):
    """A cut that is not there yet."""

    def bound(self, position: int) -> tuple[Answer, EntryResults]:
        design = self.now.with_new_cut(position, self.grouping)
        split = design.own_schedule()
        bounds = stage_bounds(design.graph, split, design.target)
        stage = cuts(design.graph, split).index(position)
        sides = [
            f"{format_ns(bounds.stage_ns[s])} on {counted(split.budgets[s], 'core')}"
            for s in (stage, stage + 1)
        ]
        sentence = f"With a new cut here, its two sides need at least {sides[0]} and {sides[1]}."
        answer: Answer = {
            "bound": asdict(in_tokens(bound_figures(bounds.period_ns), self.now.design.network)),
            "sentence": sentence,
        }
        return answer, EntryResults(design)

    def landscape(self) -> Iterator[Answer]:
        near = _NewCut.parse(self.question.held).near
        yield from self.each_timed(sorted(self.question.positions, key=lambda position: abs(position - near)))


HOLDS: dict[str, type[Hold]] = {"cut": CutHold, "new cut": NewCutHold}
