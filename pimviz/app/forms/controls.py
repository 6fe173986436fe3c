"""What the forms share."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import streamlit as st

from pimviz.app.work import Opened

Option = TypeVar("Option")


def doing(opened: Opened, action: Callable[..., object], *arguments: object) -> Callable[..., None]:
    """A callback that runs `action`, shows its refusal, and redraws the whole page even from a fragment."""

    def callback(*more: object) -> None:
        with opened.refusing():
            action(*arguments, *more)
        st.rerun()

    return callback


def mirroring(name: str, value: object, change: Callable[[Any], object]) -> dict[str, Any]:
    """The options of a widget whose default is `value`, and that calls `change` with what the user picks.

    When the value changes by other means, the widget is replaced. Were it set instead, a rerun already on
    its way would bring the old value back, and that would pass for the user's choice.
    """
    state, counter = st.session_state, f"{name} replaced"
    if state.get(f"{name} {state.setdefault(counter, 0)}", value) != value:
        state[counter] += 1
    key = f"{name} {state[counter]}"
    return {"key": key, "on_change": lambda: change(state[key])}


def choice_of(
    label: str, options: Mapping[str, Option], current: str | None, choose: Callable[[Option], object]
) -> None:
    """A list of options by their names, which mirrors the `current` name."""
    names = list(options)
    index = None if current is None else names.index(current)
    st.selectbox(
        label, names, index, **mirroring(label, current, lambda name: name and choose(options[name]))
    )


def plain_text(text: str) -> None:
    """Show text that may hold a user's names, which Markdown would take for markup."""
    st.text(text, width="stretch")
