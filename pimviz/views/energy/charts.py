"""Energy and area by part, and dynamic energy by layer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pimviz.hardware.energy import Energy
from pimviz.hardware.power import Breakdown, Power
from pimviz.model.parts import PART_WORDS, PARTS, Part
from pimviz.model.units import format_mm2, format_pj
from pimviz.pipeline.evaluate import Evaluation
from pimviz.views.energy.words import UNKNOWN, area_words, energy_words
from pimviz.views.layers.owners import owners_of
from pimviz.views.layers.ranking import NO_LAYER, blocks_words, ranked_rows
from pimviz.views.render.chart import Axis, Box, Chart, Key, Label, Mark, Pick
from pimviz.views.render.framing import SCREEN, Framing
from pimviz.views.render.palette import MUTED, PART_COLOURS, Colour, tint
from pimviz.views.render.text import fitted_names, text_width

_PALE = 0.4


class _Bar(NamedTuple):
    label: str
    pieces: Sequence[tuple[str, float, Colour]]  # a name, a size and a colour each
    incomplete: bool
    pick: Pick | None = None
    estimated: bool = False
    flattens: bool = False


def _bars_chart(
    title: str,
    measure: str,
    bars: Sequence[_Bar],
    words: Callable[[float], str],
    keys: Sequence[Key],
    note: str,
    framing: Framing,
) -> Chart:
    marks: list[Mark] = []
    labels: list[Label] = []
    totals = [sum(size for _, size, _ in bar.pieces) for bar in bars]
    for level, (bar, total) in enumerate(zip(bars, totals, strict=True)):
        start = 0.0
        for name, size, colour in (piece for piece in bar.pieces if piece[1] and not bar.flattens):
            tip = f"{bar.label}\n{name}: {words(size)}, {size / sum(totals):.1%} of the whole"
            marks.append(Box(start, start + size, level + 0.15, level + 0.85, colour, "", tip, bar.pick))
            start += size
        mark = "≥ " if bar.incomplete else "≈ " * bar.estimated
        text = UNKNOWN if bar.incomplete and not total else mark + words(total) + " in all" * bar.flattens
        labels.append(Label(start, level + 0.5, text, MUTED, 11, "start", shift=(4, 0)))
    names = fitted_names([bar.label for bar in bars], 0.45 * framing.width)
    room = framing.width - max(map(text_width, names), default=0) - (22 if framing.width_mm else 60)
    # Each bar leaves room for its number.
    ends = (label.x / max(1 - text_width(label.text, 11) / max(room, 1), 0.2) for label in labels)
    marks += labels
    return Chart(
        title,
        Axis(0, max(ends, default=0) or 1, measure, hidden=True),
        Axis(len(bars), 0, ticks=[(at + 0.5, name) for at, name in enumerate(names)]),
        marks,
        keys,
        note,
        width=framing.width,
        height=len(bars) * (15 if framing.width_mm else 22) + (20 if framing.width_mm else 50),
    )


def _parts_in(total: Breakdown) -> list[Part]:
    return [part for part in PARTS if part in total.by_part or part in total.unknown]


def energy_chart(power: Power, estimated: bool = False, framing: Framing = SCREEN) -> Chart:
    """A bar a part: its dynamic energy for a sample, and then its static energy for a period."""
    bars = [
        _Bar(
            PART_WORDS[part],
            [
                ("dynamic", power.dynamic_pj.by_part.get(part, 0), PART_COLOURS[part]),
                ("static", power.static_pj.by_part.get(part, 0), tint(PART_COLOURS[part], _PALE)),
            ],
            part in power.total_pj.unknown,
            estimated=estimated and bool(power.static_pj.by_part.get(part)),
        )
        for part in _parts_in(power.total_pj)
    ]
    keys = [Key("dynamic (dark)", MUTED), Key("static (pale)", tint(MUTED, _PALE))]
    note = "Static power runs in every core for the whole period."
    return _bars_chart(
        f"Energy a sample: {energy_words(power, estimated)}",
        "energy a sample",
        bars,
        format_pj,
        keys,
        note,
        framing,
    )


def area_chart(area: Breakdown, framing: Framing = SCREEN) -> Chart:
    bars = [
        _Bar(
            PART_WORDS[part], [("area", area.by_part.get(part, 0), PART_COLOURS[part])], part in area.unknown
        )
        for part in _parts_in(area)
    ]
    return _bars_chart(f"Area: {area_words(area)}", "area", bars, format_mm2, (), "", framing)


def layer_energy_chart(evaluation: Evaluation, framing: Framing = SCREEN) -> Chart:
    """A bar for each of the layers that take most, split by part."""
    owners, energies = owners_of(evaluation), evaluation.layer_energy
    spent = [energies[name] for name in owners.names]
    rows = ranked_rows(owners, [each.pj for each in spent], framing)

    def bar(label: str, own: Energy, pick: Pick, flattens: bool = False) -> _Bar:
        pieces = [(PART_WORDS[part], pj, PART_COLOURS[part]) for part, pj in own.by_part.items()]
        return _Bar(label, pieces, bool(own.unknown), pick, flattens=flattens)

    bars = [
        bar(row.label, sum((spent[at] for at in row.layers), Energy()), row.pick, row.flattens)
        for row in rows
    ]
    if energies[None].pj > (evaluation.power.dynamic_pj.total or 0) / 1_000:
        bars.append(bar(NO_LAYER, energies[None], Pick()))
    keys = [
        Key(PART_WORDS[part], PART_COLOURS[part])
        for part, pj in evaluation.power.dynamic_pj.by_part.items()
        if pj
    ]
    measure = f"dynamic energy a sample{blocks_words(rows)}"
    return _bars_chart("Dynamic energy by layer", measure, bars, format_pj, keys, "", framing)
