"""Energy, power and area in words. A sum that leaves out unknown parts says so."""

from collections.abc import Callable, Iterable

from pimviz.hardware.power import Breakdown, Power, area_of, peak_of
from pimviz.model.parts import PART_WORDS, PARTS, Part
from pimviz.model.target import Target
from pimviz.model.units import counted, format_bytes, format_mm2, format_pj, format_watts, listed

UNKNOWN = "unknown"


def _marked(value: float | None, words: Callable[[float], str], mark: str) -> str:
    return UNKNOWN if value is None else mark + words(value)


def energy_mark(power: Power, estimated: bool) -> str:
    """Static energy is as uncertain as the period that it runs for."""
    return "≥ " if power.total_pj.unknown else "≈ " * (estimated and bool(power.static_pj.total))


def energy_words(power: Power, estimated: bool = False) -> str:
    return _marked(power.energy_pj, format_pj, energy_mark(power, estimated))


def area_words(area: Breakdown) -> str:
    return _marked(area.total, format_mm2, "≥ " * bool(area.unknown))


def chip_sentence(target: Target) -> str:
    """What a chip comes to, as far as its figures tell."""
    facts = [f"{counted(target.cores, 'core')} that hold {target.capacity_words} each"]
    if target.crossbar and not target.holds_any_weights:
        peak = peak_of(target)
        facts += [f"{format_bytes(peak.weight_bytes)} of weights in all"] if peak.weight_bytes else []
        facts += [f"{peak.tops:.3g} TOPS at peak"] if peak.tops else []
        if milliwatts := peak.milliwatts.total:
            facts.append(f"{'≥ ' * bool(peak.milliwatts.unknown)}{format_watts(milliwatts / 1_000)} at peak")
    if (area := area_of(target)).by_part:
        facts.append(area_words(area))
    return f"{target.name or 'This chip'}: {'; '.join(facts)}."


def power_fields(power: Power, estimated: bool = False) -> dict[str, str]:
    """Each figure by its name on screen. `estimated` is whether the period is."""
    mark, about = energy_mark(power, estimated), "≈ " * estimated
    return {
        "Energy a sample": energy_words(power, estimated),
        "Power": _marked(power.watts, format_watts, mark or about),
        "Efficiency": _marked(power.tops_per_watt, "{:.3g} TOPS/W".format, mark.replace("≥", "≤")),
        "Area": area_words(power.area_mm2),
        "Crossbars firing": _marked(
            power.firing_share, lambda share: f"{100 * share:.3g}% of the time", about
        ),
    }


def power_lines(power: Power, estimated: bool = False) -> list[tuple[str, str]]:
    """The figures that are known in a few labelled lines, for a terminal."""
    energy, watts, efficiency, area, firing = power_fields(power, estimated).values()
    rates = [each for each in (f"{energy} a sample", watts, efficiency) if each != UNKNOWN]
    lines = [("Energy", ", ".join(rates)), ("By part", _largest_parts(power))] * bool(power.energy_pj)
    lines += [("Area", area)] * (area != UNKNOWN)
    lines += [("Unknown", _lacks(power))] * bool(lines and left_out(power))
    return lines + [("Crossbars", f"fire {firing}")] * (firing != UNKNOWN)


def _lacks(power: Power) -> str:
    sums = {"dynamic energy": power.dynamic_pj, "static power": power.static_pj, "area": power.area_mm2}
    lacks = [
        f"the {name} of {listed([PART_WORDS[part] for part in own.unknown], most=8)}"
        if own.by_part
        else f"any {name}"
        for name, own in sums.items()
        if own.unknown
    ]
    return "; ".join(lacks)


def unknown_words(parts: Iterable[Part]) -> str:
    unknown = set(parts)
    return listed([PART_WORDS[part] for part in PARTS if part in unknown], most=len(PARTS))


def bounds_note(unknown: Iterable[Part]) -> str:
    """Why a table's energies are bounds, or nothing."""
    words = unknown_words(unknown)
    return words and f"Energy is a lower bound (≥): it leaves out what is not known of the {words}."


def left_out(power: Power) -> str:
    """A sentence on what the sums lack, or nothing."""
    return f"Not known, and so left out: {_lacks(power)}." if _lacks(power) else ""


def _largest_parts(power: Power) -> str:
    total = power.total_pj.total or 1
    ranked = sorted(power.total_pj.by_part.items(), key=lambda item: -item[1])
    shares = [f"{pj / total:.0%} {PART_WORDS[part]}" for part, pj in ranked if pj > total / 200]
    return f"{', '.join(shares)}; {(power.static_pj.total or 0) / total:.0%} of it is static"


def energy_sentence(power: Power) -> str:
    """Where most of the energy goes."""
    total = power.total_pj
    if not total.total:
        return ""
    part = max(total.by_part, key=total.by_part.__getitem__)
    static = f", and {(power.static_pj.total or 0) / total.total:.0%} is static" * bool(power.static_pj.total)
    known, share = " known" * bool(total.unknown), total.by_part[part] / total.total
    return f"Of the{known} energy, {share:.0%} goes to the {PART_WORDS[part]}{static}."
