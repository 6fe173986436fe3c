"""What a search gives, and the judge that decides which candidate is the best."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

from pimviz.model.display import Displayed
from pimviz.model.errors import SearchError
from pimviz.model.graph import Graph
from pimviz.model.program import Program
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.model.units import counted, format_ns
from pimviz.pipeline.bounds.lower_bound import gap
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.lowering.lower import lower
from pimviz.pipeline.objective import PERIOD, FullRun, Objective, Score
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.search.tree import SearchTree
from pimviz.timing.result import Timing
from pimviz.timing.simulate import simulate

Evaluator = Callable[[Program, Target], Timing | None]


@dataclass(frozen=True)
class Progress:
    evaluations: int
    most_simulations: int  # 0 until it is known
    candidates: int
    best: str  # the objective's best value so far, in words
    share: float  # of the search that is done, from 0 to 1


@dataclass(frozen=True)
class SearchResult(Displayed):
    """The best schedule found. The bounds hold for every schedule of its tasks under the search's options."""

    evaluation: Evaluation
    initial_period_ns: float
    evaluations: int
    lower_bound_ns: float  # on the period
    bound: float  # on the objective's value
    stopped: bool
    tree: SearchTree = field(repr=False, compare=False)

    @property
    def objective(self) -> Objective:
        return self.tree.objective

    @property
    def value(self) -> float:
        return value_of(self.evaluation, self.objective)

    @property
    def gap(self) -> float:
        """The share of the objective's value that lies above its bound."""
        return gap(self.value, self.bound)


def value_of(evaluation: Evaluation, objective: Objective) -> float:
    run = FullRun(evaluation.graph, evaluation.target, evaluation.program, evaluation.timing)
    return objective.score(run).value


@dataclass(frozen=True)
class Judge:
    """Full-length timing, by pimviz's simulator or by the user's `evaluator`."""

    graph: Graph
    target: Target
    options: SearchOptions
    evaluator: Evaluator | None

    def timing(self, program: Program) -> Timing:
        """Raises SearchError if the evaluator's answer cannot be used."""
        timing = (self.evaluator or simulate)(program, self.target)
        period = getattr(timing, "period", None)
        if timing is None or period is None or not 0 <= period.ns < inf:
            raise SearchError("the evaluator gave no timing, so nothing can be ranked. Use one that does.")
        if len(timing.core_time) != self.target.cores:
            raise SearchError(
                f"the evaluator reports work for {counted(len(timing.core_time), 'core')}, and the target "
                f"has {self.target.cores:,}. Give it the same target."
            )
        return timing

    @property
    def objective(self) -> Objective:
        return Objective.of(self.options)

    def run(self, program: Program) -> FullRun:
        return FullRun(self.graph, self.target, program, self.timing(program) if self.evaluator else None)

    def score(self, schedule: Schedule, objective: Objective | None = None) -> Score:
        return (objective or self.objective).score(self.run(lower(self.graph, schedule, self.target)))

    def bounds(self) -> tuple[float, float]:
        """On the period, and on the objective's value."""
        given = self.graph, self.target, self.options
        period_ns = PERIOD.bound(*given)
        return period_ns, period_ns if self.objective.name == "period" else self.objective.bound(*given)

    def evaluation(self, schedule: Schedule) -> Evaluation:
        program = lower(self.graph, schedule, self.target)
        return Evaluation(self.graph, self.target, schedule, program, self.timing(program))

    def to_beat(self, best: float) -> float:
        """The value under which a candidate replaces the best."""
        return best / (1 + self.options.margin)

    def admits(self, proved: bool) -> bool:
        return proved or not self.options.require_proof

    def check(self, result: SearchResult) -> None:
        """Raise SearchError if the best is not what was asked for."""
        period, cap = result.evaluation.timing.period, self.options.max_latency_ns
        if cap and not result.stopped and result.objective.is_over_cap(result.value):
            raise SearchError(
                f"no schedule was found with a latency of up to {format_ns(cap)}. The least was "
                f"{format_ns(result.value - cap)}: raise the cap, or use a faster target."
            )
        if not self.admits(not period.estimated):
            raise SearchError(
                f"a proof was required, but the best period, {period}, is unproved: the state did not repeat "
                "within the limit of rounds. Accept an estimate, or use fewer stages or cores."
            )
