"""`pimviz kernel`."""

import json
from pathlib import Path

import pytest

from tests.cli.conftest import run as run
from tests.kernel import oracle
from tests.kernel.builders import ddr, load, numbered, op, prefetching_ops


def saved(file):
    Path("k.json").write_text(json.dumps(file))
    return "k.json"


def test_the_json_has_the_figures_and_the_instructions(run):
    file = prefetching_ops(1)
    result = run(f"kernel {saved(file)} --ids 3 --json").json
    listed = result["instructions"]
    assert result["makespan_cycles"] == oracle.makespan(file, listed)
    assert (result["pairs"], result["barriers"]) == (len(oracle.pairs(listed)), 0)
    assert {one["event"] for one in listed if "event" in one} == {1, 2, 3}
    assert not oracle.races(file, listed, oracle.hazards(file))


def test_the_table_explains_and_compares(run):
    result = run("kernel matmul --compare --listing --svg t.svg --trace t.json")
    assert result.status == 0
    for words in ("Moved out of", "left operand", "Debug mode", "set_flag cube.S → cube.MTE2 id 1"):
        assert words in result.out
    assert "never" not in result.out
    assert "mul_top" in Path("t.svg").read_text(encoding="utf-8")
    assert json.loads(Path("t.json").read_text(encoding="utf-8"))["traceEvents"]


def test_an_unsafe_kernel_gives_its_findings_and_fails(run):
    result = run("kernel hand-synced --json")
    assert result.status == 1
    assert [found["kind"] for found in json.loads(result.out)["findings"]] == [
        "race",
        "race",
        "needless flag",
    ]
    assert "load[2]" in result.err
    assert run("kernel hand-synced --sync insert --json").json["safe"]


@pytest.mark.parametrize(
    "body",
    [
        [op("MTE7", id="culprit")],
        [load((4, 4), id="culprit")],
        [load((4, 2), id="culprit")],
        [op("V", id="culprit", after=["op1"]), op("V")],
        [op("MTE3", [], [ddr("x")]), op("vector1.MTE2", [ddr("x")], id="culprit")],
    ],
)
def test_a_refusal_names_the_file_and_the_op(run, body):
    result = run(f"kernel {saved(numbered(body))} --json")
    assert (result.status, result.out) == (1, "")
    assert "k.json" in result.err and "'culprit'" in result.err


@pytest.mark.parametrize(("option", "words"), [("--ids 0", "ids is 0"), ("--merge best", "delay, overlap")])
def test_a_bad_option_is_refused(run, option, words):
    result = run(f"kernel vector-add {option}")
    assert result.status == 1 and words in result.err
