"""Programs with known periods, some of them measured on pimsim-nn."""

from fractions import Fraction

import pytest

from pimviz.timing.simulate import simulate
from tests.oracles.simpy_chip import single_round_ns
from tests.support import DATA, SHARED, needs_shared, read_json
from tests.timing.against_oracle import check_cycle, settled_chip
from tests.timing.programs import parsed

KNOWN = read_json(DATA / "programs.json")


def check(known):
    timing = simulate(*parsed(known["program"], known["target"]))
    assert {tie: str(ns) for tie, ns in timing.period.by_tie.items()} == known["by_tie"], known["name"]
    assert timing.single_round_ns == known["single_round_ns"], known["name"]
    assert timing.lower_bound_ns <= timing.period.ns
    if "pimsim_period_ns" in known:
        assert timing.period.ns == pytest.approx(known["pimsim_period_ns"], rel=0.005)
    check_cycle(timing)


@pytest.mark.parametrize("known", KNOWN, ids=lambda known: known["name"])
def test_known_program(known):
    check(known)


@pytest.mark.parametrize("known", KNOWN, ids=lambda known: known["name"])
def test_the_oracle_gives_the_known_period(known):
    assert single_round_ns(known["program"], known["target"]) == known["single_round_ns"]
    for tie, period in known["by_tie"].items():
        chip = settled_chip(known["program"], known["target"], tie, Fraction(period))
        assert chip.settled_period() == Fraction(period)


@needs_shared
def test_every_published_program():
    for known in read_json(SHARED / "programs.json"):
        check(known)
