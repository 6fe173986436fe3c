"""A design: a network or a graph on a target, with each layer's mapping, the user's edits and a schedule."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from pimviz.design.edits import GraphEdits
from pimviz.hardware.residency import demand_of, held_by
from pimviz.model.graph import Graph
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.network.decoding import tokens_a_second
from pimviz.network.layers import Network
from pimviz.network.mapping import LayerMapping, Mappings
from pimviz.pipeline.evaluate import Evaluation, evaluate
from pimviz.pipeline.options import SearchOptions

_DEFAULT = LayerMapping()


@dataclass(frozen=True)
class Design:
    """The functions of `pimviz.design.changes` make one design of another."""

    graph: Graph  # the tasks, with the user's edits
    target: Target = field(repr=False)
    schedule: Schedule | None = field(default=None, repr=False)
    network: Network | None = field(default=None, repr=False)  # what the tasks were made from, if anything
    mappings: Mappings = field(default_factory=dict, repr=False)  # for each of the network's layers
    unedited: Graph | None = field(default=None, repr=False)  # the tasks before the edits, if there are any
    picked: bool = False  # nobody gave the target, so it may grow to suit the design
    notes: tuple[str, ...] = field(default=(), compare=False)  # what was assumed or lost on the way here

    def __post_init__(self) -> None:
        if self.network is None:
            return
        mappings = {layer.name: self.mappings.get(layer.name, _DEFAULT) for layer in self.network.layers}
        object.__setattr__(self, "mappings", mappings)
        if self.schedule:
            # A schedule may be saved alone, and must then say which tasks it is for.
            fields = {
                name: own.model_dump(mode="json", exclude_defaults=True) for name, own in mappings.items()
            }
            chosen = {name: own for name, own in fields.items() if own}
            object.__setattr__(self, "schedule", self.schedule.model_copy(update={"mappings": chosen}))

    @cached_property
    def edits(self) -> GraphEdits:
        return GraphEdits.between(self.unedited, self.graph) if self.unedited else GraphEdits()

    @cached_property
    def copies(self) -> dict[str, int]:
        """The copies of each layer that has tasks."""
        layers = dict.fromkeys(task.layer for task in (self.unedited or self.graph).tasks)
        return {layer: self.mappings[layer].copies for layer in layers if layer and layer in self.mappings}

    @property
    def crossbars(self) -> int:
        """Those that a network's weights take, in all of their copies and on every core that uses them."""
        if self.network is None:
            return 0
        return held_by(self.graph.tasks, self.schedule) if self.schedule else demand_of(self.graph.tasks)

    @property
    def macs(self) -> int:
        """A network's multiply-accumulates with constant weights, in a sample."""
        return self.network.macs if self.network else 0

    def with_schedule(self, schedule: Schedule) -> "Design":
        return replace(self, schedule=schedule, notes=())

    def own_schedule(self, options: SearchOptions | None = None) -> Schedule:
        """The design's schedule, or else pimviz's first schedule for it. Raises DoesNotFit."""
        if self.schedule:
            return self.schedule
        from pimviz.pipeline.initial.first_schedule import first_schedule

        return first_schedule(self.graph, self.target, options)

    def scheduled(self, options: SearchOptions | None = None) -> "Design":
        """The same design, sure to have a schedule. Raises DoesNotFit."""
        return self if self.schedule else replace(self, schedule=self.own_schedule(options))

    def evaluate(self, *, rounds: int | None = None) -> "TimedDesign":
        """Raises InputError and DoesNotFit."""
        return self.timed(evaluate(self.graph, self.own_schedule(), self.target, rounds=rounds))

    def timed(self, evaluation: Evaluation) -> "TimedDesign":
        """Join this design to an evaluation of some schedule of it."""
        design = replace(self, schedule=evaluation.schedule)
        parts = self.graph, self.target, design.own_schedule(), evaluation.program, evaluation.timing
        return TimedDesign(*parts, design=design)


@dataclass(frozen=True, kw_only=True, eq=False)
class TimedDesign(Evaluation):
    """An evaluation that knows the network and the mappings behind its tasks."""

    design: Design = field(repr=False)

    @property
    def tokens_a_second(self) -> float | None:
        """Over all sequences, if the network is a decoder."""
        return tokens_a_second(self.design.network, self.timing.period.ns)


def design_in(evaluation: Evaluation) -> Design:
    if isinstance(evaluation, TimedDesign):
        return evaluation.design
    return Design(evaluation.graph, evaluation.target, evaluation.schedule)
