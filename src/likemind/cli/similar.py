"""The command that lists similar items or users."""

from typing import Annotated, Any

import typer

import likemind as lm
from likemind.cli import options as o
from likemind.controls import SimilarControls, list_length
from likemind.errors import InputError, option
from likemind.files import check_writable
lazy from likemind.cli.output import format_of, write
lazy from likemind.recommender.similar_items import similar_tables


@o.has_controls(SimilarControls)
def similar(
    model: o.ModelFile,
    item: Annotated[
        str | None, typer.Option(metavar="ID", help="Items like this one; a title will do.")
    ] = None,
    every_item: Annotated[bool, typer.Option("--all", help="Items like each item.")] = False,
    user: Annotated[str | None, typer.Option(metavar="ID", help="Users like this one.")] = None,
    n: o.Count = 10,
    *,
    controls: dict[str, Any],
    form: o.Format = None,
    output: o.Output = None,
) -> None:
    """List items like an item, or users like a user."""
    if (item is not None) + every_item + (user is not None) != 1:
        raise InputError("Give one of --item, --all and --user.")
    if user is not None and controls:
        raise InputError(f"{option(next(iter(controls)))} is for similar items, and not for --user.")
    chosen = format_of(form, output)
    check_writable(output, sources=[model, *o.named_in(controls)])
    recommender = lm.load(model)
    if user is not None:
        write([recommender.similar_users(user, n)], chosen, output)
        return
    controls = o.with_item_files(recommender.data, controls)
    write(similar_tables(recommender, item, list_length(n), controls), chosen, output)
