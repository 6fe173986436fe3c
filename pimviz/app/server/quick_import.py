"""Importing Streamlit without the work that it does for what pimviz does not use."""

import sys


def import_streamlit() -> None:
    # It would build a Plotly theme, which takes a third of its import.
    hidden = "plotly" not in sys.modules
    if hidden:
        sys.modules["plotly"] = None  # type: ignore[assignment]
    try:
        from streamlit import delta_generator
        from streamlit.components.v2.component_manager import BidiComponentManager
    finally:
        if hidden:
            del sys.modules["plotly"]
    # Its first element would look through every loaded module, to see if it runs in a REPL.
    delta_generator._use_warning_has_been_displayed = True
    # Its server would read every installed package's metadata, in search of other people's components.
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]
