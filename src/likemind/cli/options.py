"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

import typer

from likemind.errors import InputError
from likemind.io.options import ReadOptions

if TYPE_CHECKING:
    from likemind.models import Model

Data = Annotated[
    list[str],
    typer.Argument(
        metavar="DATA...", help="Files, a folder, - for standard input, ml-100k, ml-1m or a database URL."
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `likemind fit` wrote.")]
Format = Annotated[Literal["table", "csv", "json"] | None, typer.Option("--format", help="Default: table.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write to a .csv, .json or .parquet file.")
]
Count = Annotated[int, typer.Option("-n", help="Items in each list.")]
ModelName = Annotated[str, typer.Option("--model", help="See `likemind models`.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of the model.")
]
Effort = Annotated[
    Literal["quick", "normal", "thorough"] | None, typer.Option(help="How much auto or --tune may search.")
]
Tune = Annotated[bool, typer.Option("--tune", help="Search for the settings that --set does not give.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to do the work.")]
Variety = Annotated[
    float, typer.Option(help="From 0 to 1: fewer of one series, and genres like the user's own.")
]


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Like `reads_tables`, and --items too."""
    help = "A table of items: titles, genres, tags, text, links."
    return reads_tables(command, items=Annotated[str | None, typer.Option(help=help)])


def reads_tables(command: Callable[..., None], **flags: Any) -> Callable[..., None]:
    """Give a command a flag for each reading option. Those given arrive in its `reading` argument."""
    for option in fields(ReadOptions):
        kind = get_args(option.type)[0]
        kind = kind if get_origin(kind) is Literal else str
        flags[option.name] = Annotated[kind | None, typer.Option(help=option.metadata["help"])]

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        reading = {name: given.pop(name) for name in flags}
        command(**given, reading={name: value for name, value in reading.items() if value is not None})

    own = [one for one in inspect.signature(command).parameters.values() if one.name != "reading"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in flags.items()
    ]
    wrapped.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {one.name: one.annotation for one in own + added}
    return wrapped


def source(data: list[str]) -> str | list[str]:
    return data[0] if len(data) == 1 else data


def chosen_models(names: list[str], settings: list[str] | None, effort: str | None) -> list["Model"]:
    """Each setting goes to the models that have it, and one that none has is an error."""
    from likemind.models import get_model

    pairs = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {setting!r}.")
        pairs[key.strip().replace("-", "_")] = value.strip()
    kinds = [type(get_model(name)) for name in names]
    orphans = {key for key in pairs if not any(key in kind.model_fields for kind in kinds)}
    return [
        kind(
            **({"effort": effort} if effort and "effort" in kind.model_fields else {})
            | {key: value for key, value in pairs.items() if key in kind.model_fields or key in orphans}
        )
        for kind in kinds
    ]
