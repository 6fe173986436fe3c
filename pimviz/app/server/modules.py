"""The JavaScript of web/, served as it is."""

import zlib
from functools import cache
from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from streamlit.url_util import make_url_path

WEB = Path(__file__).parents[1] / "web"
_FIRST_PAGE = ("page", "drawing", "board", "timeline")


@cache
def _modules() -> dict[str, bytes]:
    """By their paths in web/. From memory, they need no thread while the engine is being imported."""
    return {path.relative_to(WEB).as_posix(): path.read_bytes() for path in sorted(WEB.glob("*/*.js"))}


@cache
def modules_path() -> str:
    """The path changes with the modules, so that no browser mixes one release's with another's."""
    return f"modules-{zlib.crc32(b''.join(_modules().values())):08x}"


@cache
def module_file(name: str) -> Path:
    """The module of this name, in whichever folder of web/ it is."""
    return next(WEB.glob(f"*/{name}.js"))


def import_of(module: str) -> str:
    """JavaScript that imports a module. A component runs from a blob, so no relative address would do."""
    page = 'location.origin + location.pathname.replace(/[/]?$/, "/")'
    return f'import({page} + "{modules_path()}/{module}")'


def preload_modules() -> None:
    """Have the browser fetch the first page's modules all at once, and Streamlit's code for components."""
    script = "".join(f"{import_of(each)};\n" for each in _modules() if each.startswith(_FIRST_PAGE))
    st.components.v2.component("pimviz_preload", js=f"{script}export default () => {{}};")(height=0)


async def _module(request: Request) -> Response:
    if (script := _modules().get(request.path_params["module"])) is None:
        return Response(status_code=404)
    headers = {"cache-control": "public, max-age=31536000, immutable"}
    return Response(script, headers=headers, media_type="text/javascript")


def modules_route() -> Route:
    path = make_url_path(st.get_option("server.baseUrlPath"), modules_path())
    return Route(f"{path}/{{module:path}}", _module)
