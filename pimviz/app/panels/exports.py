"""Downloads of a result: a report, a trace, and each figure and table for a paper."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from html import escape
from importlib.util import find_spec
from time import sleep

import streamlit as st

from pimviz.api import exports
from pimviz.api.exports import Drawable, HasTimeline, Timed
from pimviz.app.forms.shared import plain_text
from pimviz.app.state.commands import sentence
from pimviz.design.sweep.points import Sweep
from pimviz.model.errors import InputError, PimvizError
from pimviz.model.target import Target
from pimviz.views.catalogue import TIMELINES, timed
from pimviz.views.pipeline.compare import Comparison
from pimviz.views.pipeline.sweep import sweep_table
from pimviz.views.render.tabular.cells import html_table
from pimviz.views.render.tabular.table import Table
from pimviz.views.tables import tables_of
from pimviz.views.timeline.zoom import MOST_EXPORTED

_TABLE_WIDTHS = {"column": "One column, 85 mm", "page": "Two columns, 178 mm"}
_WIDTHS = _TABLE_WIDTHS | {None: "A screen, with a title"}
_MOST_SHOWN = 200
_RERUN_BEGINS_S = 0.3
_TITLES = {
    "layers": "Critical cycle by layer",
    "layer-timeline": "Timeline by layer",
    "cycle": "Critical cycle",
    "tree": "Search tree",
    "progress": "Search progress",
}

_Maker = Callable[[], str | bytes]


class _Offers:
    """A click straight after typing comes before the rerun that the typing starts, and must wait for it."""

    def __init__(self) -> None:
        self.drawing, self._makers = threading.RLock(), dict[str, _Maker]()

    @contextmanager
    def afresh(self) -> Iterator[None]:
        with self.drawing:
            self._makers.clear()
            yield

    def offer(self, label: str, name: str, mime: str, make: _Maker, about: str | None = None) -> None:
        self._makers[label] = make
        _offer(label, name, mime, partial(self._latest, label), about)

    def _latest(self, label: str) -> str | bytes:
        sleep(_RERUN_BEGINS_S)
        with self.drawing:
            make = self._makers.get(label)
        if make is None:
            raise InputError("there is no such file with these settings.")
        return make()


def _offer(label: str, name: str, mime: str, make: _Maker, about: str | None = None) -> None:
    st.download_button(label, make, name, mime, help=about, on_click="ignore", key=f"export {label}")


def _titled(whose: str, title: str) -> str:
    return f"{whose.capitalize()}: {title.lower()}" if whose else title.capitalize()


def _file_name(stem: str, whose: str, name: str) -> str:
    return f"{stem}.{'-'.join(f'{whose} {name}'.split())}"


def _figure(offers: _Offers, stem: str, results: Mapping[str, Drawable], target: Target | None) -> None:
    views = {
        _titled(whose, _TITLES.get(view, view)): (whose, view)
        for whose, result in results.items()
        for view in exports.charts(result, target)
    }
    usual = next((title for title in ("Timeline by layer", "Timeline") if title in views), next(iter(views)))
    choices, picture = st.columns([2, 3])
    whose, view = views[choices.selectbox("Figure", views, list(views).index(usual))]
    width = choices.selectbox("Width", _WIDTHS, format_func=_WIDTHS.__getitem__)
    with choices.container(horizontal=True):
        height = st.number_input("Height, mm", 30, 1_000, None, placeholder="auto", disabled=not width)
        about = "As on the timeline's axis, such as 0:2ms."
        time = st.text_input("Time", placeholder="from:to", help=about, disabled=view not in TIMELINES)
    size = {"width": width, "height": height} if width else {}
    options = {"target": target, "time": time.strip() or None if view in TIMELINES else None, **size}
    try:
        svg = exports.svg(results[whose], view, **options)  # type: ignore[arg-type]
    except PimvizError as error:
        with picture:
            plain_text(sentence(error))
        return
    picture.container(key="paper").image(svg)
    name = _file_name(stem, whose, view)
    with choices.container(horizontal=True):
        offers.offer("SVG", f"{name}.svg", "image/svg+xml", lambda: svg)
        if width and find_spec("vl_convert"):
            pdf = partial(exports.pdf, results[whose], view, **options)  # type: ignore[arg-type]
            offers.offer("PDF", f"{name}.pdf", "application/pdf", pdf)
    if not find_spec("vl_convert"):
        choices.caption("For a PDF too, install `pimviz[pdf]`.")


def _table(offers: _Offers, stem: str, tables: Mapping[tuple[str, str], Callable[[], Table]]) -> None:
    choices, rows = st.columns([2, 3])
    whose, name = choices.selectbox("Table", tables, format_func=lambda key: _titled(*key))
    table = tables[whose, name]()
    titles = {column.key: column.heading or column.key for column in table.columns}
    columns = choices.multiselect(
        "Columns", titles, format_func=titles.__getitem__, placeholder="The usual ones"
    )
    width = choices.selectbox(
        "Width", _TABLE_WIDTHS, format_func=_TABLE_WIDTHS.__getitem__, key="table width"
    )
    with choices.container(horizontal=True):
        sort = st.selectbox(
            "Sort by", titles, None, format_func=titles.__getitem__, placeholder="its own order"
        )
        top = st.number_input("Rows", 1, value=None, placeholder="auto")
    table, file = table.select(columns, sort, top), _file_name(stem, whose, name)
    fitted = table.fitted(width)
    parts = ([each._replace(texts=each.texts[:_MOST_SHOWN]) for each in part] for part in fitted.parts)
    preview = "".join(map(html_table, parts)) + f"<small>{escape(fitted.notes)}</small>"
    rows.container(key="paper_table", height=300, border=False).html(preview)
    if fitted.omissions:
        with rows:
            plain_text(f"{fitted.omissions} The CSV has them all.")
    with choices.container(horizontal=True):
        offers.offer("CSV", f"{file}.csv", "text/csv", table.to_csv)
        offers.offer(
            "LaTeX",
            f"{file}.tex",
            "text/x-tex",
            partial(table.to_latex, width),
            "As shown, for the booktabs package",
        )


def sharing_buttons(stem: str, result: Drawable, target: Target | None = None) -> None:
    """Each file is made when its button is clicked."""
    with st.container(horizontal=True):
        if isinstance(result, Timed):
            about = "Every view in one file that works offline"
            _offer("Report", f"{stem}.report.html", "text/html", lambda: _report(result, target), about)
        if isinstance(result, HasTimeline):
            about = (
                f"The timeline for Perfetto's viewer; of a compiler's program, {MOST_EXPORTED:,} bars at most"
            )
            _offer(
                "Perfetto trace",
                f"{stem}.trace.json",
                "application/json",
                lambda: exports.trace(result),
                about,
            )


def paper_tabs(
    stem: str,
    results: Callable[[], Mapping[str, Drawable]],
    target: Target | None = None,
    more: Mapping[str, Table] = {},
) -> dict[str, Callable[[], None]]:
    """A figure and a table, of the document's own result, named "", or of another such as its sweep."""

    offers = st.session_state.setdefault("export offers", _Offers())

    def figure() -> None:
        with offers.afresh():
            _figure(offers, stem, results(), target)

    def table() -> None:
        with offers.afresh():
            if tables := _tables(results()) | {("", name): each.select for name, each in more.items()}:
                _table(offers, stem, tables)
            else:
                st.caption("This has no tables.")

    return {"Figure": figure, "Table": table}


def _tables(results: Mapping[str, Drawable]) -> dict[tuple[str, str], Callable[[], Table]]:
    tables: dict[tuple[str, str], Callable[[], Table]] = {}
    for whose, result in results.items():
        if isinstance(result, Timed | Comparison):
            own = tables_of(result if isinstance(result, Comparison) else timed(result))
            tables |= {(whose, name): make for name, make in own.items()}
        elif isinstance(result, Sweep):
            tables[whose, "points"] = partial(sweep_table, result)
    return tables


def _report(result: Timed, target: Target | None) -> str:
    # Plotly takes a while to import, and only the report needs it.
    from pimviz.views.report import html_report

    return html_report(result, target)
