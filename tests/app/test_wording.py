"""What the browser must write as Python does: units, ticks, abbreviations, and text on a colour."""

from pimviz.app.server.modules import import_of
from pimviz.model.labels import abbreviated
from pimviz.model.units import counted, format_bytes, format_ns
from pimviz.views.render.chart import Axis
from pimviz.views.render.palette import CAUSE_COLOURS, LAYER_COLOURS, RAMP, stage_colour, text_on
from pimviz.views.render.ticks import ticks_of

AMOUNTS = [
    0,
    1,
    7.25,
    762,
    999,
    1_000,
    7_222.5,
    9_999,
    10_000,
    200_704,
    999_949,
    999_960,
    1.84e6,
    3e9,
    4.2e12,
]
RANGES = [(0, 7), (0, 9_000), (0, 1.2e6), (3_200, 18_000), (1e6, 1.0004e6), (0, 5e9), (-3, 40)]
NAMES = ["layer2.0.downsample", "layers.11.self_attn.q_proj band 3", "0123456789012", "a", "été 12 naïve"]
NAMES += ["AveragePool after res5_2_branch2c", "MaxPool after conv1", "h.0.attn.MatMul to h.1.attn.MatMul_1"]
NAMES += ["encoder.layer.11.attention.output.dense", "rotary_emb.inner.MatMul", "res5_2_branch2c"]
COLOURS = [*CAUSE_COLOURS.values(), *LAYER_COLOURS, *RAMP, *map(stage_colour, range(16))]
CASES = [
    *(("units", "formatNs", [amount], format_ns(amount)) for amount in AMOUNTS),
    *(("units", "formatBytes", [amount], format_bytes(amount)) for amount in AMOUNTS),
    *(("units", "counted", [count, "core"], counted(count, "core")) for count in (0, 1, 1_200)),
    *(
        (
            "units",
            "ticks",
            [*ends, count, unit],
            [list(tick) for tick in ticks_of(Axis(*ends, unit=unit), count)],
        )
        for ends in RANGES
        for count in (3, 9)
        for unit in ("ns", "count")
    ),
    *(
        ("labels", "abbreviated", [name, most], abbreviated(name, most))
        for name in NAMES
        for most in range(1, 32)
    ),
    *(
        ("theme", "textOn", [fill], ink)
        for colour in COLOURS
        for fill, ink in zip(colour, text_on(colour), strict=True)
    ),
]


def test_the_browser_writes_what_python_writes(page, server):
    page.goto(f"{server}/_stcore/health")
    page.evaluate("history.replaceState(null, '', '/')")
    modules = ", ".join(f"{name}: await {import_of(name)}" for name in {case[0] for case in CASES})
    run = "cases.map(([module, name, values]) => modules[module][name](...values))"
    written = page.evaluate(f"async (cases) => {{ const modules = {{ {modules} }}; return {run}; }}", CASES)
    assert [(*case, got) for case, got in zip(CASES, written, strict=True) if case[-1] != got] == []
