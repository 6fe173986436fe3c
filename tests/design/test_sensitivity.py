"""What a better chip gains, and what the compute is spent on."""

import pytest

import pimviz
from pimviz.design.sensitivity import gains, mended
from pimviz.hardware.presets import PRESETS
from pimviz.model.graph import Graph, Task
from pimviz.model.operations import OpCount, Operation
from pimviz.pipeline.compute_split import compute_shares
from pimviz.pipeline.summary import summarise


def test_a_quicker_chip_never_counts_as_a_loss_because_its_transfers_are_listed_in_another_order():
    timed = pimviz.evaluate("inception")
    found = [gain for gain, _ in zip(gains(timed), range(19), strict=False)]
    assert not any(gain.improvement.maps_again for gain in found)
    assert max(gain.period for gain in found) < 0.005
    assert any(gain.relisted for gain in found)
    for gain in found:
        opened = str(gain.design.evaluate().timing.period)
        assert opened == (gain.relisted or gain.periods[1])
        if gain.relisted:
            assert gain.estimated
            assert mended(gain.design, gain.period_ns).evaluate().timing.period.ns <= 1.005 * gain.period_ns


def one_task(*ops):
    target = PRESETS["pimcomp"]
    return pimviz.evaluate(Graph((Task(id="only", cost_ns=1, ops=ops),), ()), target=target)


def test_the_compute_is_split_as_the_instructions_are_priced():
    # On pimcomp, adding 640 bytes reads 20 words at 20 ns, writes 10 at 30 ns, and takes 20 steps of 4 ns.
    result = one_task(OpCount(Operation.BINARY, 7, 640))
    whole = result.graph.tasks[0].cost_ns / 7
    expected = {"local memory": 700 / whole, "vector unit": 80 / whole, "instruction issue": 1 - 780 / whole}
    assert compute_shares(result) == pytest.approx(expected)
    assert "compute (90% of it local memory)" in summarise(result).headline
    assert next(iter(compute_shares(one_task(OpCount(Operation.MULTIPLY, 5, 1))))) == "crossbars"


def test_a_task_with_only_a_cost_has_no_split():
    assert compute_shares(one_task()) == {}


def test_twice_the_cores_is_just_that_and_the_table_names_the_period_that_it_starts_from():
    table = pimviz.what_matters(pimviz.evaluate("decoder"))
    row = next(row for row in table.records() if row["figure"] == "cores")
    start = row["remark"].removeprefix("both mapped again: ").split(" → ")[0]
    assert row["values"] == "16 → 32" and f"from a period of {start}." in table.fitted("column").notes
