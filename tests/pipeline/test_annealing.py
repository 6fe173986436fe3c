"""The baseline that the search is measured against must itself be sound."""

from benchmarks.annealing import anneal, fresh_case, recorded
from pimviz.pipeline.evaluate import period_of


def test_annealing_is_seeded_keeps_to_its_rules_and_improves_on_the_even_split():
    case = fresh_case(1)
    result = anneal(case, steps=400)
    assert result == anneal(fresh_case(1), steps=400)
    assert (result.schedule.stages, result.schedule.protocol) == (case.stages, "plain")
    assert period_of(case.graph, result.schedule, case.target).ns == result.period_ns
    assert result.period_ns < anneal(case, steps=0).period_ns


def test_the_recorded_schedules_still_suit_their_cases():
    results = recorded()
    assert {case.barrier for case, _ in results} == {"every", "first"}
    for case, result in results:
        assert (result.schedule.stages, result.schedule.barrier) == (case.stages, case.barrier)
        assert result.period_ns < anneal(case, steps=0).period_ns
