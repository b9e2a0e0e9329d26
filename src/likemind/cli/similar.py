"""The command that lists similar items or users."""

from typing import Annotated

import typer

import likemind as lm
from likemind.cli import options as o
from likemind.errors import InputError
from likemind.files import check_writable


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
