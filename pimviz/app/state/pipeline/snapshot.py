"""What a design gives, each part made once, by whichever thread asks first."""

import threading
from bisect import bisect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from pimviz.design.changes import with_mappings, with_room_for
from pimviz.design.design import Design, TimedDesign
from pimviz.design.project import Entry
from pimviz.design.search.suggestions import DesignSuggestion, design_suggestions
from pimviz.model.graph import Graph
from pimviz.model.schedule import Rules, Schedule
from pimviz.model.target import Target
from pimviz.network.mapping import LayerMapping
from pimviz.network.tiling import with_tiles
from pimviz.pipeline.bounds.lower_bound import Bound, lower_bound
from pimviz.pipeline.editing.edits import add_cut, cuts, move_cut
from pimviz.pipeline.evaluate import Glance, glance_at
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.summary import Summary, summarise
from pimviz.views.layers.rows import LayerRow, layer_rows
from pimviz.views.pipeline.stages import Grouping, StagePicture, as_drawn, stage_picture
from pimviz.views.timeline.bars import Timeline
from pimviz.views.timeline.program import Phase, phase_timeline

Part = TypeVar("Part")


class EntryResults:
    """Each part raises PimvizError if the design's schedule cannot be timed."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self._parts: dict[str, Any] = {}
        # A release waits for the part that its preview has begun, rather than make it again.
        self._lock = threading.RLock()

    def _part(self, name: str, make: Callable[[], Part]) -> Part:
        if name not in self._parts:
            with self._lock:
                if name not in self._parts:
                    self._parts[name] = make()
        return self._parts[name]

    def glance(self) -> Glance:
        """Quicker than the whole evaluation."""
        return glance_at(self.design.graph, self.design.own_schedule(), self.design.target)

    def evaluation(self) -> TimedDesign:
        return self._part("evaluation", self.design.evaluate)

    def bound(self) -> Bound:
        graph, target, rules = self.design.graph, self.design.target, self.design.own_schedule().rules
        return self._part("bound", lambda: _bound(graph, target, rules))

    def layers(self) -> list[LayerRow]:
        return self._part("layers", lambda: layer_rows(self.evaluation()))

    def summary(self) -> Summary:
        return self._part("summary", lambda: summarise(self.evaluation()))

    def picture(self, grouping: Grouping) -> StagePicture:
        return self._part(grouping, lambda: stage_picture(self.evaluation(), self.summary(), grouping))

    def timeline(self, phase: Phase = "steady") -> Timeline:
        evaluation = self.evaluation()
        return self._part(phase, lambda: phase_timeline(evaluation, evaluation.target, phase))


def free_options(rules: Rules) -> SearchOptions:
    """Options that keep these rules and leave the number of stages open."""
    return SearchOptions.parse(rules.model_dump())


def conditions(entry: Entry) -> tuple[Graph, Target, Rules, dict[str, int]]:
    """What a search takes as given."""
    pins = {task: entry.schedule.core_of[task] for task in entry.schedule.pinned}
    return entry.graph, entry.target, entry.schedule.rules, pins


@lru_cache(maxsize=16)
def _bound(graph: Graph, target: Target, rules: Rules) -> Bound:
    return lower_bound(graph, target, free_options(rules))


@dataclass(frozen=True)
class Snapshot:
    """An entry with its evaluation. It never changes, so any thread may read it."""

    entry: Entry
    outcome: EntryResults

    @classmethod
    def of(cls, entry: Entry, ready: EntryResults | None = None) -> "Snapshot":
        """Evaluate an entry, and give it its period. `ready` is used if it suits. Raises PimvizError."""
        outcome = ready if ready and ready.design == entry.design else EntryResults(entry.design)
        period = outcome.evaluation().timing.period
        return cls(replace(entry, period_ns=period.ns, estimated=period.estimated), outcome)

    @property
    def design(self) -> Design:
        return self.entry.design

    @property
    def evaluation(self) -> TimedDesign:
        return self.outcome.evaluation()

    @property
    def summary(self) -> Summary:
        return self.outcome.summary()

    @property
    def bound(self) -> Bound:
        return self.outcome.bound()

    @cached_property
    def suggestions(self) -> tuple[DesignSuggestion, ...]:
        return design_suggestions(self.evaluation)

    def with_new_cut(self, position: int, grouping: Grouping) -> Design:
        """`add_cut` from here, in a picture."""
        graph, old = self.entry.graph, self.entry.schedule
        design = with_room_for(self.design, old.stages + 1)
        drawn = as_drawn(graph, design.own_schedule(), grouping, [bisect(cuts(graph, old), position)])
        return replace(design, schedule=add_cut(graph, design.target, drawn, position))

    @cached_property
    def tiled_mappings(self) -> Mapping[str, LayerMapping]:
        """Every mapping with its tile as it now is, so that an edit leaves other layers' alone."""
        design = self.design
        return with_tiles(design.network, design.target, design.mappings) if design.network else {}

    @cached_property
    def curves(self) -> dict[tuple[str, str | None], dict[int, dict[str, object]]]:
        """By layer and field, the points of a mapping's curve that have been worked out."""
        return {}

    @cached_property
    def with_mappings(self) -> Callable[[tuple[tuple[str, LayerMapping], ...]], Design]:
        """It remembers, since a click asks for what was previewed."""
        design, mappings = self.design, self.tiled_mappings
        return lru_cache(maxsize=8)(lambda changes: with_mappings(design, {**mappings, **dict(changes)}))

    @cached_property
    def with_cut(self) -> Callable[[int, int, bool, Grouping], Schedule]:
        """`move_cut` from here, in a picture. It remembers, since a release asks for what was previewed."""
        graph, target, schedule = self.entry.graph, self.entry.target, self.entry.schedule

        @lru_cache(maxsize=8)
        def moved(cut: int, position: int, follow: bool, grouping: Grouping) -> Schedule:
            return move_cut(
                graph, target, as_drawn(graph, schedule, grouping, (cut, cut + 1)), cut, position, follow
            )

        return moved
