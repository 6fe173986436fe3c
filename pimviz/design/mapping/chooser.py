"""Choosing each layer's mapping and a first schedule: the model proposes, and simulation decides."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from pimviz.design.design import Design
from pimviz.design.mapping.choices import compact_mapping
from pimviz.design.mapping.proposals import Planner, Proposal
from pimviz.design.mapping.spreading import packed_evenly
from pimviz.design.mapping.table import OptionTable
from pimviz.model.errors import DoesNotFit
from pimviz.model.graph import Graph
from pimviz.model.limits import MAX_BUFFERS
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.network.decoding import feeds_every_block
from pimviz.network.layers import Network
from pimviz.network.mapping import Mappings
from pimviz.network.tasks import task_graph
from pimviz.network.tiling import crossbar_of, with_tiles
from pimviz.pipeline.evaluate import stage_bounds
from pimviz.pipeline.initial.first_schedule import first_schedule
from pimviz.pipeline.objective import PERIOD, Objective
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.plan import plan_of
from pimviz.pipeline.problem import problem_of
from pimviz.pipeline.scoring import Scorer
from pimviz.pipeline.search.large_steps import polished

# Each task and edge must gain this share, so that of two like results the smaller graph wins.
_TASK_SHARE = 1.5e-5
# At most so many graphs are tried, with at most so many tasks and edges in all.
_TRIALS, _TRIED_SIZE = 12, 44_000
_THRIFTS, _SAME_ENERGY = (0.1, 0.4, 1.5, 6.0, 100.0), 1.01
# With few stages every layer spreads over many cores, and tasks must be dearer to keep the graph small.
_FEW_STAGES, _FEW_LAYERS = 5.0, 16
# Fewer are tried once the cores work for this share of the period.
_BUSY = 0.75
_MEMORY_SHARES, _SMALL_TASKS = (1.0, 0.7, 0.5, 0.3), 0.1
_STAGE_COUNTS = (1, 2, 3, 4, 6, 8, 12)


class Mapped(NamedTuple):
    """A design with its schedule, and its objective's value on a short run."""

    design: Design
    value: float

    @property
    def size(self) -> int:
        return len(self.design.graph.tasks) + self.design.graph.edge_count

    @property
    def rank(self) -> float:
        return self.value * (1 + _TASK_SHARE * self.size)


class _Recipe(NamedTuple):
    """How to ask the model for a proposal."""

    stages: range
    hand_over: float = 0.05
    thrift: float = _THRIFTS[0]
    task_scale: float = 1.0
    memory: float = 1.0  # the share of a stated local memory that one task may count on
    scales: tuple[float, ...] = ()  # for each layer, what a trial showed of the model's times


class _Tried(NamedTuple):
    rank: float
    proposal: Proposal | None
    found: Mapped | None


def with_routing(options: SearchOptions, target: Target) -> SearchOptions:
    """Stages of a chip with real crossbars are joined by links, unless the user chose a routing."""
    chosen = "routing" in options.model_fields_set or crossbar_of(target).lumped
    return options if chosen else options.replace(routing="links")


