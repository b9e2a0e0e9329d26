"""The command that lists users for an item."""

from typing import Annotated

import typer

import likemind as lm
from likemind.cli import options as o
from likemind.files import check_writable
lazy from likemind.cli.output import format_of, write


def audience(
    model: o.ModelFile,
    item: Annotated[str, typer.Option(metavar="ID", help="The item; a title will do.")],
    n: Annotated[int, typer.Option("-n", help="Users to list.")] = 10,
    include_seen: Annotated[
        bool, typer.Option("--include-seen", help="Also users who already have the item.")
    ] = False,
    form: o.Format = None,
    output: o.Output = None,
) -> None:
    """List the users who are most likely to want an item."""
    chosen = format_of(form, output)
    check_writable(output, sources=[model])
    write([lm.load(model).audience_for(item, n, include_seen=include_seen)], chosen, output)
