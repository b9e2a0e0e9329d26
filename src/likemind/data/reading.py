"""Files and tables become a Dataset: the data layer's front door."""

from functools import partial
from pathlib import PurePath
from typing import Any

import polars as pl

from likemind.data import cells
from likemind.data.catalog import Catalog
from likemind.data.dataset import About, Dataset
from likemind.data.formats import EmptyError, reading
from likemind.data.interactions import Interactions, read_interactions
from likemind.data.items import key_column
from likemind.data.joining import build_catalog
from likemind.data.names import fits
from likemind.data.options import ReadOptions
from likemind.data.roles import assign, unpivot
from likemind.data.scale import Scale
from likemind.data.sources import find_interactions, find_table
from likemind.data.summary import summarize
from likemind.data.table import Table, is_number
from likemind.data.tidy import assemble, merge_repeats, number, read_tidy
from likemind.errors import InputError
from likemind.progress import log

__all__ = ["inspect", "read", "read_ids", "read_pairs", "read_test", "read_tidy"]

Report = dict[str, Any]


def read(source: Any, items: Any = None, **options: Any) -> Dataset:
    """Read interactions, and an item table with their titles and genres.

    `source` is a path, several paths, a folder, "-" for standard input, a named data set ("ml-100k",
    "ml-1m"), a database URL, a pandas, Polars or Arrow table, or a SciPy sparse matrix. The options are the
    fields of `ReadOptions`.
    """
    return _read(source, items, ReadOptions.of(options))[0]


def inspect(source: Any, items: Any = None, **options: Any) -> Report:
    """How `read` understands the data: counts, column roles, values, catalog match and rows set aside."""
    data, report = _read(source, items, ReadOptions.of(options))
    return summarize(data) | report


def read_test(source: Any, train: Dataset, **options: Any) -> Dataset:
    """Read held-out interactions as the training data was read. With no values, they are plain events."""
    return _read(source, None, ReadOptions.of(options), train)[0]


def read_pairs(source: Any, **options: Any) -> pl.DataFrame:
    """The user and item of each row as text, in order and with repeats."""
    settings = ReadOptions.of(options)
    table = find_table(source, settings)
    with reading(table.name):
        roles = assign(table, settings, ["user", "item"], [])
        rows = table.cells.filter(table.filled).collect()
        pairs = pl.DataFrame({role: cells.ids(table, rows[roles[role]]) for role in ("user", "item")})
    faulty = rows.filter(rows["broken"] | pairs["user"].is_null() | pairs["item"].is_null())
    if faulty.height:
        raise InputError(f"{faulty['file'][0]}, line {faulty['line'][0]} is not one user and one item.")
    return pairs


def read_ids(source: Any) -> list[str]:
    """The ids in a list file: one a line, or the item column of a table."""
    try:
        table = find_table(source, ReadOptions(), listing=True)
    except EmptyError:
        return []
    with reading(table.name):
        column = table.column(key_column(table) if table.header else "c0")
        if not table.header and len(column) == 1 and all(is_number(str(c)) for c in table.sample.row(0) if c):
            column = pl.Series(table.sample.row(0))  # 10,20,30
        return cells.ids(table, column).drop_nulls().to_list()


def _read(
    source: Any, items: Any, options: ReadOptions, train: Dataset | None = None
) -> tuple[Dataset, Report]:
    if isinstance(source, Dataset):
        if items is not None:
            raise InputError("A Dataset has its catalog already. Give `items` when you first read the data.")
        return source, {}
    parsed, about, beside, report = _parse(source, options, train)
    meaning, ids = parsed.meaning, parsed.items
    pairs = merge_repeats(parsed.rows, meaning.feedback)
    if not len(pairs.values):
        raise InputError(f"{about.name} has no interactions left once returns have canceled purchases.")
    report["repeats_merged_or_canceled"] = len(parsed.rows.values) - len(pairs.values)
    unit = meaning.unit or ("stars" if about.domain == "films" and meaning.feedback == "ratings" else "")
    catalog = Catalog(Catalog.blank(len(ids)).table.with_columns(**parsed.described))
    if len(pairs.values) < len(parsed.rows.values):  # an item that was only ever returned is no item
        left, numbers = number(pl.Series(pairs.items))
        ids, catalog = ids.take(left.to_numpy()), catalog.take(left.to_numpy())
        pairs = pairs._replace(items=numbers.to_numpy())
    if train is None:
        scale = Scale.of(meaning.feedback, pairs.values, unit)
        build = partial(build_catalog, ids, catalog, pairs, scale, about, report["roles"]["item"])
        try:
            built = build(beside if items is None else find_table(items, ReadOptions()))
        except InputError as error:
            if items is not None:
                raise
            log.warning(f"Going on without the item table that was found. {error}")  # nobody asked for it
            built = build(None)
        ids, catalog, about, report["catalog"] = built
    else:
        scale = train.scale if meaning.feedback == train.scale.feedback else Scale.of("events", pairs.values)
    data = assemble(parsed.users, ids, pairs, scale, catalog, about)
    log.info(_describe(data, report["roles"]))
    return data, report


def _parse(
    source: Any, options: ReadOptions, train: Dataset | None
) -> tuple[Interactions, About, Table | None, Report]:
    """Everything that needs the file's bytes, which are let go on return."""
    table, beside, films = find_interactions(source, options)
    with reading(table.name):
        table = unpivot(table, options)
        roles = assign(table, options, ["user", "item"], ["value", "time", "event", "title", "genres"])
        parsed = read_interactions(table, roles, options, train)
    names = {
        role: table.names[c] if table.header else f"column {table.names[c]}" for role, c in roles.items()
    }
    if parsed.rows.times is None:
        names.pop("time", None)
    films = films or fits(names["item"], "(movie|film)(id|title|name)?")
    domain: Any = "games" if parsed.meaning.steam else "films" if films else "items"
    about = About(PurePath(table.name).name, domain, event_weights=parsed.meaning.weights or {})
    report = {
        "roles": names,
        "unused_columns": [name for c, name in table.names.items() if c not in roles.values() and name],
        "rows": len(parsed.rows.values) + sum(fault["rows"] for fault in parsed.set_aside),
        "set_aside": parsed.set_aside,
    }
    return parsed, about, beside, report


def _describe(data: Dataset, roles: dict[str, str]) -> str:
    scale = data.scale
    kind = f"{scale.feedback} from {scale.low:g} to {scale.high:g} {scale.unit}".strip()
    if scale.feedback == "events":
        weights = ", ".join(f"{event}={weight:g}" for event, weight in data.about.event_weights.items())
        kind = f"events weighted {weights}" if weights else "plain events"
    columns = ", ".join(f"{role}: {name}" for role, name in roles.items())
    return (
        f"Read {len(data.histories.items):,} interactions of {len(data.users):,} users as {kind} ({columns})."
    )
