"""The sweep's form and its plot, and the front between objectives."""

import re

import streamlit as st

from pimviz.app.forms.controls import Button, Note, Select, chosen, controls
from pimviz.app.forms.search import aims_row, mappings_toggle
from pimviz.app.forms.shared import outdated_note, plain_text
from pimviz.app.panels.sweep import sweep_panel
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.pipeline.sweeping import (
    SWEEP,
    FinishedFront,
    FinishedSweep,
    find_front,
    open_point,
    run_sweep,
    show_earlier_sweep,
)
from pimviz.design.sweep.axes import DECODING_AXES, axis_names, axis_title
from pimviz.hardware.figures import figures_of
from pimviz.network.decoding import decoding_of
from pimviz.views.pipeline.sweep import sweep_charts, usual_view


def _usual_values(document: PipelineDocument, axis: str) -> list[str]:
    """Some values around the current one."""
    design, timing = document.now.design, document.now.evaluation.timing
    values: set[float]
    if axis == "buffers":
        values = {1, 2, 4}
    elif axis == "stages":
        stages, most = design.own_schedule().stages, min(len(design.graph.tasks), design.target.cores)
        values = {min(count, most) for count in (stages // 2, stages - 1, stages, stages + 1, 2 * stages)}
    elif axis == "max_latency_ns":
        values = {(timing.single_round_ns or 0) * tenths // 10 for tenths in (6, 8, 10)}
    elif axis == "sequences":
        values = {1, 2, 4, 8}
    elif axis == "context":
        context = decoding_of(design.network).context
        values = {context // 4, context, 4 * context}
    else:
        figure = figures_of(design.target)[axis]
        now = figure if isinstance(figure, int | float) else 0
        half = now // 2 if isinstance(now, int) else now / 2
        values = {half, now, 2 * now} if now else {1, 2, 4}
    return [f"{value:.15g}" for value in sorted(values) if value]


def _form(document: PipelineDocument) -> None:
    design, idle = document.now.design, SWEEP not in document.jobs
    names = axis_names(design)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        varied = st.multiselect(
            "Vary",
            names,
            [name for name in DECODING_AXES if name in names]
            or (["cores"] if design.network else ["stages", "buffers"]),
            format_func=axis_title,
            max_selections=3,
            key=f"sweep {document.id}",
            persist_state="session",
        )
        axes = {}
        for axis in varied:
            usual, key = _usual_values(document, axis), f"sweep {document.id} {axis}"
            axes[axis] = st.multiselect(
                axis_title(axis), usual, usual, accept_new_options=True, key=key, persist_state="session"
            )
        typed = [value for values in axes.values() for value in values]
        wrong = [value for value in typed if not re.fullmatch(r"\d{0,15}\.?\d{1,15}", value.strip())]
        numbers = {} if wrong else {axis: sorted(map(float, values)) for axis, values in axes.items()}
        # Streamlit's own button, since it must come with the very values that the lists above now hold.
        barred = bool(wrong) or not idle or run_sweep.kind in document.locked
        if st.button("Run the sweep", type="primary", disabled=barred):
            document.do(run_sweep, numbers)
    if wrong:
        plain_text(f"{wrong[0]!r:.40} is not a number. Give the values one at a time, in digits.")


def _back(document: PipelineDocument, finished: FinishedSweep | None) -> list[Button]:
    """From the points of a stopped run to the chart that they replaced."""
    show = show_earlier_sweep.given(of_front=isinstance(finished, FinishedFront))
    offered = finished and finished.earlier and SWEEP not in document.jobs
    return [Button("Back to the last whole run", show)] if offered else []


def sweep_tab(document: PipelineDocument) -> None:
    _form(document)
    if (finished := document.attached(FinishedSweep)) is None:
        controls(document, "sweep_aims", aims_row(document), inline=True)
        mapping = "maps the network and " * bool(document.now.design.network)
        st.caption(
            f"A sweep {mapping}searches for a schedule at each combination of values. Type a number to add a "
            "value."
        )
        return
    views = {name: axis_title(name) for name in sweep_charts(finished.result) if name != "latency"}
    view, choose = chosen(document, "sweep view")
    view = view if view in views else usual_view(finished.result)
    plot = Select("Plot against", view, choose, options=views)
    controls(document, "sweep_aims", [*aims_row(document), plot, *_back(document, finished)], inline=True)
    if finished.is_outdated(document):
        outdated_note("sweep")
    sweep_panel(finished.result, open_point.given(among=len(finished.result.points)), view)


def front_tab(document: PipelineDocument) -> None:
    about = Note("The least period, latency and energy on this chip, and what lies between them.")
    find = Button("Find the front", find_front, primary=True, disabled=SWEEP in document.jobs)
    finished = document.attached(FinishedFront)
    controls(
        document,
        "find_front",
        [find, *mappings_toggle(document), *_back(document, finished), about],
        inline=True,
    )
    if finished:
        if finished.is_outdated(document):
            outdated_note("search")
        opens = open_point.given(among=len(finished.result.points), of_front=True)
        sweep_panel(finished.result, opens, usual_view(finished.result), key="front")
