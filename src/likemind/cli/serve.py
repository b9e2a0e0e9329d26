"""The commands that start the web app."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
lazy from platformdirs import user_cache_path

import likemind as lm
from likemind.cli import options as o
from likemind.errors import InputError, option
lazy from likemind.models import get_model
lazy from likemind.recommender.saving.model_file import is_model_file
lazy from likemind.server.feedback.location import default_store
lazy from likemind.server.registry.folders import Claim
lazy from likemind.server.registry.outcome import Outcome
lazy from likemind.server.registry.schedule import Schedule
lazy from likemind.server.registry.source import DataSource
lazy from likemind.server.registry.startup import prepare
lazy from likemind.server.run import bind, run
lazy from likemind.server.settings import Settings

PORT = 8000
LOOPBACK = "127.0.0.1"


def _setting(name: str, help: str, **more: Any) -> Any:
    return typer.Option(envvar=f"LIKEMIND_{name}", help=help, **more)


def demo(
    port: Annotated[
        int | None, _setting("PORT", "Default: 8000, or any free port.", min=0, max=65535)
    ] = None,
    show: Annotated[bool, typer.Option("--open/--no-open", help="Open the browser.")] = True,
) -> None:
    """Open the web app on a built-in sample of simulated players."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as spare:
        cache = user_cache_path("likemind") / "demo"
        with suppress(OSError):
            cache.mkdir(parents=True, exist_ok=True)
        store = str(Path(cache if os.access(cache, os.W_OK) else spare, "feedback.db"))
        data = lm.sample()
        settings = Settings(store, prepare(data, lm.Auto(effort="quick"), store), schedule=Schedule())
        try:
            listener = bind(LOOPBACK, PORT if port is None else port)
        except InputError:
            if port is not None:
                raise
            listener = bind(LOOPBACK, 0)
        run(settings, listener, show=f"/users/{data.users.text[0]}" if show else None)


@o.reads_data
def serve(
    data: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DATA... | MODEL]",
            help="Data to fit, or a model file. A site with no history gives --feedback instead.",
        ),
    ] = None,
    port: Annotated[int, _setting("PORT", "0 takes any free port.", min=0, max=65535)] = PORT,
    show: Annotated[bool, typer.Option("--open", help="Open the browser.")] = False,
    model: Annotated[str | None, _setting("MODEL", "See `likemind models`. Default: auto.")] = None,
    settings: o.Settings = None,
    effort: o.Effort = None,
    compare: Annotated[
        list[str] | None,
        _setting("COMPARE", "Give a share of the users another model: popular=0.1.", metavar="MODEL=SHARE"),
    ] = None,
    host: Annotated[str, _setting("HOST", "Any address but loopback needs a token.")] = LOOPBACK,
    token: Annotated[str | None, _setting("TOKEN", "The secret that requests must bring.")] = None,
    store: Annotated[
        str | None, _setting("STORE", "Where feedback goes: a SQLite file or a PostgreSQL URL.")
    ] = None,
    model_dir: Annotated[
        Path | None, _setting("MODEL_DIR", "Where models are kept. Default: by the store.")
    ] = None,
    workers: Annotated[int, _setting("WORKERS", "Processes, which share one model.", min=1, max=256)] = 1,
    refit_share: Annotated[
        float | None,
        _setting(
            "REFIT_SHARE",
            "The most of the processor that refits take. Default: 0.2. With 0, they wait to be asked for.",
            metavar="SHARE",
        ),
    ] = None,
    refit_every: Annotated[
        float | None,
        _setting("REFIT_EVERY", "Refit by the clock. Default: when enough is new.", metavar="SECONDS", min=1),
    ] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Serve the web app and the JSON API."""
    _check_token(token)
    shares = _compared_shares(compare or [])
    schedule = _schedule(refit_share, refit_every)
    bind(host, port).close()  # so that a taken port is refused before any long work

    places = data or []
    source = DataSource.of(places, reading)
    signature = source.signature()  # before reading, so that rows which come meanwhile count as a change
    chosen: lm.Model | Path
    if len(places) == 1 and is_model_file(places[0]):
        if model or settings or effort or reading:
            raise InputError(f"{places[0]} is a fitted model. Options for reading and fitting go with DATA.")
        chosen = Path(places[0]).expanduser()
        dataset = lm.load(chosen).data
        reread = None
    else:
        (chosen,) = o.chosen_models([model or "auto"], settings, effort)
        dataset = source.read()
        reread = source

    address = store or default_store(source, dataset, model_dir)
    folder = prepare(
        dataset,
        chosen,
        address,
        model_dir,
        chosen=bool(store),
        source=reread,
        compare=list(shares),
        quick=True,
    )
    del dataset  # workers read the memory-mapped copy
    with closing(Claim(folder)):
        Outcome(ended=time.time(), signature=signature).write(folder)
        served = Settings(address, folder, token, reread, schedule, shares)
        run(served, bind(host, port), workers, "/" if show else None)


def _check_token(token: str | None) -> None:
    if token is not None and not (token and token.isascii() and token.isprintable() and " " not in token):
        raise InputError("The token must be ASCII letters, digits and punctuation, with no spaces.")


def _compared_shares(given: list[str]) -> dict[str, float]:
    """Each compared model's share of the users, by the model's name."""
    shares: dict[str, float] = {}
    for pair in given:
        name, _, text = pair.partition("=")
        try:
            share = float(text)
        except ValueError:
            raise InputError(
                f"{option('compare')} takes MODEL=SHARE, as in popular=0.1, not {pair!r}."
            ) from None
        name = get_model(name).name
        if name in shares:
            raise InputError(f"{option('compare')} names {name} twice.")
        shares[name] = share
    if not (all(share > 0 for share in shares.values()) and sum(shares.values()) < 1):
        raise InputError(f"The shares of {option('compare')} must be above 0, and add up to less than 1.")
    return shares


def _schedule(share: float | None, every: float | None) -> Schedule:
    if share is None:
        # Whoever names an interval gets it, unless they limit the processor's share too.
        return Schedule() if every is None else Schedule(1, every)
    if not 0 <= share <= 1:
        raise InputError(f"{option('refit_share')} runs from 0 to 1, and cannot be {share:g}.")
    if every and not share:
        raise InputError(f"{option('refit_share', 0)} leaves no time for {option('refit_every')}.")
    return Schedule(share, every)
