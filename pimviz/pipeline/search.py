"""The guided search: annealing chains that take turns, share their best, and record one tree."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pimviz.compiled import compiling_alongside
from pimviz.model.errors import InputError
from pimviz.model.graph import Graph
from pimviz.model.schedule import Schedule
from pimviz.model.target import Target
from pimviz.model.units import counted
from pimviz.pipeline.bounds import lower_bound
from pimviz.pipeline.chain import Chain, begin_turn, new_chain, propose
from pimviz.pipeline.draws import aim_at, new_guide
from pimviz.pipeline.evaluate import Evaluation, stage_bounds
from pimviz.pipeline.first import first_plans
from pimviz.pipeline.lower import program_of
from pimviz.pipeline.moves import Move, apply_move, new_scratch
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.placement import new_bench
from pimviz.pipeline.plan import Plan, cloned, plan_of, schedule_of, without_spares
from pimviz.pipeline.problem import Problem, events_a_round, problem_of
from pimviz.pipeline.search_result import Evaluator, Judge, Progress, SearchResult
from pimviz.pipeline.tree import NODE, Outcome, SearchTree
from pimviz.pipeline.trial import Trials
from pimviz.timing.result import Period

# A search packs at most this many candidates for each simulation in its budget.
PACKINGS_A_SIMULATION = 12
# The number of chains is fixed, so that the number of threads cannot change the result.
_CHAINS = 4
_TURNS = 50
# A turn is kept short, so that a search stops promptly: this many events, times its simulations.
_MOST_TURN_EVENTS = 400_000
_TURNS_BETWEEN_CULLS = 7
T = {"hot": 0.25, "cold": 0.01, "cull": 7}


def default_budget(graph: Graph) -> int:
    """More simulations for more tasks, until each costs so much that fewer must do."""
    return max(min(600 * len(graph.tasks), 12_000, 30_000_000 // events_a_round(graph)), 200)


@dataclass(frozen=True)
class _Best:
    plan: Plan
    node: int
    period_ns: float


@dataclass(frozen=True)
class _Snapshot:
    """All that `result` reads, replaced whole after each turn."""

    best: _Best
    turns: tuple[NDArray[np.void], ...]
    evaluations: int


def _replay(graph: Graph, problem: Problem, starts: list[Plan], tree: SearchTree, node: int) -> Schedule:
    path = tree.path(node)
    start = max(step for step in path if tree.nodes["kind"][step] == Move.START)
    plan, following = cloned(starts[start]), cloned(starts[start])
    bench, scratch = new_bench(problem), new_scratch(problem)
    for step in path[path.index(start) + 1 :]:
        apply_move(problem, plan, following, bench, scratch, tree.nodes[step:])
        plan, following = following, plan
    return schedule_of(graph, plan)


class Search:
    """A search that can be stopped, resumed and extended. The same seed gives the same tree.

    It refines `start`, keeping its rules and pins, or else the first schedule. Raises DoesNotFit if there
    is no schedule, InputError if `start` is invalid, and SearchError if the evaluator is unusable.
    """

    def __init__(
        self,
        graph: Graph,
        target: Target,
        options: SearchOptions | None = None,
        start: Schedule | None = None,
        evaluator: Evaluator | None = None,
        threads: int | None = None,
    ) -> None:
        options = options or SearchOptions()
        options = options.replace(**dict(start.rules)) if start else options
        self.graph, self.target, self.options = graph, target, options
        self.budget = options.budget or default_budget(graph)
        self._threads = 1 if evaluator else min(threads or os.cpu_count() or 1, _CHAINS)
        self._judge, self._problem = Judge(graph, target, options, evaluator), problem_of(graph, target)
        self._allowed = options.stage_range(graph, target)
        with compiling_alongside("pimviz.pipeline.precompile"):
            self._start_from(start)
            self._bound_ns = lower_bound(graph, target, options).ns
        self._chains = [self._new_chain(number) for number in range(_CHAINS)]
        self._rows = self._evaluations = len(self._starts)
        self._snapshot = _Snapshot(self._best, (self._nodes.copy(),), self._evaluations)
        self._evaluation: tuple[_Best, Evaluation] | None = None
        self._stopping = threading.Event()
        self._plan_turns()

    def _start_from(self, start: Schedule | None) -> None:
        graph, target = self.graph, self.target
        self._starts = self._starting_plans(start)
        self._nodes = np.zeros(len(self._starts), NODE)
        for row, plan in enumerate(self._starts):
            schedule = schedule_of(graph, plan)
            bound = stage_bounds(graph, schedule, target).period_ns
            self._nodes[row] = (bound, 0, 0 if row else -1, 0, Move.START, schedule.stages, 0, 0, 0)
            self._note_period(row, self._judge.period(schedule))
        self._initial_ns = float(self._nodes["period_ns"][0])
        self._best = _Best(self._starts[0], 0, self._initial_ns)
        for row, plan in enumerate(self._starts):
            self._offer(plan, row)

    def _starting_plans(self, start: Schedule | None) -> list[Plan]:
        if start is None:
            firsts = first_plans(self.graph, self.target, self.options)
            rivals = [first.plan for first in firsts if first.period_ns <= 1.3 * firsts[0].period_ns]
            return rivals[: min(_CHAINS, 1 + self.budget // 50)]
        start.check(self.graph, self.target)
        if start.stages not in self._allowed:
            wanted = self.options.stages or f"at most {self.options.max_stages}"
            raise InputError(
                f"the start has {counted(start.stages, 'stage')}, and {wanted} are asked for. "
                "Change the number of stages, or search without a start."
            )
        return [without_spares(plan_of(self._problem, self.graph, start))]

    def _new_chain(self, number: int) -> tuple[Chain, Trials]:
        row = number % len(self._starts)
        guide = new_guide(self._problem, self.options.seed, number, self._allowed)
        chain = new_chain(self._problem, self._starts[row], guide, row, self._nodes["period_ns"][row])
        # Another evaluator need not respect our bounds.
        chain.state["trusts_bounds"] = self._judge.evaluator is None
        return chain, Trials(self._problem)

    def _plan_turns(self) -> None:
        """Share what is left of the budget among turns, over which the chains cool."""
        left = self.budget - self._evaluations
        most = max(_MOST_TURN_EVENTS // events_a_round(self.graph), 4)
        self._turn_simulations = min(max(left // (_TURNS * _CHAINS), 4), most)
        self._turn, self._turns = 0, -(-left // (self._turn_simulations * _CHAINS))
        self._packings_left = PACKINGS_A_SIMULATION * left

    def _note_period(self, node: int, period: Period) -> None:
        outcome = Outcome.PROVED if period.status == "proved" else Outcome.ESTIMATED
        self._nodes["period_ns"][node], self._nodes["outcome"][node] = period.ns, outcome

    def _offer(self, plan: Plan, node: int) -> None:
        period, proved = float(self._nodes["period_ns"][node]), self._nodes["outcome"][node] == Outcome.PROVED
        if period < self._judge.to_beat(self._best.period_ns) and self._judge.admits(proved):
            self._best = _Best(cloned(plan), node, period)

    def _try(self, chain: Chain, trials: Trials) -> tuple[float, bool]:
        if self._judge.evaluator:
            period = self._judge.timing(program_of(self.graph, self._problem, trials.draft)).period
            return period.ns, period.status == "proved"
        state = chain.state[0]
        return trials.period(max(state["cutoff"], state["best_ns"]))

    def _take_turn(self, chain: Chain, trials: Trials, simulations: int) -> int:
        """Run one chain for a turn, and give the number of simulations that it made."""
        state, made, guided = chain.state[0], 0, self._judge.evaluator is not None
        period, proved = -1.0, False
        while propose(self._problem, chain, trials.draft, self._nodes, period, proved):
            period, proved = self._try(chain, trials)
            made += 1
            if not guided and period <= state["cutoff"]:
                aim_at(chain.guide, trials.critical_tasks())
                guided = True
            # The last simulation is kept to confirm an estimate.
            if made >= simulations - 1:
                state["packings"] = 0
        node = int(state["best_node"])
        doubtful = (
            node >= 0 and self._nodes["outcome"][node] == Outcome.ESTIMATED and not self._judge.evaluator
        )
        if doubtful and made < simulations:
            self._note_period(node, self._judge.period(schedule_of(self.graph, chain.best)))
            state["period"] = self._nodes["period_ns"][state["node"]]
            return made + 1
        state["best_node"] = -1 if doubtful else node
        return made

    def _run_turn(self, pool: ThreadPoolExecutor) -> None:
        left = self.budget - self._evaluations
        shares = [
            min(self._turn_simulations, max(left - number * self._turn_simulations, 0))
            for number in range(_CHAINS)
        ]
        packings = min(PACKINGS_A_SIMULATION * self._turn_simulations, self._packings_left // _CHAINS)
        first, end = self._rows, self._rows + _CHAINS * packings
        if end > len(self._nodes):
            self._nodes = np.concatenate([self._nodes[:first], np.zeros(2 * end - first, NODE)])
        cooling = T["hot"] * (T["cold"] / T["hot"]) ** (self._turn / max(self._turns - 1, 1))
        for number, (chain, _) in enumerate(self._chains):
            chain.state["temperature"] = (
                cooling * self._best.period_ns / min(self.target.cores, len(self.graph.tasks))
            )
            begin_turn(
                chain,
                first + number * packings,
                packings * bool(shares[number]),
                self._judge.to_beat(self._best.period_ns),
            )
        turns = [
            pool.submit(self._take_turn, *both, share)
            for both, share in zip(self._chains, shares, strict=True)
        ]
        try:
            wait(turns)
        finally:
            # Ctrl-C lands here too, and the turn is merged whole.
            self._evaluations += sum(turn.result() for turn in turns)
            self._rows, self._turn, self._packings_left = (
                end,
                self._turn + 1,
                self._packings_left - _CHAINS * packings,
            )
            self._merge(first, end)

    def _merge(self, first: int, end: int) -> None:
        chains = [chain for chain, _ in self._chains]
        for chain in sorted(chains, key=lambda chain: chain.state["best_ns"][0]):
            if chain.state["best_node"][0] >= 0:
                self._offer(chain.best, int(chain.state["best_node"][0]))
        if self._turn % T["cull"] == 0:
            self._restart(max(chains, key=lambda chain: chain.state["period"][0]))
        turns = (*self._snapshot.turns, self._nodes[first:end].copy())
        self._snapshot = _Snapshot(self._best, turns, self._evaluations)

    def _restart(self, chain: Chain) -> None:
        chain.current.cells[:] = self._best.plan.cells
        chain.state["node"], chain.state["period"] = self._best.node, self._best.period_ns

    @property
    def finished(self) -> bool:
        """Whether the budget is spent, or the best period has met the lower bound."""
        optimal = self._best.period_ns <= self._bound_ns and not self._judge.evaluator
        return self._turn >= self._turns or optimal

    def run(self, progress: Callable[[Progress], None] | None = None) -> SearchResult:
        """Search until finished or stopped. Raises SearchError if a required proof is missing at the end."""
        with ThreadPoolExecutor(self._threads) as pool:
            while not self.finished and not self._stopping.is_set():
                self._run_turn(pool)
                if progress:
                    candidates = int(np.count_nonzero(self._nodes["outcome"][: self._rows]))
                    share = 1.0 if self.finished else self._turn / self._turns
                    progress(
                        Progress(self._evaluations, self.budget, candidates, self._best.period_ns, share)
                    )
        self._stopping.clear()
        result = self.result()
        self._judge.check_proof(result.evaluation.timing.period)
        return result

    def stop(self) -> None:
        """End `run` after the present turn. Any thread may call this."""
        self._stopping.set()

    def extend(self, simulations: int) -> None:
        """Allow this many more simulations, in which the chains heat up again from the best so far."""
        self.budget = self.options.replace(budget=self._evaluations + simulations).budget or self.budget
        self._plan_turns()
        for chain, _ in self._chains:
            self._restart(chain)

    def result(self) -> SearchResult:
        """The best so far. Any thread may call this."""
        snapshot, known = self._snapshot, self._evaluation
        if known is None or known[0] is not snapshot.best:
            known = self._evaluation = (
                snapshot.best,
                self._judge.evaluation(schedule_of(self.graph, snapshot.best.plan)),
            )
        nodes = np.concatenate(snapshot.turns)
        used = nodes["outcome"] > 0
        numbers, nodes = np.cumsum(used) - 1, nodes[used]
        nodes["parent"][1:] = numbers[nodes["parent"][1:]]
        names = [task.name for task in self.graph.tasks]
        replay = partial(_replay, self.graph, self._problem, self._starts)
        tree = SearchTree(nodes, int(numbers[snapshot.best.node]), names, replay)
        return SearchResult(
            known[1], self._initial_ns, snapshot.evaluations, self._bound_ns, not self.finished, tree
        )
