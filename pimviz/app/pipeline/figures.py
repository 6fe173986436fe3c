"""The figures at the top of the page, in words. The browser shows them as they are."""

from dataclasses import dataclass, replace

from pimviz.design.design import design_in
from pimviz.hardware.power import Power
from pimviz.model.units import format_ns, latency_words, loaded_latency_words
from pimviz.network.decoding import tokens_a_second
from pimviz.network.layers import Network
from pimviz.pipeline.bounds.lower_bound import gap
from pimviz.pipeline.evaluate import Evaluation, Glance
from pimviz.timing.result import Period
from pimviz.views.energy.words import energy_sentence, left_out, power_fields
from pimviz.views.pipeline.decoding import rate_words
from pimviz.views.results import Result, power_in, timing_of


@dataclass(frozen=True)
class HeaderFigures:
    """`status` is "proved", "estimated" or "bound". A bound has no latency and no energy."""

    status: str
    period_ns: float
    period: str
    throughput: str
    gap: str
    verdict: str
    why: str
    interval: str | None = None
    latency: str | None = None
    loaded_latency: str | None = None
    energy: str | None = None
    about_energy: str | None = None
    change: str | None = None
    faster: bool = False


def change_text(period_ns: float, before_ns: float | None) -> str | None:
    """How a period differs from an earlier one, or None if it does not.

    >>> change_text(88, 100), change_text(100.01, 100), change_text(350, 100), change_text(5, 5)
    ('▼ 12%', '▲ <0.1%', '▲ 3.5×', None)
    """
    if not before_ns or period_ns == before_ns:
        return None
    share = abs(period_ns / before_ns - 1)
    size = f"{share + 1:,.1f}×" if share > 1 else "<0.1%" if share < 0.001 else _percent(share)
    return f"{'▼' if period_ns < before_ns else '▲'} {size}"


def _percent(share: float) -> str:
    return f"{share:.{1 if 0 < share < 0.1 or 0.99 < share < 1 else 0}%}"


def _throughput(period_ns: float) -> str:
    if not period_ns:
        return "unlimited"
    rate = 1e9 / period_ns
    return f"{rate:,.0f} samples/s" if rate >= 100 else f"{rate:.3g} samples/s"


def period_figures(period: Period, bound_ns: float, before_ns: float | None = None) -> HeaderFigures:
    proved = not period.estimated
    about = "" if proved else "≈ "
    return HeaderFigures(
        status=period.status,
        period_ns=period.ns,
        period=str(period),
        throughput=about + _throughput(period.ns),
        gap=about + _percent(gap(period.ns, bound_ns)),
        verdict=period.status,
        why=f"The simulation repeated itself, so the period is exactly {period.exact} ns."
        if proved
        else "The simulation did not repeat itself in time, so the period is a mean after warm-up.",
        interval=None if proved else " to ".join(map(format_ns, period.interval)),
        change=change_text(period.ns, before_ns),
        faster=before_ns is not None and period.ns < before_ns,
    )


def _with_sample(figures: HeaderFigures, latency_ns: int | None, power: Power | None) -> HeaderFigures:
    figures = replace(figures, latency=latency_words(latency_ns))
    if power is None or power.energy_pj is None:
        return figures
    (_, energy), *others = power_fields(power, figures.status != "proved").items()
    lines = [energy_sentence(power), *(f"{name}: {value}" for name, value in others), left_out(power)]
    return replace(figures, energy=energy, about_energy="\n".join(filter(None, lines)))


def in_tokens(figures: HeaderFigures, network: Network | None) -> HeaderFigures:
    """The same, with a decoder's throughput in tokens."""
    if not (rate := tokens_a_second(network, figures.period_ns)):
        return figures
    sign = {"proved": "", "estimated": "≈ ", "bound": "≤ "}[figures.status]
    return replace(figures, throughput=f"{sign}{rate_words(rate)} tokens/s")


def glance_figures(glance: Glance, bound_ns: float, before_ns: float | None = None) -> HeaderFigures:
    return _with_sample(period_figures(glance.period, bound_ns, before_ns), glance.latency_ns, glance.power)


def timing_figures(result: Result, bound_ns: float, before_ns: float | None = None) -> HeaderFigures:
    timing = timing_of(result)
    figures = _with_sample(
        period_figures(timing.period, bound_ns, before_ns), timing.latency_ns, power_in(result)
    )
    figures = in_tokens(figures, design_in(result).network) if isinstance(result, Evaluation) else figures
    return replace(
        figures, loaded_latency=loaded_latency_words(timing.loaded_latency_ns, timing.period.exact is None)
    )


def bound_figures(least_ns: float) -> HeaderFigures:
    """What is known of a schedule before it has been simulated."""
    why = "No simulation has finished yet, and the period can only be longer than this."
    return HeaderFigures(
        "bound", least_ns, f"≥ {format_ns(least_ns)}", f"≤ {_throughput(least_ns)}", "…", "simulating…", why
    )