class _Chooser:
    def __init__(self, network: Network, target: Target, options: SearchOptions, task_scale: float) -> None:
        self.network, self.target, self.options = network, target, with_routing(options, target)
        self.objective, self.task_scale = Objective.of(options), task_scale
        most = options.stages or min(options.max_stages or target.cores, target.cores)
        self.allowed = range(options.stages or 1, most + 1)
        # The least that has not been seen to give more firing than plain mappings do.
        self.thrift = 0.0
        self.table = cache(self._table)
        self.sequences = network.decoding.sequences if network.decoding else 0
        self.tried: dict[_Recipe, _Tried] = {}

    def _table(self, thrift: float, task_scale: float, memory: float) -> OptionTable:
        target, linked = self.target, self.options.routing == "links"
        if memory < 1 and target.local and target.local_bytes:
            target = target.replace(local=target.local.replace(bytes=ceil(memory * target.local_bytes)))
        return OptionTable(self.network, target, linked, thrift, task_scale * self.task_scale)

    def proposal(self, recipe: _Recipe) -> Proposal | None:
        """Crossbars fire no more often than with one window a multiply, if the model can see to it."""
        found, scales = None, np.array(recipe.scales or [1.0] * len(self.network.layers))
        least = max(recipe.thrift, self.thrift)
        for thrift in [thrift for thrift in _THRIFTS[:3] if thrift >= least] or [least]:
            table = self.table(thrift, recipe.task_scale, recipe.memory)
            found = Planner(table, recipe.stages[0], recipe.hand_over, scales).propose(recipe.stages)
            if found is None or found.fires <= _SAME_ENERGY * table.plain_fires:
                break
            self.thrift = min(thrift * 1.01, _THRIFTS[2])
        return found

    def _corrected(self, recipe: _Recipe) -> _Recipe:
        """The recipe, with each layer's time scaled by what its stage really took."""
        _, proposal, found = self.tried[recipe]
        if proposal is None or found is None or found.design.own_schedule().stages != len(proposal.budgets):
            return recipe
        real = stage_bounds(found.design.graph, found.design.own_schedule(), self.target).stage_ns
        scales = (np.array(real) / np.maximum(proposal.stage_ns, 1)).clip(0.5, 2)[list(proposal.stage_of)]
        return recipe._replace(scales=tuple((scales * (recipe.scales or 1)).tolist()))

    def _leader(self) -> _Recipe:
        return min(self.tried, key=lambda recipe: self.tried[recipe].rank)

    def recipes(self) -> Iterator[_Recipe]:
        """Later recipes vary the best so far, so rank each before asking for the next."""
        name, allowed = self.objective.name, self.allowed
        free, fewest = _Recipe(allowed), _Recipe(allowed[:1], task_scale=_FEW_STAGES)
        if self.sequences and name == "period":
            # A decoder's sequences keep no more stages busy than there are of them.
            counts = {min(self.sequences, _STAGE_COUNTS[-1]), *_STAGE_COUNTS}.intersection(allowed)
            busy = sorted((count for count in counts if count <= self.sequences), reverse=True)
            yield from (_Recipe(range(count, count + 1)) for count in busy[:3])
        yield (first := fewest if name == "latency" else free)
        for recipe in self._fallbacks(first, fewest):
            if self.tried[self._leader()].found is None:
                free, fewest = free._replace(memory=recipe.memory), fewest._replace(memory=recipe.memory)
                yield recipe
        if name == "energy":
            yield from (free._replace(thrift=thrift) for thrift in _THRIFTS[2:])
        if self.objective.max_latency_ns:
            yield from (
                _Recipe(range(allowed[0], most + 1), task_scale=1 + _FEW_STAGES / most)
                for most in _STAGE_COUNTS
                if most in allowed
            )
        elif name != "latency" and (self.network.decoding or self.options.routing != "links"):
            yield fewest
        if name == "latency":
            yield from (fewest._replace(task_scale=_FEW_STAGES * scale) for scale in (0.4, 2))
            # With few layers, more stages may leave each more crossbars.
            yield from [free] * (len(self.network.layers) < _FEW_LAYERS)
            return
        yield from self._variations()
        if len(self.network.layers) < _FEW_LAYERS:
            yield fewest

    def _fallbacks(self, first: _Recipe, fewest: _Recipe) -> list[_Recipe]:
        """What to try, in turn, until something fits."""
        shares = _MEMORY_SHARES[: None if self.target.local_bytes else 1]
        return [
            *(first._replace(memory=share) for share in shares),
            # Small tasks fit into what a nearly full chip has left.
            first._replace(task_scale=_SMALL_TASKS),
            *(fewest._replace(memory=share) for share in shares),
            # There may be more stages than layers, so that cuts must fall within layers.
            _Recipe(range(1, self.allowed[-1] + 1)),
        ]

    def _is_settled(self) -> bool:
        """Whether the best so far keeps the cores so busy that little is left to gain."""
        found = self.tried[self._leader()].found
        if found is None or self.objective != PERIOD:
            return False
        return (
            sum(task.cost_ns for task in found.design.graph.tasks) > _BUSY * found.value * self.target.cores
        )

    def _variations(self) -> Iterator[_Recipe]:
        if not self._is_settled():
            yield self._leader()._replace(hand_over=0.3)
        yield (corrected := self._corrected(self._leader()))
        yield self._leader()._replace(task_scale=2 * self._leader().task_scale)
        if not self._is_settled():
            yield self._leader()._replace(hand_over=0.12)
            yield self._corrected(corrected)
            yield self._corrected(self._leader())

    def _timed(self, mappings: Mappings, graph: Graph, schedule: Schedule) -> Mapped | None:
        """None if a core lacks registers or local memory."""
        plan = plan_of(problem_of(graph, self.target), graph, schedule)
        score = Scorer(graph, self.target, self.objective).score(plan)
        return score and Mapped(Design(graph, self.target, schedule, self.network, mappings), score.value)

    def trial(self, proposal: Proposal) -> Mapped | None:
        """None if it does not fit."""
        names, target = [layer.name for layer in self.network.layers], self.target
        mappings = dict(zip(names, proposal.mappings, strict=True))
        graph, stage_of_layer = (
            task_graph(self.network, target, mappings),
            dict(zip(names, proposal.stage_of, strict=True)),
        )
        # A stage of inputs alone has no tasks if their readers load them.
        kept, stage_of = np.unique(
            [stage_of_layer[str(task.layer)] for task in graph.tasks], return_inverse=True
        )
        options = self.options
        if "buffers" not in options.model_fields_set and feeds_every_block(self.network):
            options = options.replace(buffers=min(self.sequences or MAX_BUFFERS, len(proposal.budgets)))
        budgets = np.diff(np.cumsum(proposal.budgets)[kept], prepend=0).tolist()
        with suppress(DoesNotFit):
            if len(kept) not in self.allowed:
                return self._timed(mappings, graph, first_schedule(graph, target, options))
            return self._timed(
                mappings, graph, packed_evenly(graph, target, stage_of.tolist(), budgets, options.rules)
            )
        return None

    def last_resort(self) -> Mapped:
        """The fewest crossbars, in tiles that pack. Raises DoesNotFit."""
        compact = {layer.name: compact_mapping(layer, self.target) for layer in self.network.layers}
        mappings = with_tiles(self.network, self.target, compact)
        graph = task_graph(self.network, self.target, mappings)
        try:
            schedule = first_schedule(graph, self.target, self.options)
        except DoesNotFit:
            if self.target.local is None or not self.target.local_bytes:
                raise
            first_schedule(
                graph, self.target.replace(local=self.target.local.replace(bytes=None)), self.options
            )
            raise DoesNotFit(
                f"no mapping of {self.network.name} was found that keeps within a core's "
                f"{self.target.local_bytes:,} bytes of local memory. Raise local.bytes, or use more cores."
            ) from None
        found = self._timed(mappings, graph, schedule)
        return found or Mapped(Design(graph, self.target, schedule, self.network, mappings), inf)


