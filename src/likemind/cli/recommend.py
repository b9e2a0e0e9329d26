"""The commands that begin from a model file."""

from pathlib import Path
from typing import Annotated, Any

import typer

import likemind as lm
from likemind.cli import options as o
from likemind.errors import InputError
from likemind.files import check_writable

ItemList = list[str] | None


@o.reads_tables
def recommend(
    model: o.ModelFile,
    user: Annotated[ItemList, typer.Option(metavar="ID...", help="For these users.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="For every user.")] = False,
    like: Annotated[
        ItemList, typer.Option(metavar="ITEM[=VALUE]...", help="For someone who has these.")
    ] = None,
    history: Annotated[Path | None, typer.Option(help="For the library in this file.")] = None,
    n: o.Count = 10,
    explain: Annotated[bool, typer.Option("--explain", help="Add a reason to each row.")] = False,
    allow: Annotated[ItemList, typer.Option(metavar="ITEM|FILE", help="Only these items.")] = None,
    exclude: Annotated[ItemList, typer.Option(metavar="ITEM|FILE", help="Never these items.")] = None,
    genre: Annotated[ItemList, typer.Option(help="Only items of one of these genres.")] = None,
    exclude_genre: Annotated[ItemList, typer.Option(help="No items of these genres.")] = None,
    include_seen: Annotated[
        bool, typer.Option("--include-seen", help="Also items that the user has.")
    ] = False,
    only_new: Annotated[bool, typer.Option("--only-new", help="Only items that nobody has used.")] = False,
    variety: o.Variety = 0.0,
    cluster: o.Cluster = None,
    data: Annotated[Path | None, typer.Option(help="With --cluster: a folder of Parquet histories.")] = None,
    form: o.Format = None,
    output: o.Output = None,
    *,
    reading: dict[str, Any],
) -> None:
    """List items for some users, for everyone, or for a history."""
    from likemind.cli.output import format_of, write
    from likemind.io.library import read_history

    if sum(map(bool, (user, everyone, like, history))) != 1:
        raise InputError("Say whom the lists are for, with one of --user, --all, --like and --history.")
    if (cluster or data) and not (cluster and everyone and output):
        raise InputError("A cluster writes everyone's lists: give --cluster, --all and -o FOLDER together.")
    if not cluster:
        chosen = format_of(form, output)
        check_writable(output, sources=[model, history, *(allow or []), *(exclude or [])])
    recommender = lm.load(model)
    options: dict[str, Any] = {
        "n": n,
        "explain": explain,
        "allow": _items(recommender.data, allow),
        "exclude": _items(recommender.data, exclude),
        "genres": genre,
        "exclude_genres": exclude_genre,
        "include_seen": include_seen,
        "only_new": only_new,
        "variety": variety,
    }
    if cluster and output:
        lm.recommend_all(recommender, output, cluster=cluster, data=data, reading=reading, **options)
    else:
        library: Any = like and _liked(recommender.data, like)
        library = read_history(history, recommender.data, **reading) if history else library or None
        write(recommender.stream(user or None, history=library, **options), chosen, output)


def _liked(data: "lm.Dataset", given: list[str]) -> dict[str, Any]:
    """An item's own name may hold an equals sign."""
    history: dict[str, Any] = {}
    for text in given:
        item, _, value = text.rpartition("=")
        history |= {item: value} if item and data.items.find([text])[0] < 0 else {text: None}
    return history


def _items(data: "lm.Dataset", given: ItemList) -> ItemList:
    from likemind.io.reading import read_ids

    if not given:
        return None
    is_file = [data.items.find([text])[0] < 0 and Path(text).is_file() for text in given]
    return [
        item
        for text, file in zip(given, is_file, strict=True)
        for item in (read_ids(text) if file else [text])
    ]


@o.reads_tables
def predict(
    model: o.ModelFile,
    pairs: Annotated[str, typer.Argument(metavar="PAIRS", help="A table of user and item.")],
    form: o.Format = None,
    output: o.Output = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Predict the rating or amount for each pair of user and item."""
    from likemind.cli.output import format_of, write

    chosen = format_of(form, output)
    check_writable(output, sources=[model, pairs])
    write([lm.load(model).predict(pairs, **reading)], chosen, output)


def similar(
    model: o.ModelFile,
    item: Annotated[
        str | None, typer.Option(metavar="ID", help="Items like this one; a title will do.")
    ] = None,
    user: Annotated[str | None, typer.Option(metavar="ID", help="Users like this one.")] = None,
    n: o.Count = 10,
    form: o.Format = None,
    output: o.Output = None,
) -> None:
    """List items like an item, or users like a user."""
    from likemind.cli.output import format_of, write

    if (item is None) == (user is None):
        raise InputError("Give one of --item and --user.")
    chosen = format_of(form, output)
    check_writable(output, sources=[model])
    recommender = lm.load(model)
    write(
        [recommender.similar_users(user, n) if item is None else recommender.similar_items(item, n)],
        chosen,
        output,
    )
