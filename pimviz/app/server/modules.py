"""The JavaScript of web/, served as it is, in one response."""

import json
import zlib
from functools import cache
from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from streamlit.url_util import make_url_path

WEB = Path(__file__).parents[1] / "web"
_FIRST_PAGE = ("status", "board", "timeline", "controls")


@cache
def _script() -> bytes:
    """From memory, it needs no thread while the engine is being imported."""
    sources = {path.stem: path.read_text(encoding="utf-8") for path in sorted(WEB.glob("*/*.js"))}
    return f"{sources.pop('linker')}export const load = linker({json.dumps(sources)});".encode()


@cache
def _script_name() -> str:
    """It changes with the modules, so that a browser can keep it for good."""
    return f"modules-{zlib.crc32(_script()):08x}.js"


@cache
def module_file(name: str) -> Path:
    """The module of this name, in whichever folder of web/ it is."""
    return next(WEB.glob(f"*/{name}.js"))


def import_of(module: str) -> str:
    """JavaScript that imports a module. A component runs from a blob, so no relative address would do."""
    page = 'location.origin + location.pathname.replace(/[/]?$/, "/")'
    return f'import({page} + "{_script_name()}").then(({{ load }}) => load("{module}"))'


def preload_modules() -> None:
    """Have the browser load the first page's modules, and Streamlit's code for components."""
    script = "".join(f"{import_of(each)};\n" for each in _FIRST_PAGE)
    st.components.v2.component("pimviz_preload", js=f"{script}export default () => {{}};")(height=0)


async def _modules(_: Request) -> Response:
    headers = {"cache-control": "public, max-age=31536000, immutable"}
    return Response(_script(), headers=headers, media_type="text/javascript")


def modules_route() -> Route:
    return Route(make_url_path(st.get_option("server.baseUrlPath"), _script_name()), _modules)
