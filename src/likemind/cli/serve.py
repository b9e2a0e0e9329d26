"""The commands that start the web app."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

import likemind as lm
from likemind.cli import options as o
from likemind.errors import InputError

PORT = 8000


def _setting(name: str, help: str, **more: Any) -> Any:
    return typer.Option(envvar=f"LIKEMIND_{name}", help=help, **more)


def demo(
    port: Annotated[
        int | None, _setting("PORT", "Default: 8000, or any free port.", min=0, max=65535)
    ] = None,
    show: Annotated[bool, typer.Option("--open/--no-open", help="Open the browser.")] = True,
) -> None:
    """Open the web app on a built-in sample of simulated players."""
    from platformdirs import user_cache_path

    from likemind.server.registry.startup import prepare
    from likemind.server.run import bind, run
    from likemind.server.settings import Settings

    with TemporaryDirectory(ignore_cleanup_errors=True) as spare:
        folder = user_cache_path("likemind") / "demo"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        data, store = lm.sample(), str(Path(folder if os.access(folder, os.W_OK) else spare, "feedback.db"))
        settings = Settings(store, prepare(data, lm.Auto(effort="quick"), store))
        try:
            listener = bind("127.0.0.1", PORT if port is None else port)
        except InputError:
            if port is not None:
                raise
            listener = bind("127.0.0.1", 0)
        run(settings, listener, show=f"/users/{data.users.text[0]}" if show else None)


@o.reads_data
def serve(
    data: Annotated[
        list[str], typer.Argument(metavar="DATA... | MODEL", help="Data to fit, or a model file.")
    ],
    port: Annotated[int, _setting("PORT", "0 takes any free port.", min=0, max=65535)] = PORT,
    show: Annotated[bool, typer.Option("--open", help="Open the browser.")] = False,
    model: Annotated[str | None, _setting("MODEL", "See `likemind models`. Default: auto.")] = None,
    settings: o.Settings = None,
    effort: o.Effort = None,
    host: Annotated[str, _setting("HOST", "Any address but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[str | None, _setting("TOKEN", "The secret that requests must bring.")] = None,
    store: Annotated[
        str | None, _setting("STORE", "Where feedback goes: a SQLite file or a PostgreSQL URL.")
    ] = None,
    model_dir: Annotated[
        Path | None, _setting("MODEL_DIR", "Where models are kept. Default: by the store.")
    ] = None,
    workers: Annotated[int, _setting("WORKERS", "Processes, which share one model.", min=1, max=256)] = 1,
    refit_every: Annotated[
        float | None, _setting("REFIT_EVERY", "Refit on a schedule.", metavar="SECONDS", min=1)
    ] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Serve the web app and the JSON API."""
    from likemind.recommender.model_file import is_model_file
    from likemind.server.feedback.location import default_store
    from likemind.server.registry.startup import prepare
    from likemind.server.run import bind, run
    from likemind.server.settings import Settings

    if token is not None and not (token.isascii() and token.isprintable() and token and " " not in token):
        raise InputError("The token must be ASCII letters, digits and punctuation, with no spaces.")
    bind(host, port).close()
    chosen: lm.Model | Path
    if len(data) == 1 and is_model_file(data[0]):
        if model or settings or effort or reading:
            raise InputError(f"{data[0]} is a fitted model. Options for reading and fitting go with DATA.")
        chosen = Path(data[0]).expanduser()
        dataset = lm.load(chosen).data
    else:
        (chosen,) = o.chosen_models([model or "auto"], settings, effort)
        dataset = lm.read(o.source(data), **reading)
    address = store or default_store(data, reading.get("query"))
    folder = prepare(dataset, chosen, address, model_dir, chosen=bool(store))
    del dataset  # workers read the memory-mapped copy
    run(Settings(address, folder, token, refit_every), bind(host, port), workers, "/" if show else None)
