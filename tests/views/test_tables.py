"""The layers' figures against counts made by hand, and what tables become."""

import csv
import io
import json

import pytest

import pimviz
from pimviz.cli import main
from pimviz.hardware.figures import figures_of
from pimviz.views.render.tabular.cells import Column
from pimviz.views.render.tabular.table import Table
from tests.views.cases import HOSTILE, five_tasks, resnet, swept

ODD = Table(
    "Odd",
    [
        Column("name", "Name"),
        Column("time_ns", "Time", "ns"),
        Column("gain", "Gain", "change"),
        Column("hidden"),
    ],
    [
        (name, 12_345 * 10**at, -0.25 if at else None, at)
        for at, name in enumerate([*HOSTILE[:3], "[a_b] ~#^\\|"])
    ],
)


def test_the_layers_add_up_to_the_schedule():
    result = resnet()
    frame, graph = pimviz.layers(result).to_frame().set_index("name"), result.graph
    assert frame.tasks.sum() == len(graph.tasks) and frame.crossbars.sum() == result.design.crossbars
    assert frame.work_ns.sum() == sum(task.cost_ns for task in graph.tasks)
    assert 0.9 < frame.critical.sum() <= 1 + 1e-9 and 0 < frame.cells.min() < frame.cells.max() <= 1
    own = [task for task in graph.tasks if task.layer == "conv1"]
    cores = {result.schedule.core_of[task.id] for task in own}
    busiest = max(sum(t.cost_ns for t in own if result.schedule.core_of[t.id] == core) for core in cores)
    assert tuple(frame.loc["conv1", ["shape", "matrix", "cores", "time_ns"]]) == (
        "64×112×112",
        "147×64",
        len(cores),
        busiest,
    )


def test_the_share_of_cells_is_counted_on_whole_crossbars():
    plain = pimviz.baselines(resnet())["no copies"]
    crossbar = plain.target.crossbar
    row = next(row for row in pimviz.layers(plain).records() if row["name"] == "fc")
    down, across = crossbar.rows, crossbar.weights_in_a_row()
    assert row["crossbars"] == -(-512 // down) * -(-1_000 // across)
    assert row["cells"] == pytest.approx(512_000 / (row["crossbars"] * down * across))


def test_a_table_keeps_numbers_whole_and_names_as_text():
    rows = list(csv.DictReader(io.StringIO(pimviz.layers(five_tasks(names=HOSTILE)).to_csv())))
    assert [row["name"] for row in rows] == [*HOSTILE[:4], f"'{HOSTILE[4]}"]
    assert [row["time_ns"] for row in rows] == ["400", "900", "700", "500", "300"]
    assert "<img" not in ODD._repr_html_() and "hidden" not in ODD.to_latex()
    assert ODD.printed()[1][:2] == [("Name", "Time (ms)", "Gain"), (HOSTILE[0], "0.012", "–")]
    assert ODD.select(["hidden"], sort="time", top=2).records() == [{"hidden": 3}, {"hidden": 2}]
    with pytest.raises(pimviz.InputError, match="Did you mean 'time'"):
        ODD.select(sort="tmie")


def test_what_matters_times_each_better_chip():
    result = pimviz.evaluate(
        "slow-memory", {"core_of": {f"t{at}": at for at in range(5)}, "stage_of_core": [0, 1, 2, 3, 4]}
    )
    rows = pimviz.what_matters(result).records()
    assert [row["period"] for row in rows] == pytest.approx(sorted(row["period"] for row in rows), abs=1e-3)
    row = next(row for row in rows if row["figure"] == "memory.write_ns")
    memory = result.target.memory.replace(write_ns=figures_of(result.target)["memory.write_ns"] / 2)
    faster = pimviz.evaluate(result.graph, result.schedule, result.target.replace(memory=memory))
    assert (
        row["period"] == pytest.approx(faster.timing.period.ns / result.timing.period.ns - 1)
        and row["period"] < -0.05
    )


def test_the_commands_print_and_write_what_python_gives(tmp_path, capsys):
    def run(*words):
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    table = pimviz.layers(resnet()).select(["layer", "critical"], "critical", 3)
    shown = run(
        "layers",
        "resnet18",
        "--columns=layer,critical",
        "--sort=critical",
        "--top=3",
        "--latex",
        tmp_path / "l.tex",
    )
    assert shown["layers"] == table.records() and (tmp_path / "l.tex").read_text() == table.to_latex()
    sides = five_tasks(1), five_tasks()
    for name, part in {
        "g": sides[0].graph,
        "t": sides[0].target,
        "a": sides[0].schedule,
        "b": sides[1].schedule,
    }.items():
        pimviz.save(part, tmp_path / f"{name}.json")
    shown = run("compare", *(tmp_path / f"{name}.json" for name in "gab"), "-t", tmp_path / "t.json")
    periods = [side.timing.period.ns for side in sides]
    assert [(row["design"], row["period_ns"]) for row in shown["designs"]] == list(
        zip(["a.json", "b.json"], periods, strict=True)
    )
    assert sum(row["change_ns"] for row in shown["causes"]) == pytest.approx(periods[1] - periods[0])
    assert main(["layers", "resnet18"]) == 0 and "Of the layers" in capsys.readouterr().out
    assert main(["compare", str(tmp_path / "a.json")]) == 1 and "is a schedule" in capsys.readouterr().err


def test_results_show_themselves_in_a_notebook():
    odd = five_tasks(names=HOSTILE)
    for result in (odd, resnet(), pimviz.compare(five_tasks(1, HOSTILE), odd), swept()):
        html = result._repr_html_()
        assert html.count("<img") == 1 and "<script" not in html and len(html) < 200_000
    assert "Of the layers" in resnet()._repr_html_()


def test_a_pdf_is_as_wide_as_asked(tmp_path):
    pytest.importorskip("vl_convert")
    assert main(["figure", "diamond", "-o", str(tmp_path / "f.pdf"), "--width", "3in"]) == 0
    content = (tmp_path / "f.pdf").read_bytes()
    assert content.startswith(b"%PDF") and b"FontFile" in content
    assert float(content.split(b"/MediaBox")[1].split()[2]) == pytest.approx(3 * 72, abs=0.1)


def test_the_top_rows_are_those_that_matter_unless_an_order_is_given():
    table = pimviz.layers(resnet())
    leader = max(table.records(), key=lambda row: row["critical"])["name"]
    assert leader not in [row["name"] for row in table.records()[:3]]
    assert leader in [row["name"] for row in table.select(top=3).records()]
    assert "the 3 of" in table.select(top=3).notes and "the first 3" in table.select((), "cores", 3).notes
    assert {"Copies", "Crossbars"}.isdisjoint(table.fitted("column").columns_left_out)
