"""The JavaScript of web/, served as it is."""

import zlib
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from streamlit.url_util import make_url_path

WEB = Path(__file__).parents[1] / "web"


@cache
def modules_path() -> str:
    """The path changes with the modules, so that no browser mixes one release's with another's."""
    checksum = zlib.crc32(b"".join(path.read_bytes() for path in sorted(WEB.rglob("*.js"))))
    return f"modules-{checksum:08x}"


@cache
def module_file(name: str) -> Path:
    """The module of this name, in whichever folder of web/ it is."""
    return next(WEB.glob(f"*/{name}.js"))


def import_of(name: str) -> str:
    """JavaScript that imports a module. A component runs from a blob, so no relative address would do."""
    page = 'location.origin + location.pathname.replace(/[/]?$/, "/")'
    return f'import({page} + "{modules_path()}/{module_file(name).parent.name}/{name}.js")'


def preload_modules(*names: str) -> None:
    """Have the browser fetch these now, with Streamlit's own code for components."""
    script = "".join(f"{import_of(name)};\n" for name in names) + "export default () => {};"
    st.components.v2.component("pimviz_preload", js=script)(height=0)


class _Unchanging(StaticFiles):
    def file_response(self, *arguments: Any, **named: Any) -> Response:
        response = super().file_response(*arguments, **named)
        response.headers["cache-control"] = "public, max-age=31536000, immutable"
        return response


def modules_route() -> Mount:
    return Mount(
        make_url_path(st.get_option("server.baseUrlPath"), modules_path()), _Unchanging(directory=WEB)
    )
