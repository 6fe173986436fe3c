"""The Kernel page's sidebar, and the editor of a kernel's file."""

import json
from collections.abc import Callable
from typing import Any

import streamlit as st

from pimviz.app.forms.controls import choice_of, mirroring
from pimviz.app.pages.kernel_bench import KERNEL_SAMPLES, OWN, Bench
from pimviz.formats.text import dump_json
from pimviz.kernel.build import sync_mode
from pimviz.views.bars_chart import bars_chart
from pimviz.views.perfetto import perfetto_trace
from pimviz.views.svg import to_svg

_MOST_EDITED = 2_000
_EDITOR_STYLE = '<style>[class*="st-key-kernel_source"] textarea { font: 12.5px/1.4 monospace; }</style>'
_UNLIMITED = "∞"
_MODES = {"insert": "Insert", "written": "As written", "debug": "Debug"}
_RULES = {"delay": "Least delay", "overlap": "Overlap"}


def _opening(bench: Bench) -> None:
    titles = {name: sample.title for name, sample in KERNEL_SAMPLES.items()}
    titles |= {OWN: f"Yours: {bench.own.name}"} if bench.own else {}
    choice_of("Kernel", {title: name for name, title in titles.items()}, titles[bench.which], bench.choose)
    # A new key empties the uploader, so that the same file can be opened again.
    key = f"kernel_upload_{st.session_state.setdefault('kernel_uploads', 0)}"

    def upload() -> None:
        if file := st.session_state[key]:
            st.session_state.kernel_uploads += 1
            bench.upload(file.name, file.getvalue())

    st.file_uploader("Open a kernel file", key=key, on_change=upload, label_visibility="collapsed")


def _switches(bench: Bench) -> None:
    kernel, options = bench.build.kernel, bench.build.options
    mode = sync_mode(kernel, options)

    def switch(name: str, value: object = None, given_as: str = "value") -> dict[str, Any]:
        def change(new: object) -> None:
            bench.change(**{name: None if new == _UNLIMITED else new})

        shown = getattr(options, name) if value is None else value
        return {given_as: shown} | mirroring(f"kernel_{name}", shown, change)

    def choice(label: str, labels: dict[str, str], **more: Any) -> None:
        st.segmented_control(
            label, labels, format_func=labels.__getitem__, required=True, width="stretch", **more
        )

    st.toggle(
        "Hoist invariants", help="Move assignments that do not change out of their loops.", **switch("hoist")
    )
    st.toggle(
        "Order multiplies", help="Put unordered multiplies in step with their loads.", **switch("order")
    )
    about = (
        "**Insert** finds the flags and barriers. **As written** adds none, and checks those in the file. "
        "**Debug** runs one op at a time."
    )
    choice("Sync", _MODES, help=about, **switch("sync", mode, "default"))
    sizes = [*sorted({*range(1, 9), 12, options.ids or 1}), _UNLIMITED]
    about = "Each ordered pair of pipes in a core has a pool of its own. The chip has 7 ids a pool."
    st.select_slider("Event ids a pool", sizes, help=about, **switch("ids", options.ids or _UNLIMITED))
    idle = mode != "insert" or options.ids is None
    about = (
        "When a pool is empty, two flags become one. **Least delay** picks them by simulated time, "
        "and **Overlap** by their positions in the list."
    )
    choice("Merge flags by", _RULES, help=about, disabled=idle, **switch("merge", given_as="default"))
    about = "Reuse an id between the cube and a vector core once its wait has provably run."
    st.toggle("Recycle cross-core ids", help=about, disabled=idle, **switch("recycle"))
    slots = options.slots or kernel.slots or 1
    about = "How many slots each rotating buffer has. Two is double buffering."
    about += "" if kernel.slots else " No access of this kernel has `slots`."
    st.select_slider(
        "Buffer slots",
        sorted({1, 2, 3, 4, slots}),
        help=about,
        disabled=not kernel.slots,
        **switch("slots", slots),
    )


def _downloads(bench: Bench) -> None:
    views = bench.views
    files: dict[str, tuple[str, Callable[[], str | bytes]]] = {
        "Kernel file": ("kernel.json", lambda: dump_json(views.build.kernel.document)),
        "Instructions and findings": ("instructions.json", lambda: dump_json(views.build.to_json())),
        "Perfetto trace": ("trace.json", lambda: perfetto_trace(views.timeline)),
        "Timeline as SVG": ("timeline.svg", lambda: to_svg(bars_chart(views.timeline))),
    }
    with st.popover("Save and export", icon=":material/download:", width="stretch"):
        for label, (name, make) in files.items():
            st.download_button(label, make, name, on_click="ignore", width="stretch")


def kernel_sidebar(bench: Bench) -> None:
    _opening(bench)
    _switches(bench)
    _downloads(bench)


def _laid_out(value: object, indent: str = "") -> str:
    """JSON with whatever fits on one line kept there."""
    flat = json.dumps(value, ensure_ascii=False)
    if len(indent) + len(flat) <= 118 or not isinstance(value, dict | list):
        return flat
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    fields = [
        (f"{json.dumps(key)}: {_laid_out(item, inner)}", isinstance(item, list))
        for key, item in value.items()
    ]
    breaks = ["", *(f",\n{inner[:-1]}" if is_list or not indent else ", " for _, is_list in fields[1:])]
    return "{" + "".join(gap + field for gap, (field, _) in zip(breaks, fields, strict=True)) + "}"


def source_editor(bench: Bench) -> None:
    kernel = bench.build.kernel
    if len(kernel.statements) > _MOST_EDITED:
        st.caption(f"Kernels of over {_MOST_EDITED:,} statements are too long to edit here.")
        return
    key = f"kernel_source_{bench.opened}"
    st.html(_EDITOR_STYLE)
    with st.form("kernel_editor", border=False):
        st.text_area(
            "The kernel's file",
            _laid_out(kernel.document),
            height=470,
            key=key,
            label_visibility="collapsed",
            persist_state="session",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button(
                "Build it", type="primary", on_click=lambda: bench.edit(st.session_state[key])
            )
            st.caption("Change a cost, an address or a trip count, or write flags of your own.")
