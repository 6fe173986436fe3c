"""What one command gives, the next takes; and no option is ignored in silence."""

from pathlib import Path

import pytest

CHAIN = "task,cost_ns,predecessors\nt0,100,\n" + "".join(f"t{n + 1},100,t{n}\n" for n in range(6))


def test_a_printed_result_serves_as_a_project(run):
    printed = run("schedule diamond --target far --budget 20 --json")
    Path("out.json").write_text(printed.out)
    for line in ("out.json", "diamond out.json", "diamond out.json --target out.json"):
        again = run(f"evaluate {line} --json").json
        assert (again["period"], again["target"]) == (printed.json["period"], printed.json["target"])


def test_a_schedule_gets_the_chip_that_was_picked_for_it(run):
    Path("chain.csv").write_text(CHAIN)
    found = run("schedule chain.csv --stages 5 --budget 5 -o s.json --json").json
    again = run("evaluate chain.csv s.json --json").json
    assert (again["period"], again["target"]["cores"]) == (found["period"], 6)


def test_the_chip_that_is_picked_for_a_sweep_holds_its_stages(run):
    Path("chain.csv").write_text(CHAIN)
    points = run("sweep chain.csv --vary stages=2,7 --budget 5 --json").json["points"]
    assert [point["period_ns"] // 100 for point in points] == [4, 1]


def test_a_sweep_of_the_stages_keeps_to_their_limit(run):
    assert run("sweep diamond --max-stages 2 --budget 5 --json").json["axes"] == {"stages": [1, 2]}


def test_a_sample_is_read_in_the_unit_that_is_named(run):
    plain, scaled = (run(f"evaluate diamond {unit} --json").json["graph"] for unit in ("", "--unit us"))
    assert scaled["nodes"][0]["cost_ns"] == 1_000 * plain["nodes"][0]["cost_ns"]


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("evaluate diamond --dim n=3", 0, "No use was made of dimensions, since diamond is a task graph"),
        ("convert encoder --no-replicate --unit ms", 0, "No use was made of unit"),
        ("schedule diamond --stages 1 --exhaustive --seed 0", 0, "No use was made of seed"),
        ("sweep diamond --vary buffers=1,2 --buffers 3", 1, "also varies buffers"),
        ("sweep diamond --vary stages=1,2 --max-stages 1", 1, "also varies stages"),
        ("sweep diamond --stages 2", 1, "nothing is named to vary"),
    ],
)
def test_an_option_that_cannot_apply_is_named(run, line, status, words):
    result = run(line)
    assert result.status == status and words in result.err