def candidates(
    network: Network,
    target: Target,
    options: SearchOptions,
    progress: Callable[[int, int], None] | None = None,
    task_scale: float = 1.0,
) -> Iterator[Mapped]:
    """Each design that is tried, a good one first. It is deterministic. Raises InputError and DoesNotFit.

    A larger `task_scale` gives smaller graphs.
    """
    report = progress or (lambda done, total: None)
    report(0, _TRIALS)
    chooser, size = _Chooser(network, target, options, task_scale), 0
    trials: dict[object, Mapped | None] = {None: None}
    for recipe in chooser.recipes():
        proposal = chooser.tried[recipe].proposal if recipe in chooser.tried else chooser.proposal(recipe)
        if (key := proposal and proposal[:3]) not in trials:
            found = trials[key] = proposal and chooser.trial(proposal)
            if found:
                size += found.size
                yield found
        found = trials[key]
        chooser.tried[recipe] = _Tried(found.rank if found else inf, proposal, found)
        if len(trials) > _TRIALS or size > _TRIED_SIZE:
            break
        report(len(trials) - 1, _TRIALS)
    if not size:
        yield chooser.last_resort()
    report(_TRIALS, _TRIALS)


def ever_better(
    network: Network,
    target: Target,
    options: SearchOptions,
    progress: Callable[[int, int], None] | None = None,
    task_scale: float = 1.0,
) -> Iterator[Design]:
    """The best so far after each of the `candidates`, and at last that one polished."""
    best = None
    for found in candidates(network, target, options, progress, task_scale):
        best = found if best is None or found.rank < best.rank else best
        yield best.design
    assert best
    schedule = best.design.own_schedule()
    options = options.replace(**dict(schedule.rules))
    yield best.design.with_schedule(polished(best.design.graph, target, schedule, options))


def choose_mappings(
    network: Network,
    target: Target,
    options: SearchOptions,
    progress: Callable[[int, int], None] | None = None,
    task_scale: float = 1.0,
) -> Design:
    """The last of `ever_better`. An interrupt gives the best so far."""
    found: list[Design] = []
    try:
        found.extend(ever_better(network, target, options, progress, task_scale))
    except KeyboardInterrupt:
        if not found:
            raise
        return replace(found[-1], notes=("Interrupted. These are the best mappings so far.",))
    return found[-1]
