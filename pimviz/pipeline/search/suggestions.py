"""The few single edits that help a schedule most, each simulated and explained."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from pimviz.model.errors import DoesNotFit
from pimviz.model.limits import MAX_BUFFERS
from pimviz.model.schedule import Schedule
from pimviz.model.units import format_ns
from pimviz.pipeline.evaluate import Evaluation, evaluate, period_of
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.plan import Plan, cloned, plan_of, schedule_of, without_spares
from pimviz.pipeline.problem import events_a_round, problem_of
from pimviz.pipeline.scoring import Scorer
from pimviz.pipeline.search.annealing import begin_turn, new_chain, propose
from pimviz.pipeline.search.move_choice import aim_at, new_guide
from pimviz.pipeline.search.moves import MOVE, MoveKind, describe
from pimviz.pipeline.search.tree import NODE
from pimviz.pipeline.summary import CAUSE_WORDS, Summary, summarise
from pimviz.timing.result import Period

# Moves are tried until their short simulations add up to about this many events a round.
_EFFORT, _LEAST_TRIALS, _MOST_TRIALS = 80_000, 12, 400
_PACKINGS_A_TRIAL = 10
_LEAST_GAIN = 0.001


@dataclass(frozen=True)
class Suggestion:
    """An edit, why it helps, and the schedule after it. `gain` is the share of the period that it saves."""

    text: str
    reason: str
    period: Period
    gain: float
    schedule: Schedule = field(repr=False)

    def __str__(self) -> str:
        return f"{self.text}: {self.reason}"


@dataclass(frozen=True)
class _Edit:
    text: str
    reason: str | None
    schedule: Schedule


def _rule_edits(evaluation: Evaluation, summary: Summary) -> Iterator[_Edit]:
    graph, schedule = evaluation.graph, evaluation.schedule

    def stages(edge: int) -> tuple[int, int]:
        return schedule.stage_of(graph.edges[edge].source), schedule.stage_of(graph.edges[edge].target)

    stored = [edge for edge, route in enumerate(summary.routes) if route == "memory"]
    if stored and schedule.buffers < MAX_BUFFERS:
        edge = max(summary.tying_edges or stored, key=lambda edge: stages(edge)[1] - stages(edge)[0])
        (first, last), (source, end) = stages(edge), (graph.labels[task] for task in graph.links[edge])
        tied = (
            f"stages {first} {'and' if last == first + 1 else 'to'} {last}" if last > first else "two cores"
        )
        buffers = min(max(schedule.buffers + 1, last - first + (schedule.protocol == "plain")), MAX_BUFFERS)
        reason = f"the edge from {source} to {end} ties {tied}" if summary.tying_edges else None
        yield _Edit(f"deepen the buffers to {buffers}", reason, schedule.replace(buffers=buffers))
    if schedule.routing == "memory":
        reason = "edges within a stage then spare the shared memory"
        yield _Edit("use direct links", reason, schedule.replace(routing="direct"))
    if stored and schedule.routing == "direct":
        reason = "edges between stages then spare the shared memory"
        yield _Edit("join the stages by links", reason, schedule.replace(routing="links"))
    if schedule.protocol == "plain":
        reason = "a buffer is then freed as soon as it is loaded, and transfers wait less"
        yield _Edit("use the lean protocol", reason, schedule.replace(protocol="lean"))


def _move_reason(evaluation: Evaluation, summary: Summary, move: dict[str, int]) -> str | None:
    if move["kind"] == MoveKind.CUT:
        stage, shift = move["stage"], move["shift"]
        slow, quick = (stage + (shift > 0), stage + (shift < 0)) if shift else (move["taker"], move["giver"])
        slow_ns, quick_ns = summary.stages[slow].bound_ns, summary.stages[quick].bound_ns
        if slow_ns > quick_ns:
            needs, other = format_ns(slow_ns), format_ns(quick_ns)
            return f"stage {slow} needs {needs} a sample, and stage {quick} only {other}"
    if move["kind"] == MoveKind.TASKS:
        old, new, timing = move["other_core"], move["core"], evaluation.timing
        busy, free = (1 - timing.core_time[core]["waiting"] / timing.period.ns for core in (old, new))
        if busy > free + 0.05:
            return f"core {old} is busy {busy:.0%} of the time, and core {new} only {free:.0%}"
    return None


def _plainest(move: dict[str, int], before: Schedule, after: Schedule) -> dict[str, int]:
    """Removing a cut and adding one in its place is better said as a shift."""
    kind, cut, position = move["kind"], move["stage"], move["position"]
    if kind != MoveKind.RECUT or cut < 0 or position < 0 or before.budgets != after.budgets:
        return move
    stages = [before.stage_of(task) for task in before.core_of]
    low, old, high = (sum(stage < cut + step for stage in stages) for step in range(3))
    shifted = {"kind": MoveKind.CUT, "shift": position - old, "giver": -1}
    return move | shifted if low < position < high and position != old else move


def _move_edits(evaluation: Evaluation, summary: Summary, options: SearchOptions) -> list[_Edit]:
    """The best move of each kind, by a short simulation, best first."""
    graph, period = evaluation.graph, evaluation.timing.period.ns
    problem = problem_of(graph, evaluation.target)
    guide = new_guide(problem, options.seed, 0, options.stage_range(graph, evaluation.target))
    critical = {graph.index[task] for task in evaluation.timing.critical_cycle.steps.tasks()}
    aim_at(guide, np.array(sorted(critical), np.int64))
    chain = new_chain(problem, without_spares(plan_of(problem, graph, evaluation.schedule)), guide, 0, period)
    state, scorer = chain.state[0], Scorer(graph, evaluation.target)
    state["roams"], state["period_share"] = False, 1
    left = min(max(_EFFORT // events_a_round(graph), _LEAST_TRIALS), _MOST_TRIALS)
    nodes = np.zeros(2 + _PACKINGS_A_TRIAL * left, NODE)
    begin_turn(chain, 1, _PACKINGS_A_TRIAL * left, period)
    best: dict[int, tuple[float, dict[str, int], Plan]] = {}
    ns, proved = -1.0, False
    while left and propose(problem, chain, scorer.draft, nodes, ns, proved):
        (ns, _, proved), left = scorer.simulate(period), left - 1
        move = {name: int(nodes[name][state["next_node"] - 1]) for name in MOVE}
        if move["kind"] != MoveKind.PROTOCOL and ns < best.get(move["kind"], (period,))[0]:
            best[move["kind"]] = ns, move, cloned(chain.tried)
    edits = []
    for _, move, plan in sorted(best.values(), key=lambda found: (found[0], found[1]["kind"])):
        schedule = schedule_of(graph, plan)
        move = _plainest(move, evaluation.schedule, schedule)
        edits.append(_Edit(describe(move, graph.labels), _move_reason(evaluation, summary, move), schedule))
    return edits


def _change_in_cycle(before: Evaluation, schedule: Schedule) -> str:
    old = before.timing.critical_cycle.by_cause
    new = evaluate(before.graph, schedule, before.target).timing.critical_cycle.by_cause
    cause = max(old, key=lambda cause: old[cause] - new[cause])
    saved = format_ns(round(old[cause] - new[cause]))
    return f"the critical cycle then spends {saved} less on {CAUSE_WORDS[cause]}"


def period_to_beat(evaluation: Evaluation) -> float:
    """A gain within the doubt of two estimates is no gain."""
    period = evaluation.timing.period
    return min(period.interval[0], period.ns * (1 - _LEAST_GAIN))


def suggestions(
    evaluation: Evaluation, most: int = 4, options: SearchOptions | None = None
) -> tuple[Suggestion, ...]:
    """Edits that shorten the period, best first. Each period is the one that `evaluate` gives.

    Pinned tasks stay put, and the number of stages stays within `options`.
    """
    graph, target, period = evaluation.graph, evaluation.target, evaluation.timing.period
    if not period.ns:
        return ()
    summary = summarise(evaluation)
    moves = _move_edits(evaluation, summary, options or SearchOptions())[:most]
    timed: list[tuple[Period, _Edit]] = []
    for edit in (*_rule_edits(evaluation, summary), *moves):
        with suppress(DoesNotFit):
            timed.append((period_of(graph, edit.schedule, target), edit))
    to_beat = period_to_beat(evaluation)
    helpful = sorted((pair for pair in timed if pair[0].interval[1] < to_beat), key=lambda pair: pair[0].ns)
    return tuple(
        Suggestion(
            edit.text,
            edit.reason or _change_in_cycle(evaluation, edit.schedule),
            after,
            1 - after.ns / period.ns,
            edit.schedule,
        )
        for after, edit in helpful[:most]
    )
