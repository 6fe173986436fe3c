"""Mount a module of web/ as a Streamlit component."""

import json
import struct
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import streamlit as st

from pimviz.app.server.modules import import_of, module_file
from pimviz.app.state.commands import Command

Handlers = Mapping[str, Command | Callable[[Any], object]]


def mount(name: str, data: object, *, key: str, on: Handlers | None = None) -> None:
    """Show the module NAME.js of web/, styled by shared.css and NAME.css.

    `data` is JSON values, dataclasses, named tuples and NumPy arrays. When the browser calls
    `send(event, value)`, a command in `on` is given with the value. Any other handler runs before a rerun,
    may miss a quick event, and so must not edit. A key may not contain `__`.
    """
    callbacks: dict[str, Any] = {
        f"on_{event}_change": partial(_deliver, key, event, handler)
        for event, handler in (on or {}).items()
        if not isinstance(handler, Command)
    }
    loader = f"const view = await {import_of(name)};\nexport default view.default;"
    component = st.components.v2.component(f"pimviz_{name}", js=loader, css=_styles(name))
    component(data=message(key, data, on), key=key, **callbacks)


def message(key: str, data: object, on: Handlers | None = None) -> bytes:
    """What the component with this key receives."""
    commands = {event: each.for_browser() for event, each in (on or {}).items() if isinstance(each, Command)}
    return encode({"key": key, "data": data, "commands": commands})


def _deliver(key: str, event: str, handler: Callable[[Any], object]) -> None:
    # The component may have left the page since it sent this.
    if (value := st.session_state.get(key, {}).get(event)) is not None:
        handler(value)


@cache
def _styles(name: str) -> str:
    sheets = (module_file("component").with_name("shared.css"), module_file(name).with_suffix(".css"))
    return "\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets if sheet.is_file())


def encode(data: object) -> bytes:
    """JSON followed by the raw bytes of its arrays, which the browser reads as typed arrays.

    A named tuple becomes a list, and a structured array an object with an array a field.
    """
    blobs = bytearray()

    def plain(value: Any) -> object:
        if names := getattr(value, "__dataclass_fields__", None):
            return {name: getattr(value, name) for name in names}
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            return list(value)
        if value.dtype.names:
            return {name: value[name] for name in value.dtype.names}
        kind = {"i4": "i4", "u1": "u1", "b1": "u1"}.get(value.dtype.str[1:], "f8")
        blobs.extend(bytes(-len(blobs) % 8))
        reference = {"$array": kind, "at": len(blobs), "length": value.size}
        blobs.extend(value.astype(f"<{kind}", copy=False).tobytes())
        return reference

    header = json.dumps(data, default=plain, separators=(",", ":"), allow_nan=False).encode()
    return struct.pack("<I", len(header)) + header + blobs
