"""The Kernel page: one kernel's pipes, flags and passes."""

from collections.abc import Iterator
from functools import partial

import streamlit as st

from pimviz.app.forms.choices import history_list
from pimviz.app.forms.controls import begin_drawing
from pimviz.app.kernel.sidebar import source_editor
from pimviz.app.kernel.switches import SWITCHES, switches_data
from pimviz.app.panels.chart import chart_panel
from pimviz.app.panels.timeline import Version, bars_data, timeline_heights
from pimviz.app.pipeline.figures import change_text
from pimviz.app.pipeline.tabs import open_tab
from pimviz.app.server.mount import message, mount
from pimviz.app.state import kernel as commands
from pimviz.app.state.commands import Command
from pimviz.app.state.kernel import KernelDocument, KernelEntry
from pimviz.app.state.kernel_snapshot import KernelSnapshot
from pimviz.kernel.compare import COLUMNS
from pimviz.kernel.explain import Explanation, explain
from pimviz.kernel.ir.listing import Code
from pimviz.model.units import counted
from pimviz.views.kernel.graph import control_graph_charts
from pimviz.views.kernel.ids import pool_sweep_chart
from pimviz.views.kernel.lists import pass_list, writers_of_operands
from pimviz.views.kernel.timeline import KernelTimeline

_HEAD = "kernel_head"
_CLICKS = {"click": commands.pick_bar}
_HINT = "Click an arrow to see the hazard that its flag guards, or an op to see its addresses"
_FLAGS = (
    "The pipes run at the same time. A set fires once its pipe has finished everything before it, and the "
    "matching wait holds another pipe until then. Hatching is waiting. Point at a pipe's name for its job."
)
_COMPARED = (
    "The same ops, after the same hoisting and ordering. Unlimited ids need no merge, stall or rendezvous, "
    "so they are the mark to aim for. Debug mode runs one op at a time. Click a dot to try it."
)


def _verdict(now: KernelSnapshot) -> tuple[str, str]:
    """With its tone. It never calls the flags in the file safe when others have replaced them."""
    report, written = now.build.report, now.as_written
    tone = "bad" if not report.ok else "wary" if report.findings else "good"
    if written is None:
        return report.verdict, tone
    text = f"Your flags are replaced. As written: {written.report.verdict}. With pimviz's: {report.verdict}"
    return text, tone if written.report.ok or tone == "bad" else "wary"


def _head_data(document: KernelDocument) -> dict[str, object]:
    version, now, earlier, later = document.version, document.now, document.before, document.after
    build, before, (verdict, tone) = now.build, earlier.makespan if earlier else None, _verdict(now)
    figures, makespan = build.figures, build.run.makespan
    shown = [
        (
            "Makespan",
            "deadlock" if makespan is None else counted(makespan, "cycle"),
            "When the last pipe is done",
        ),
        ("pairs", f"{figures.pairs:,}", "Sets, each with its wait"),
        ("barriers", f"{figures.barriers:,}", "Each drains a pipe, or a whole core"),
        ("rendezvous", f"{figures.rendezvous:,}", "Each drains all three cores"),
        (
            "peak live ids in the list",
            f"{figures.peak_live_ids:,}",
            "The most ids of one pool that are set and not yet waited for",
        ),
    ]
    return {
        "version": version,
        "figures": shown,
        "change": None if makespan is None else change_text(makespan, before),
        "faster": (makespan or 0) < (before or 0),
        "verdict": verdict,
        "tone": tone,
        "about": build.kernel.description or f"{build.kernel.name}: {counted(len(build.ops), 'op')}.",
        "notice": document.notice,
        "undo": earlier and now.entry.label,
        "redo": later and later.label,
    }


def _unchosen(now: KernelSnapshot) -> Explanation:
    report = now.build.report
    if report.ok:
        return Explanation(_HINT, (_FLAGS,), ())
    first = report.findings[0]
    return Explanation(
        f"{first.kind.capitalize()}: the first fault that the checker found", (first.text,), ()
    )


