"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from likemind.cli.text import as_flag
from likemind.controls import Control, Genres, ItemControls, Items, declared
from likemind.errors import InputError, option
from likemind.io.options import LOG_OPTIONS, ReadOptions
from likemind.progress import log
lazy from likemind.data.dataset import Dataset
lazy from likemind.io.items.id_lists import read_ids
lazy from likemind.models import Model, get_model

Command = Callable[..., None]

_ITEM_CONTROLS = {name for name, control in declared().items() if control.kind == Items}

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


def reads_data(command: Command) -> Command:
    """Give a command --items and a flag for each reading option. Those given arrive in its `reading`."""
    items = Annotated[str | None, typer.Option(help="A table of items: titles, genres, tags, text, links.")]
    flags = {field.name: _reading_flag(field) for field in fields(ReadOptions)}
    return _with_flags(command, "reading", {"items": items} | flags)


def reads_tables(command: Command) -> Command:
    """Like `reads_data`, with only the options that hold for a personal library or a table of pairs."""
    flags = {
        field.name: _reading_flag(field) for field in fields(ReadOptions) if field.name not in LOG_OPTIONS
    }
    return _with_flags(command, "reading", flags)


def _reading_flag(field: Field[Any]) -> Any:
    kind = get_args(field.type)[0]
    if get_origin(kind) is not Literal:
        kind = list[str] if field.metadata["repeatable"] else str
    return Annotated[
        kind | None, typer.Option(help=field.metadata["help"], metavar=field.metadata["metavar"])
    ]


def has_controls(group: type[ItemControls], *names: str) -> Callable[[Command], Command]:
    """Give a command a flag for each control of a group, or for the named ones.

    Those given arrive in its `controls` argument.
    """
    controls = declared(group)
    flags = {name: _control_flag(name, controls[name]) for name in names or controls}
    return lambda command: _with_flags(command, "controls", flags)


def _control_flag(name: str, control: Control) -> Any:
    help = f"{control.help} Default: {control.default}." if control.default else control.help
    metavar = {Items: "ITEM|FILE...", Genres: "GENRE..."}.get(control.kind, control.metavar)
    kind = list[str] if control.is_list else control.kind
    return Annotated[kind | None, typer.Option(as_flag(name), help=help, metavar=metavar)]


def _with_flags(command: Command, argument: str, flags: dict[str, Any]) -> Command:
    """Put flags in the place of a command's argument, which gets a dictionary of those that were given."""

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        values = {name: given.pop(name) for name in flags}
        given[argument] = {name: value for name, value in values.items() if value is not None}
        command(**given)

    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.name == argument:
            parameters += [
                inspect.Parameter(name, parameter.KEYWORD_ONLY, default=None, annotation=annotation)
                for name, annotation in flags.items()
            ]
        else:
            parameters.append(parameter)
    vars(wrapped)["__signature__"] = inspect.Signature(parameters)
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapped


def named_in(controls: dict[str, Any]) -> list[str]:
    """Every item or file that the controls name."""
    return [text for name, texts in controls.items() if name in _ITEM_CONTROLS for text in texts]


def with_item_files(data: Dataset, controls: dict[str, Any]) -> dict[str, Any]:
    """The controls with each file of items replaced by the ids in it. An item's own id is never a file."""

    def expand(text: str) -> list[str]:
        is_file = data.items.find([text])[0] < 0 and Path(text).is_file()
        return list(read_ids(text)) if is_file else [text]

    return {
        name: [item for text in value for item in expand(text)] if name in _ITEM_CONTROLS else value
        for name, value in controls.items()
    }


def source(data: list[str]) -> str | list[str]:
    return data[0] if len(data) == 1 else data


def chosen_models(
    names: list[str], settings: list[str] | None, effort: str | None, *, tune: bool = False
) -> list[Model]:
    """Each setting goes to the models that have it, and one that none has is an error."""
    given = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"{option('set')} takes KEY=VALUE, not {setting!r}.")
        given[key.strip().replace("-", "_")] = value.strip()
    kinds = [type(get_model(name)) for name in names]
    if effort and not tune and not any("effort" in kind.model_fields for kind in kinds):
        log.warning("%s changes nothing here: it is for auto and for tuning.", option("effort"))
    unknown = {key for key in given if not any(key in kind.model_fields for kind in kinds)}
    models = []
    for kind in kinds:
        own = {key: value for key, value in given.items() if key in kind.model_fields or key in unknown}
        if effort and "effort" in kind.model_fields:
            own.setdefault("effort", effort)
        models.append(kind(**own))
    return models
