"""A result as one HTML file that needs no network."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files

from plotly.io import to_html
from plotly.offline import get_plotlyjs

from pimviz.model.target import Target
from pimviz.model.units import counted, format_ns, latency_words, loaded_latency_words
from pimviz.pipeline.bounds.lower_bound import gap, lower_bound
from pimviz.pipeline.evaluate import Evaluation
from pimviz.pipeline.options import SearchOptions
from pimviz.pipeline.search.guided import SearchResult
from pimviz.pipeline.summary import summarise
from pimviz.timing.instructions.result import InstructionTiming
from pimviz.views.catalogue import charts_of, timed
from pimviz.views.energy.words import left_out, power_fields
from pimviz.views.layers.critical import leading_layer
from pimviz.views.layers.tables import layers_table
from pimviz.views.pipeline.decoding import decoding_fields
from pimviz.views.render.chart import Chart
from pimviz.views.render.figure import plotly_data
from pimviz.views.results import Result, power_in, timing_of
from pimviz.views.tables import stages_table

_MOST_STEPS = 200
# The page may run its own scripts, and fetch nothing.
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"


def html_report(result: SearchResult | Result, target: Target | None = None) -> str:
    """The figures, every view that the result has, and its stages and critical cycle as tables."""
    best = timed(result)
    tables = {"cycle": _steps(best)}
    title, opening = "A program", []
    if isinstance(best, Evaluation):
        summary, schedule = summarise(best), best.schedule
        title = f"{best.graph.name} on {best.target.name or counted(best.target.cores, 'core')}"
        barrier = (
            "a barrier in every stage" if schedule.barrier == "every" else "a barrier in the first stage"
        )
        rules = f"{barrier}, {schedule.routing} routing, {counted(schedule.buffers, 'buffer')}"
        sizes = f"{counted(len(best.graph.tasks), 'task')} in {counted(schedule.stages, 'stage')}"
        opening = [
            _tag("p", f"{summary.headline} {leading_layer(best)}".strip()),
            _tag("p", f"{sizes}; {rules}, the {schedule.protocol} protocol."),
        ]
        for view, table in (("stages", stages_table(best)), ("layers", layers_table(best))):
            headings, *rows = table.printed()[1]
            tables[view] = _table(f"The {view}", headings, rows, table.notes)
    elif isinstance(best, InstructionTiming):
        title = f"{best.program.size_words} on {best.target.name or counted(best.target.cores, 'core')}"
        opening = [_tag("p", text) for text in (best.headline, *best.notes)]
    if (power := power_in(best)) and left_out(power):
        opening.append(_tag("p", left_out(power)))
    figures = "".join(f"<div>{_tag('dt', name)}{_tag('dd', value)}</div>" for name, value in _figures(best))
    sections = [
        f"<section>{_plot(view, draw())}{tables.get(view, '')}</section>"
        for view, draw in charts_of(result, target).items()
    ]
    styles = (files(__package__) / "report.css").read_text(encoding="utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            _tag("title", f"{title} · pimviz"),
            f"<style>{styles}</style><script>{get_plotlyjs()}</script></head><body>",
            f"{_tag('h1', title)}<dl>{figures}</dl>",
            *opening,
            *sections,
            "</body></html>\n",
        ]
    )


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def _plot(view: str, chart: Chart) -> str:
    config = {
        "displaylogo": False,
        "showSendToCloud": False,
        "toImageButtonOptions": {"format": "svg", "filename": view},
    }
    figure = plotly_data(chart)
    # Plotly's own checks of every point would take most of a large report's time.
    return to_html(
        figure,
        validate=False,
        full_html=False,
        include_plotlyjs=False,
        div_id=view,
        config=config,
        default_height=figure["layout"]["height"],
    )


def _table(summary: str, heads: Sequence[str], rows: Iterable[Sequence[str]], notes: str = "") -> str:
    lines = [
        "".join(_tag("th", head) for head in heads),
        *("".join(_tag("td", cell) for cell in row) for row in rows),
    ]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    inside = f"{_tag('summary', summary)}<table>{body}</table>{notes and _tag('p', notes)}"
    return f"<details{' open' * (len(lines) <= 16)}>{inside}</details>"


def _figures(best: Result) -> Iterator[tuple[str, str]]:
    timing = timing_of(best)
    period, about = timing.period, "≈ " * timing.period.estimated
    between = " to ".join(map(format_ns, period.interval))
    yield f"Period, estimated: {between}" if about else "Period, proved", str(period)
    if period.ns:
        yield "Samples a second", f"{about}{timing.throughput:,.{0 if timing.throughput >= 100 else 2}f}"
    if isinstance(best, InstructionTiming):
        yield "One round", latency_words(timing.single_round_ns)
    else:
        yield "Latency", latency_words(timing.latency_ns)
        yield "Latency under load", loaded_latency_words(timing.loaded_latency_ns, bool(about))
    if isinstance(best, Evaluation):
        yield from decoding_fields(best)
        bound = lower_bound(best.graph, best.target, SearchOptions(**best.schedule.rules.model_dump())).ns
        yield f"Gap to the bound of {format_ns(bound)}", f"{about}{gap(period.ns, bound):.1%}"
    yield "Shared memory busy", f"{about}{timing.memory_utilisation:.0%}"
    if power := power_in(best):
        yield from power_fields(power, bool(about)).items()


def _steps(result: Result) -> str:
    steps = timing_of(result).critical_cycle.steps
    longest = steps.longest(_MOST_STEPS)
    summary = (
        "The steps, in order"
        if len(longest) == len(steps)
        else f"The longest {_MOST_STEPS} of {len(steps):,} steps"
    )
    return _table(
        summary,
        ("Step", "Cause", "What happens"),
        ((f"{at + 1:,}", steps[at].cause, steps[at].text) for at in longest),
    )
