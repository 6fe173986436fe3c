"""Other schedules to go to or to compare with: the history and the suggestions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from pimviz.app.forms.controls import Button, Choice, Note, Part, Select, chosen, controls
from pimviz.app.panels.chart import HEIGHT
from pimviz.app.panels.compare import compare_panel
from pimviz.app.pipeline.figures import change_text
from pimviz.app.server.mount import mount
from pimviz.app.state.commands import Command
from pimviz.app.state.document import EditedDocument, go_to
from pimviz.app.state.pipeline.document import PipelineDocument
from pimviz.app.state.pipeline.edits import choose_again
from pimviz.app.state.pipeline.snapshot import Snapshot
from pimviz.app.state.pipeline.studying import baseline_of, open_baseline
from pimviz.app.state.pipeline.suggesting import apply_suggestion, capital
from pimviz.design.baselines import BASELINES
from pimviz.design.project import Entry
from pimviz.model.units import format_ns
from pimviz.pipeline.evaluate import Evaluation


@dataclass(frozen=True)
class _ChoiceRow:
    value: int
    text: str
    detail: str | None
    period: str
    change: str | None
    faster: bool
    current: bool = False


def _list(rows: Sequence[_ChoiceRow], key: str, choose: Command) -> None:
    mount("entries", {"rows": rows, "height": HEIGHT - 40}, key=key, on={"choose": choose})


def _period(entry: Entry) -> str:
    return "≈ " * entry.estimated + format_ns(entry.period_ns)


def history_list(document: EditedDocument, figure: Callable[[Any], tuple[float, str]]) -> None:
    """`figure` gives an entry's period or the like, as a number and as text."""
    rows, now = [], document.now.entry.number
    for entry in reversed(document.history.entries):
        parent = document.history.get(entry.parent)
        (value, shown), (before, _) = figure(entry), figure(parent or entry)
        branch = f" (from {parent.number})" if parent and parent.number != entry.number - 1 else ""
        text, change = f"{entry.number}. {entry.label}{branch}", change_text(value, before) if value else None
        rows.append(_ChoiceRow(entry.number, text, None, shown, change, value < before, entry.number == now))
    st.caption("Every edit with its result, the latest first. Click one to go back to it.")
    _list(rows, "history", go_to)


def history_tab(document: PipelineDocument) -> None:
    history_list(document, lambda entry: (entry.period_ns, _period(entry)))


def suggestions_tab(document: PipelineDocument) -> None:
    now = document.now
    if now.design.network:
        about = Note("Map every layer and cut the stages afresh, for this chip and these rules.")
        controls(document, "choose_again", [Button("Choose again", choose_again), about], inline=True)
    with st.spinner("Trying single edits…"):
        found = now.suggestions
    if not found:
        st.caption(
            "None of the single edits that were tried shortens the period. Optimise tries several at once."
        )
        return
    rows = [
        _ChoiceRow(
            at,
            capital(each.text),
            capital(each.reason),
            str(each.period),
            change_text(each.period.ns, now.entry.period_ns),
            True,
        )
        for at, each in enumerate(found)
    ]
    st.caption("The single edits that help most, each one simulated. Click one to apply it.")
    _list(rows, "suggestions", apply_suggestion.given(entry=now.entry.number))


def _other(document: PipelineDocument) -> tuple[Entry | str | None, Entry | None]:
    """The chosen entry or baseline's name, and the entry that stands in when none is chosen."""
    now, choice = document.now.entry, document.choices.get("compare with")
    others = {entry.number: entry for entry in document.history.entries if entry.number != now.number}
    usual = document.before or next(reversed(others.values()), None)
    is_baseline = choice in BASELINES and now.design.network is not None
    return choice if is_baseline else others.get(choice, usual), usual


def compared(document: PipelineDocument) -> tuple[Evaluation, Evaluation, tuple[str, str]] | None:
    """The two sides that Compare shows, and their names. Raises PimvizError."""
    now, (other, _) = document.now, _other(document)
    if other is None:
        return None
    if isinstance(other, str):
        return baseline_of(document, other), now.evaluation, (capital(other), "This design")
    name = (
        "Before" if other.number == now.entry.parent else f"Edit {other.number}" if other.number else "Start"
    )
    return Snapshot.of(other).evaluation, now.evaluation, (name, "Now")


def compare_tab(document: PipelineDocument) -> None:
    now, (other, usual) = document.now.entry, _other(document)
    (choice, choose), row = chosen(document, "compare with"), list[Part]()
    if usual:
        entries = (entry for entry in reversed(document.history.entries) if entry.number != now.number)
        names = {entry.number: f"{entry.number}. {entry.label}: {_period(entry)}" for entry in entries}
        options: dict[Any, str] = {None: f"With the state before: {names[usual.number]}"} | names
        if isinstance(other, str):
            options = {other: f"With the baseline: {other}", **options}
        shown = choice if choice in options else None
        row.append(Select("Compare with", shown, choose, options=options, hides_label=True))
    if now.design.network:
        about = " ".join(f"{capital(name)}: {each.about}" for name, each in BASELINES.items())
        row.append(Choice("Baseline", choice, choose, options={n: capital(n) for n in BASELINES}, help=about))
    if isinstance(other, str):
        row.append(Button("Open it", open_baseline.given(name=other)))
    if usual:
        row.append(Note(f"Now: {now.number}. {now.label}"))
    controls(document, "compare_with", row, inline=True)
    with st.spinner("Making the baseline…"):
        sides = compared(document)
    if sides:
        compare_panel(*sides)
    else:
        baseline = ", or choose a baseline" * bool(now.design.network)
        st.caption(
            f"There is nothing to compare yet. Make an edit{baseline}, and this shows what changed and why."
        )
