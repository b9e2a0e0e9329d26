"""RecBole's atomic files, whose headers give each column a type: user_id:token, class:token_seq."""

import re
from dataclasses import replace

import polars as pl

from likemind.io.infer.names import ITEM_ROLES, fits_role
from likemind.io.table import File, Table

_TYPED_NAME = re.compile(r"(.+):(token|float)(_seq)?")


def choose_files(files: list[File]) -> list[File] | None:
    """The interactions. The item table is found beside them."""
    return [file for file in files if file.name.endswith(".inter")]


def item_file_beside(log: File) -> File | None:
    """Beside name.inter lies name.item."""
    return log.parent / f"{log.name.removesuffix('.inter')}.item" if log.name.endswith(".inter") else None


def adapt_log(table: Table) -> Table | None:
    """The columns' names without their types."""
    typed = [_TYPED_NAME.fullmatch(name) for name in table.names.values()]
    return replace(table, header=[name[1] for name in typed if name]) if all(typed) else None


def adapt_item_table(table: Table, file: File | None) -> Table | None:
    """The column "class" holds the genres. Lists of labels have spaces between them, or else commas."""
    plain = adapt_log(table)
    if plain is None:
        return None
    labels = [
        column
        for column, name in table.names.items()
        if name.endswith(":token_seq")
        and fits_role(name, ["class", *ITEM_ROLES["genres"], *ITEM_ROLES["tags"]])
        and not any("," in cell for cell in table.examples(column))
    ]
    cells = table.cells.with_columns(pl.col(labels).str.replace_all(" ", "|"))
    return table.with_cells(cells, ["genres" if name == "class" else name for name in plain.names.values()])
