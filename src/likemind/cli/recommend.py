"""The command that makes lists."""

from pathlib import Path
from typing import Annotated, Any

import typer

import likemind as lm
from likemind.cli import options as o
from likemind.controls import ListControls
from likemind.errors import InputError, option
from likemind.files import check_writable
lazy from likemind.cli.output import format_of, write
lazy from likemind.io.known.steam_api import fetch_library
lazy from likemind.io.library import read_history


@o.reads_tables
@o.has_controls(ListControls)
def recommend(
    model: o.ModelFile,
    user: Annotated[list[str] | None, typer.Option(metavar="ID...", help="For these users.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="For every user.")] = False,
    like: Annotated[
        list[str] | None, typer.Option(metavar="ITEM[=VALUE]...", help="For someone who has these.")
    ] = None,
    history: Annotated[Path | None, typer.Option(help="For the library in this file.")] = None,
    steam: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="For this Steam id, profile address or name. Needs LIKEMIND_STEAM_KEY."
        ),
    ] = None,
    n: o.Count = 10,
    explain: Annotated[bool, typer.Option("--explain", help="Add a reason to each row.")] = False,
    *,
    controls: dict[str, Any],
    cluster: o.Cluster = None,
    data: Annotated[Path | None, typer.Option(help="With --cluster: a folder of Parquet histories.")] = None,
    form: o.Format = None,
    output: o.Output = None,
    reading: dict[str, Any],
) -> None:
    """List items for some users, for everyone, or for a history."""
    n_given = sum(map(bool, (user, everyone, like, history, steam)))
    if n_given > 1 or not (n_given or "context" in controls):
        raise InputError(
            "Say whom the lists are for, with one of --user, --all, --like, --history and --steam, "
            "or give --context."
        )
    if (cluster or data) and not (cluster and everyone and output):
        raise InputError("A cluster writes everyone's lists: give --cluster, --all and -o FOLDER together.")
    if reading and not (history or steam or data):
        name = next(iter(reading))
        raise InputError(f"{option(name)} says how to read --history or --data, and neither is given.")
    if cluster and form:
        raise InputError("A cluster writes Parquet, so it takes no --format.")
    if not cluster:
        chosen = format_of(form, output)
        check_writable(output, sources=[model, history, *o.named_in(controls)])
    recommender = lm.load(model)
    options = {"n": n, "explain": explain, **o.with_item_files(recommender.data, controls)}
    if cluster and output:
        lm.recommend_all(recommender, output, cluster=cluster, data=data, reading=reading, **options)
        return
    library: Any = None
    if history:
        library = read_history(history, recommender.data, **reading)
    elif steam:
        library = read_history(fetch_library(steam), recommender.data, **reading)
    elif like:
        library = _liked(recommender.data, like)
    users = recommender.queries_for() if everyone else user or None
    write(recommender.stream(users, history=library, **options), chosen, output)


def _liked(data: lm.Dataset, given: list[str]) -> dict[str, Any]:
    """An item's own id or title may hold an equals sign."""
    history: dict[str, Any] = {}
    for text in given:
        item, _, value = text.rpartition("=")
        is_name = not item or data.items.find([text])[0] >= 0 or text in data.catalog.table["title"]
        history |= {text: None} if is_name else {item: value}
    return history
