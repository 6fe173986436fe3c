"""What the forms share."""

from collections.abc import Mapping
from itertools import count

import streamlit as st

from pimviz.app.forms.controls import Select, controls
from pimviz.app.state.kernel import KernelDocument
from pimviz.app.state.session import Session, open_sample


def picker(session: Session, label: str, shipped: Mapping[str, str]) -> None:
    """The browser's own documents for this page, then the `shipped` titles by their samples' names."""
    options: dict[str, str] = {}
    for id, about in session.desk.precious().items():
        if (about.kind == KernelDocument.__name__) == (session.page == "kernel"):
            titles = (f"Yours: {about.name}" + f" ({number})" * (number > 1) for number in count(1))
            options[id] = next(title for title in titles if title not in options.values())
    document = session.document
    shown = document and (document.id if document.id in options else document.sample)
    key = f"{session.page}_picker"
    controls(session, key, Select(label, shown, open_sample, options=options | dict(shipped)))


def uploader(session: Session, label: str, about: str | None = None) -> None:
    # A new key empties the uploader, so that the same file can be opened again.
    key = f"upload_{session.page}_{st.session_state.setdefault('uploads', 0)}"

    def upload() -> None:
        if files := st.session_state.get(key):
            st.session_state.uploads += 1
            # A file that is chosen twice counts once.
            session.upload(list(dict.fromkeys((file.name, file.getvalue()) for file in files)))

    st.file_uploader(label, accept_multiple_files=True, key=key, on_change=upload, help=about)


def outdated_note(what: str) -> None:
    st.caption(
        ":orange[**Out of date.**] The graph, the target, the rules or the pins have changed since this "
        f"{what} began. Run it again for their figures."
    )


def plain_text(text: str) -> None:
    """Show text that may hold a user's names, which Markdown would take for markup."""
    st.text(text, width="stretch")
