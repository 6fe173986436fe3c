"""Tables and figures for a paper's column: they fit, and lose no caveat and no name that matters."""

import csv
import io
import re
import shutil
import subprocess
from dataclasses import replace
from functools import cache
from itertools import pairwise
from xml.etree import ElementTree

import pytest

import pimviz
from pimviz.cli import main
from pimviz.cli.tables import show_table
from pimviz.model.graph import Edge, Graph, Task
from pimviz.model.labels import abbreviated
from pimviz.model.schedule import Schedule
from pimviz.pipeline.evaluate import evaluate
from pimviz.timing.engine.spans import Kind
from pimviz.views.layers.critical import critical_chart, leading_layer
from pimviz.views.pipeline.compare import compare, whole_timeline
from pimviz.views.pipeline.stages_chart import stages_chart
from pimviz.views.render.chart import Box, Label
from pimviz.views.render.framing import Framing
from pimviz.views.render.tabular.cells import Column
from pimviz.views.render.tabular.table import Table
from pimviz.views.render.text import fitted_names
from pimviz.views.timeline.bars_chart import bars_chart
from pimviz.views.timeline.by_layer import by_layer
from tests.pipeline.test_energy import APART, CHIP, PAIR
from tests.support import mesh_target
from tests.views.cases import HOSTILE, five_tasks, many_tasks, resnet

COLUMN = Framing(85)


def chain(costs):
    """A layer for each name, all on one core, so that its share of the critical cycle is that of its cost."""
    tasks = tuple(Task(id=name, layer=name, cost_ns=cost) for name, cost in costs.items())
    edges = tuple(Edge(source=source, target=target, bytes=0) for source, target in pairwise(costs))
    schedule = Schedule(core_of=dict.fromkeys(costs, 0), stage_of_core=(0,))
    return evaluate(Graph(tasks, edges, "chain"), schedule, mesh_target(1))


@cache
def decoder(scale=1_000):
    """Of 100 parts, attn takes 60 over 60 blocks, mlp 30 and lm_head 10."""
    block = {"attn": scale * 10, "mlp": scale * 5}
    costs = {f"layers.{at}.{name}": cost for at in range(60) for name, cost in block.items()}
    return chain(costs | {"lm_head": scale * 100})


def estimated(result):
    timing = result.timing
    period = replace(timing.period, status="estimated", exact=None)
    return replace(timing, period=period, critical_cycle=replace(timing.critical_cycle, exact=False))


def texts(chart):
    return [mark.text for mark in chart.marks if isinstance(mark, Label)]


def test_bounds_and_estimates_keep_their_marks():
    result = evaluate(PAIR, APART, CHIP.replace(static_mw={"crossbars": 1}))
    table, power = pimviz.table(result, "figures"), result.power
    latex, row = table.to_latex(), next(csv.DictReader(io.StringIO(table.to_csv())))
    assert rf"$\geq$ {power.energy_pj / 1e3:.4g}" in latex and rf"$\leq$ {power.tops_per_watt:#.3g}" in latex
    assert "lower bound" in latex and "vector units" in latex and "vector units" in row["energy_leaves_out"]
    assert float(row["energy_pj"]) == power.energy_pj
    assert "lower bound" not in table.select(["design", "period"]).to_latex()
    assert "Energy is dynamic" in pimviz.layers(result).to_latex()
    both = pimviz.table({"sure": five_tasks(), "unsure": estimated(five_tasks())})
    assert [[cell[0] == "≈" for cell in row[1:3]] for row in both.printed()[1][1:]] == [[0, 0], [1, 1]]
    assert "marks an estimate" in both.to_latex()
    assert r"$\approx$" in pimviz.table(estimated(five_tasks()), "causes").to_latex()


def test_no_change_has_no_sign_and_a_small_share_is_not_nothing():
    table = Table("", [Column("a", "A", "change"), Column("b", "B", "share")], [(1e-5, 1e-5), (0.1, 0)])
    assert table.printed()[1][1:] == [("0.0%", "< 0.1%"), ("+10.0%", "0.0%")]


def test_the_same_layer_of_repeated_blocks_counts_together():
    assert leading_layer(decoder()) == "Of the layers, attn takes most (60%, over 60 blocks)."
    chart = critical_chart(decoder(), COLUMN)
    assert [name for _, name in chart.y.ticks] == ["attn ×60", "mlp ×60", "lm_head"]
    rows = pimviz.table(decoder(), "blocks").select(["layer", "blocks", "work"]).rows
    assert rows == [["attn", 60, 600_000], ["mlp", 60, 300_000], ["lm_head", 1, 100_000]]
    assert "attn & 60 &" in pimviz.layers(decoder()).to_latex()
    one = chain({"res2_0_a": 10_000, "res2_1_a": 60_000, "fc": 30_000})
    assert leading_layer(one) == "Of the layers, res2_1_a takes most (60%)."


def test_the_rest_does_not_flatten_the_bars():
    chart = critical_chart(chain({f"fc{at}": 100_000 for at in range(50)}), COLUMN)
    assert chart.x.high < 3 and texts(chart)[-1] == "76.0 in all"


