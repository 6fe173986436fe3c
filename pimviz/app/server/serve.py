"""The explorer as a web server."""

import errno
import socket
import ssl
import threading
import webbrowser
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.responses import FileResponse
from starlette.routing import WebSocketRoute
from streamlit.url_util import make_url_path

from pimviz.app.server.guard import Guard
from pimviz.app.server.loading import CHANNEL, Loader
from pimviz.app.server.modules import modules_route
from pimviz.app.server.settings import EVERY_INTERFACE, chosen, configure
from pimviz.app.server.stretches import stretches_route
from pimviz.app.state.quota import most_bytes
from pimviz.model.errors import InputError

if TYPE_CHECKING:
    from pimviz.app.state.launch import Launch
    from pimviz.formats.options import ReadOptions
    from pimviz.model.target import Target

_USUAL_PORTS = range(8501, 8601)


def explorer(launch: "Launch | None" = None, address: str | None = None) -> dict[str, Any]:
    """Set Streamlit's options, and give the arguments of `st.App`."""
    configure(address)
    most_bytes()
    # Each chunk waits its turn behind the engine's import, and Streamlit's page is over 2 MB.
    FileResponse.chunk_size = 4 << 20
    loader, path = Loader(launch), make_url_path(st.get_option("server.baseUrlPath"), CHANNEL)
    return {
        "script_path": partial(Loader.script, loader),
        "routes": [WebSocketRoute(path, loader.channel), modules_route(), stretches_route()],
        "middleware": [Middleware(Guard)],
        "lifespan": loader.lifespan,
    }


def listen(host: str, port: int | None) -> socket.socket:
    """A socket on this port, or on the first usual one that is free. Raises InputError."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in _USUAL_PORTS if port is None else [port]:
        try:
            listener = socket.create_server((host, candidate), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(
                    f"pimviz cannot listen on {host}, port {candidate} ({error.strerror}). "
                    "Check --host and --port."
                ) from None
        else:
            return listener
    busy = f"port {port} is" if port else f"ports {_USUAL_PORTS[0]} to {_USUAL_PORTS[-1]} are"
    raise InputError(f"{busy} in use. Choose another with --port.")


def _tls_files() -> tuple[str | None, str | None]:
    """Streamlit's certificate and key, if the user set them. Raises InputError unless they can be used."""
    certificate, key = chosen("server.sslCertFile"), chosen("server.sslKeyFile")
    if bool(certificate) != bool(key):
        raise InputError("TLS needs both server.sslCertFile and server.sslKeyFile. Set the other one too.")
    try:
        if certificate:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key)
    except OSError as error:
        raise InputError(
            f"the TLS certificate {certificate} and the key {key} cannot be used ({error.strerror}). "
            "Give two PEM files that belong together."
        ) from None
    return certificate, key


def serve(
    file: Path | None = None,
    *,
    target: "Target | None" = None,
    read_options: "ReadOptions | None" = None,
    port: int | None = None,
    host: str = "127.0.0.1",
    browser: bool = True,
) -> None:
    """Serve the explorer until Ctrl-C. `file` is a path or a sample's name. Raises InputError."""
    launch = None
    if file or target:
        from pimviz.app.state.launch import Launch

        launch = Launch(file, target, read_options)
    certificate, key = _tls_files()
    with listen(host, chosen("server.port") if port is None else port) as listener:
        app = st.App(**explorer(launch, host))
        name = "localhost" if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        path = make_url_path(st.get_option("server.baseUrlPath"), "")
        url = f"{'https' if certificate else 'http'}://{name}:{listener.getsockname()[1]}{path}"
        print(f"The explorer is at {url} (Ctrl-C stops it).", flush=True)
        if host in EVERY_INTERFACE:
            print("Anyone who can reach this machine can use it.", flush=True)
        if (wanted := chosen("server.address")) not in (None, host):
            print(
                f"Streamlit's server.address is not used. To listen there, add --host {wanted}.", flush=True
            )
        if browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        config = uvicorn.Config(
            app,
            log_level="warning",
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
            ssl_certfile=certificate,
            ssl_keyfile=key,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