def _inspector(now: KernelSnapshot, position: int | None, explained: Explanation) -> None:
    build, remove = now.build, commands.remove_instructions.given(entry=now.entry.number)
    actions: dict[str, tuple[Command, str]] = {}
    if position is not None:
        code, both = (
            build.listing["code"][position],
            sorted({position, int(build.report.partner.get(position, position))}),
        )
        if code not in (Code.RUN, Code.PHASE):
            actions["Remove the flag" if len(both) > 1 else "Remove it"] = (
                remove.given(positions=both),
                "See what the checker says without it",
            )
        if len(both) > 1:
            sets = [at for at in both if build.listing["code"][at] == Code.SET]
            actions["Remove only its set"] = (
                remove.given(positions=sets),
                "Leave the wait with nothing to end it",
            )
    if removed := len(build.options.without):
        actions[f"Put back {counted(removed, 'instruction')}"] = commands.put_back, "Undo every removal"
    if position is not None:
        actions["Close"] = commands.pick_instruction.given(position=-1), "Show the whole timeline again"
    buttons = [(text, meaning) for text, (_, meaning) in actions.items()]
    mount(
        "kernel_inspector",
        {"title": explained.title, "lines": explained.lines, "actions": buttons},
        key="kernel_inspector",
        on={text: command for text, (command, _) in actions.items()},
    )


def _key(view: str, document: KernelDocument) -> str:
    """Each document has its own zoom."""
    return f"kernel_{view}_{document.id}"


def _timeline_data(timeline: KernelTimeline, lit: tuple[int, ...], version: Version) -> dict[str, object]:
    _, height = timeline_heights(timeline, max(300, 96 + 26 * len(timeline.rows)))
    more = {"chosen": timeline.bars_of(lit), "reports_clicks": True, "version": version}
    return bars_data(timeline, height) | more


def early_kernel_views(document: KernelDocument) -> Iterator[bytes]:
    """What the page shows of a command's result, ahead of the rerun that brings the same."""
    version, now = document.version, document.now
    position = document.position_in(now)
    lit = () if position is None else explain(now.build, position).related
    yield message(_key("timeline", document), _timeline_data(now.timeline, lit, version), _CLICKS)
    yield message(_HEAD, _head_data(document))
    begin_drawing(document)
    yield message(SWITCHES, switches_data(document))


def _timeline_tab(document: KernelDocument) -> None:
    version, views = document.version, document.now
    build, position = views.build, document.position_in(views)
    explained = _unchosen(views) if position is None else explain(build, position)
    data = _timeline_data(views.timeline, explained.related, version)
    mount("timeline", data, key=_key("timeline", document), on=_CLICKS)
    _inspector(views, position, explained)
    lists, ids = st.columns(2)
    first = 0 if build.report.findings else 2 if views.lists[2].entries else 1
    with lists:
        shown = {
            "lists": views.lists,
            "first": first,
            "chosen": explained.related,
            "height": views.live_ids.height,
        }
        mount("kernel_lists", shown, key="kernel_lists", on={"choose": commands.pick_instruction})
    with ids:
        chart_panel(
            views.live_ids,
            key=_key("live", document),
            height=views.live_ids.height,
            on_pick=commands.pick_instruction,
        )


def _graph_tab(document: KernelDocument) -> None:
    build, node = document.now.build, document.node
    node = node if node in build.kernel.graph.place else None
    chosen = [] if node is None else [node, *writers_of_operands(build.kernel, node)]
    charts = control_graph_charts(build, chosen)
    pictures, reasons = st.columns([2, 1])
    with pictures:
        chart_panel(*charts, key=_key("graph", document), height=charts[0].height, on_pick=commands.pick_node)
    with reasons:
        shown = {
            "lists": [pass_list(build)],
            "first": 0,
            "chosen": chosen[:1],
            "height": min(max(charts[0].height, 420), 640),
        }
        mount("kernel_lists", shown, key="kernel_reasons", on={"choose": commands.pick_node})


def _compare_tab(document: KernelDocument) -> None:
    with st.spinner("Synchronising the same ops in other ways"):
        others, sizes = document.now.comparison
    rows = [("Synchronised by", *COLUMNS), ("---", *["--:"] * len(COLUMNS)), *(one.cells() for one in others)]
    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        st.markdown("\n".join(f"| {' | '.join(row)} |" for row in rows), width="content")
        st.caption(_COMPARED, width=260)
    unlimited = others[1].figures
    chart = pool_sweep_chart(sizes, unlimited.makespan_cycles if unlimited else None)
    chart_panel(
        chart,
        key=_key("sweep", document),
        height=320,
        on_pick=commands.try_pool,
    )


def _makespan(entry: KernelEntry) -> tuple[float, str]:
    return entry.makespan or 0, "deadlock" if entry.makespan is None else counted(entry.makespan, "cycle")


def kernel_page(document: KernelDocument) -> None:
    with st.container(gap=None):
        mount(_HEAD, _head_data(document), key=_HEAD)
        tabs = {
            "Timeline": partial(_timeline_tab, document),
            "Control graph": partial(_graph_tab, document),
            "Compare": partial(_compare_tab, document),
            "Source": partial(source_editor, document),
            "History": partial(history_list, document, _makespan),
        }
        open_tab(tabs, "kernel_view")