def test_a_long_table_keeps_the_rows_that_matter_and_sums_the_rest():
    table = pimviz.layers(chain({f"fc{at}": 10_000 * (at + 1) for at in range(40)}))
    fitted = table.fitted()
    names, *_, shares = (each.texts[1:] for each in fitted.parts[0])
    assert names == [*(f"fc{at}" for at in range(20, 40)), "20 others"] and shares[-1] == f"{210 / 820:.1%}"
    assert "20 of 40 layers" in fitted.notes and not table.select(top=40).fitted().rows_left_out


def test_long_names_have_initials_before_they_wrap():
    names = [f"encoder.layer.{at}.attention.attention.MatMul" for at in range(2)]
    fitted = pimviz.layers(chain(dict.fromkeys(names, 10_000))).fitted(70)
    assert fitted.parts[0][0].texts[1] == "e.l.0.attention.attention.MatMul"
    assert "e.l is encoder.layer." in fitted.notes


def test_only_columns_that_nobody_named_are_left_out():
    table = pimviz.layers(resnet())
    assert "Mapping" in table.to_latex().splitlines()[1] and not table.fitted("page").columns_left_out
    parts = table.select(table.keys[:16]).fitted().parts
    assert [each.column.key for part in parts for each in part[1:]] == table.keys[1:16]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")
def test_latex_fits_its_width(tmp_path):
    layers, long = pimviz.layers(resnet()), "W_" * 40 + "m" * 60
    tables = [pimviz.table(resnet(), name) for name in ("layers", "blocks", "stages", "figures", "energy")]
    tables += [
        layers.select(layers.keys, top=2),
        pimviz.layers(many_tasks()),
        pimviz.layers(chain({long: 9})),
    ]
    tables += [pimviz.table(dict.fromkeys([*HOSTILE[:4], "[a_b] ~#^\\|", long], resnet()))]
    tables += [pimviz.table(compare(five_tasks(1), five_tasks(), (long, HOSTILE[2])), "causes")]
    body = "".join(
        rf"\begin{{minipage}}{{{mm}mm}}" + f"\n{table.to_latex(mm)}" + r"\end{minipage}\newpage"
        for mm in (85, 178)
        for table in tables
    )
    opening = r"\documentclass{article}\usepackage{booktabs}\textwidth=200mm\textheight=230mm\begin{document}"
    (tmp_path / "t.tex").write_text(rf"{opening}{body}\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "t.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert run.returncode == 0 and not re.findall(b"Overfull.*", run.stdout), run.stdout[-900:]


def test_a_redirected_table_breaks_no_name(capsys):
    names = "a_long_name" * 9, "another_one" * 9
    show_table(Table("Wide", [Column("a", "A"), Column("b", "B")], [names]))
    assert "  ".join(names) in capsys.readouterr().out


def test_shortened_names_keep_whole_words():
    assert abbreviated("AveragePool after res5_2_branch2c", 18) == "AveragePool after…"
    assert (
        abbreviated("layers.3.self_attn.q_proj to layers.4.self_attn.MatMul_1", 24) == "l.3.self_attn.q_proj…"
    )
    names = "layers.1.self_attn.MatMul", "layers.0.encoder_attn.MatMul_1"
    assert fitted_names(names, 145) == ["l.1.self_attn.MatMul", "l.0.encoder_attn.MatMul_1"]


@pytest.mark.parametrize("height", [None, "40mm"])
def test_the_top_layer_is_named_beside_the_memory(height):
    assert ">lm_head<" in pimviz.svg(decoder(), "layer-timeline", width="column", height=height)


def test_each_side_of_a_comparison_has_a_heading_and_goes_on_to_the_end():
    slow, quick = decoder(), decoder(20)
    timeline = whole_timeline(compare(slow, quick, ("No copies", "Now")))
    chart = bars_chart(by_layer(timeline), COLUMN)
    assert texts(chart) == [f"Now: period {quick.timing.period}", f"No copies: period {slow.timing.period}"]
    assert not any("copies" in name for _, name in chart.y.ticks)
    bars, end = timeline.bars, timeline.window[1]
    own = bars[(bars["row"] >= timeline.brackets[0].rows[0]) & (bars["style"] == Kind.WORK)]
    assert (own["end"].clip(0, end) - own["start"].clip(0, end)).sum() == pytest.approx(end, rel=0.01)


def test_a_trace_that_cannot_be_continued_says_so():
    comparison = compare(decoder().timing, estimated(decoder(20)))
    assert "goes on, not traced" in texts(bars_chart(whole_timeline(comparison), COLUMN))


def test_the_stages_figure_explains_itself():
    chart = stages_chart(many_tasks(40, 32, 16), framing=COLUMN)
    assert {"stage", "cores", "least time", "0"} <= {name for _, name in chart.y.ticks}
    assert set(map(str, range(16))) <= set(texts(chart))
    assert "skips a stage" in [key.text for key in chart.legend]
    dense = stages_chart(decoder(), framing=COLUMN)
    assert "attn ×60: 60%" in texts(dense)
    assert sum(isinstance(mark, Box) and bool(mark.pick) for mark in dense.marks) == 121


def test_compare_draws_for_print(tmp_path):
    file = tmp_path / "c.svg"
    assert main(["compare", "diamond", "-t", "near", "-t", "far", "--svg", str(file), "--height=50mm"]) == 0
    root = ElementTree.parse(file).getroot()
    assert (root.get("width"), root.get("height")) == ("85mm", "50mm")
