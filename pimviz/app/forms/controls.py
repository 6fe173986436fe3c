"""What the forms share."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pimviz.app.work import Opened


def doing(opened: Opened, action: Callable[..., object], *arguments: object) -> Callable[..., None]:
    """A callback that runs `action`, shows its refusal, and redraws the whole page even from a fragment."""

    def callback(*more: object) -> None:
        with opened.refusing():
            action(*arguments, *more)
        st.rerun()

    return callback


def mirroring(key: str, value: object, change: Callable[[Any], object]) -> dict[str, Any]:
    """The options of a widget that always shows `value`, and calls `change` with what the user picks."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: change(st.session_state[key])}


def plain_text(text: str) -> None:
    """Show text that may hold a user's names, which Markdown would take for markup."""
    st.text(text, width="stretch")
