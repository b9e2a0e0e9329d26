"""Running the server: its port, its token, its workers and its end."""

import errno
import gc
import logging
import os
import secrets
import signal
import socket
import sys
import threading
import time
import webbrowser
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from likemind.errors import InputError, option
from likemind.files import PRIVATE
from likemind.server.app import create_app
from likemind.server.feedback.store import StoreError
from likemind.server.security import is_loopback
from likemind.server.service import log
from likemind.server.settings import Settings

SHUTDOWN_SECONDS = 15  # for running requests to finish, which outlasts the longest wait for a write
STALL_SECONDS = 60  # after which a silent worker is replaced. Loading a large model may take most of it


def bind(host: str, port: int) -> socket.socket:
    """Take a port. Nothing can connect to it until a worker has warmed its model and listens."""
    try:
        places = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(places, key=lambda place: place[0] != socket.AF_INET)
        port_holder = socket.socket(family, kind, protocol)
        port_holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        port_holder.bind(address)
    except (OSError, UnicodeError) as error:
        raise _refusal(host, port, error) from None
    return port_holder


def _refusal(host: str, port: int, error: Exception) -> InputError:
    if getattr(error, "errno", None) == errno.EADDRINUSE:
        return InputError(
            f"Port {port} is taken, perhaps by another likemind. Stop that, or give {option('port', 'N')}."
        )
    return InputError(f"Cannot listen on {host} port {port}: {getattr(error, 'strerror', error)}.")


def run(settings: Settings, listener: socket.socket, workers: int = 1, show: str | None = None) -> None:
    """Serve until interrupted.

    Args:
        settings: What each worker is handed.
        listener: A socket from `bind`.
        workers: How many processes answer requests.
        show: A path to open in the browser, once it can be served.
    """
    host, port = listener.getsockname()[:2]
    config = uvicorn.Config(
        partial(_start_worker, with_token(settings, host)),
        factory=True,
        workers=workers,
        ws="none",
        log_level="warning",
        access_log=False,  # paths hold users' ids
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=STALL_SECONDS,
    )
    threading.Thread(target=_announce, args=(host, port, show), daemon=True).start()
    # Uvicorn raises the signal again once it has shut down, and being asked to stop is no failure.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, ExitStack() as stack, suppress(KeyboardInterrupt):
        if workers == 1:
            try:
                uvicorn.Server(config).run([listener])
            except OSError as error:
                raise _refusal(host, port, error) from None
        else:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory("-likemind"))
            supervisor = Multiprocess(config, [listener])
            supervisor.run()
            if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
                sys.exit(STARTUP_FAILURE)


def _start_worker(settings: Settings) -> FastAPI:
    # The library's notices are about single requests here: they would flood the log, with users' ids.
    logging.getLogger("likemind").setLevel(logging.ERROR)
    log.setLevel(logging.INFO)
    if not log.hasHandlers():
        log.addHandler(logging.StreamHandler())
    try:
        app = create_app(settings)
    except (InputError, StoreError, OSError) as error:
        log.error("Cannot start: %s", error)
        sys.exit(STARTUP_FAILURE)
    gc.collect()
    gc.freeze()  # or each full collection would walk the imported libraries, and stall requests for 0.1 s
    return app


def with_token(settings: Settings, host: str) -> Settings:
    """Any address but loopback needs one. Our own lasts over restarts, and is shown only on a terminal."""
    if settings.token or is_loopback(host):
        return settings
    file = settings.folder.parent / "token"
    with suppress(FileExistsError), open(file, "x", opener=partial(os.open, mode=PRIVATE)) as new:
        new.write(secrets.token_urlsafe(24))
    token = file.read_text().strip()
    if not token:
        raise InputError(f"The token file {file} is empty. Delete it, or give {option('token')}.")
    shown = f": {token}" if sys.stderr.isatty() else ""
    log.info("Other machines can reach this address, so requests need the token in %s%s", file, shown)
    return replace(settings, token=token)


def _announce(host: str, port: int, show: str | None) -> None:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    while True:
        with suppress(OSError), socket.create_connection((reachable, port), 1):
            break
        time.sleep(0.02)
    url = f"http://[{reachable}]:{port}" if ":" in reachable else f"http://{reachable}:{port}"
    log.info("Serving at %s (the API's docs are at /docs). Press Ctrl+C to stop.", url)
    if show:
        webbrowser.open(url + show)
