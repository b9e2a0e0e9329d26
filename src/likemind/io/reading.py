"""Files and tables become a Dataset: the data layer's front door."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from likemind.data.catalog import Catalog
from likemind.data.dataset import About, Dataset
from likemind.data.ids import Ids
from likemind.data.scale import Scale
from likemind.errors import InputError
from likemind.io.formats.detect import EmptyError, reading
from likemind.io.formats.wide import unpivot
from likemind.io.infer import cells
from likemind.io.infer.feedback import conversion, refuse_other_kind
from likemind.io.infer.names import fits, key
from likemind.io.infer.roles import assign, refuse_doubt
from likemind.io.interactions import Interactions, read_interactions
from likemind.io.items import key_column
from likemind.io.joining import describe_items
from likemind.io.options import ReadOptions
from likemind.io.sources import find_interactions, find_table
from likemind.io.summary import summarize
from likemind.io.table import Table, is_number
from likemind.io.tidy import assemble
from likemind.progress import log

Report = dict[str, Any]


def read(source: Any, items: Any = None, **options: Any) -> Dataset:
    """Read interactions, and an item table with their titles and genres.

    `source` is a path, several paths, a folder, "-" for standard input, a named data set ("ml-100k",
    "ml-1m"), a database URL, a pandas, Polars or Arrow table, or a SciPy sparse matrix. The options are the
    fields of `ReadOptions`.
    """
    return read_with_report(source, items, **options)[0]


def inspect(source: Any, items: Any = None, **options: Any) -> Report:
    """How `read` understands the data: counts, column roles, values, catalog match and rows set aside."""
    data, report = read_with_report(source, items, **options)
    return summarize(data) | report


def read_test(source: Any, train: Dataset, **options: Any) -> Dataset:
    """Read held-out interactions as the training data was read. With no values, they are plain events."""
    test = read_with_report(source, None, train, **options)[0]

    def known(users: Ids, items: Ids) -> float:
        numbers = train.users.find(users.text), train.items.find(items.text)
        return min(float((side >= 0).mean()) for side in numbers)

    if known(test.users, test.items) == 0 and known(test.items, test.users) > 0.5:
        raise InputError(
            f"{test.about.name} seems to have its users and items the other way round. Give it a header."
        )
    return test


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


def read_with_report(
    source: Any, items: Any = None, train: Dataset | None = None, /, **given: Any
) -> tuple[Dataset, Report]:
    """The data, and how it was understood. Held-out data is read like its `train`."""
    options = ReadOptions.of(given)
    if isinstance(source, Dataset):
        if items is not None or options != ReadOptions():
            raise InputError(
                "A Dataset has been read already. Give `items` and options when you first read it."
            )
        return source, {}
    parsed, about, beside, report = _parse(source, options, train)
    feedback, unit = parsed.meaning.feedback, parsed.meaning.unit
    unit = unit or ("stars" if about.domain == "films" and feedback == "ratings" else "")
    catalog = Catalog(Catalog.blank(len(parsed.items)).table.with_columns(**parsed.described))
    data = assemble(parsed.users, parsed.items, parsed.rows, feedback, unit, catalog, about)
    report["repeats_merged_or_canceled"] = len(parsed.rows.values) - len(data.histories.items)
    merged = report["repeats_merged_or_canceled"] and feedback != "ratings"
    returns = int((parsed.rows.values < 0).sum()) if merged else 0
    del parsed
    if returns:
        log.info(f"Rows that are returns, and cancel purchases: {returns:,}.")
        data = _without_returned_items(data)
    if train is not None:
        data = _on_scale(data, train.scale)
    elif items is not None:
        data, report["catalog"] = describe_items(
            data, report["roles"]["item"], find_table(items, ReadOptions())
        )
    else:
        try:
            data, report["catalog"] = describe_items(data, report["roles"]["item"], beside)
        except InputError as error:
            log.warning(f"Going on without the item table that was found. {error}")  # nobody asked for it
            data, report["catalog"] = describe_items(data, report["roles"]["item"], None)
    log.info(_describe(data, report["roles"]))
    return data, report


def _without_returned_items(data: Dataset) -> Dataset:
    """An item that was only ever returned is no item."""
    left = np.bincount(data.histories.items, minlength=len(data.items)) > 0
    if left.all():
        return data
    kept, numbers = np.flatnonzero(left), np.cumsum(left, dtype=np.int32) - 1
    events = data.events.keep(left[data.events.items])
    events = replace(events, items=numbers[events.items], n_items=len(kept))
    return replace(data, items=data.items.take(kept), catalog=data.catalog.take(kept), events=events)


def _on_scale(test: Dataset, scale: Scale) -> Dataset:
    """Held-out data on the training data's scale, unless it has no values."""
    own, values = test.scale, test.histories.values
    if own.feedback != scale.feedback:
        return test
    if scale.feedback == "ratings":
        # Either file may lack the highest rating or two, but hardly half of the scale.
        lower, higher = sorted((own.high, scale.high))
        if len(values) >= 100 and own.low < own.high and 0 < 2 * lower <= higher:
            raise InputError(
                f"{test.about.name} has ratings from {own.low:g} to {own.high:g}, but the training data's "
                f"run from {scale.low:g} to {scale.high:g}. Put both on one scale."
            )
    elif scale.unit in ("hours", "minutes"):
        test = replace(
            test, events=replace(test.events, values=test.events.values * conversion(own.unit, scale))
        )
    return test.rescaled(scale)


def _parse(
    source: Any, options: ReadOptions, train: Dataset | None
) -> tuple[Interactions, About, Table | None, Report]:
    """Everything that needs the file's bytes, which are let go on return."""
    table, beside, films = find_interactions(source, options)
    with reading(table.name):
        if train is not None and table.header:
            options = _without_absent_columns(options, table)
        table = unpivot(table, options)
        roles = assign(
            table, options, ["user", "item"], ["value", "time", "event", "title", "genres", "price"]
        )
        if train is None:
            refuse_doubt(table, roles, options)
        elif "value" in roles:
            refuse_other_kind(table.name, table.names[roles["value"]], train.scale, options)
        parsed = read_interactions(table, roles, options, train)
    names = {
        role: table.names[c] if table.header else f"column {table.names[c]}" for role, c in roles.items()
    }
    if parsed.rows.times is None:
        names.pop("time", None)
    films = films or fits(names["item"], "(movie|film)(id|title|name)?")
    domain: Any = "games" if parsed.meaning.steam else "films" if films else "items"
    about = About(_name(source, table), domain, event_weights=parsed.meaning.weights or {})
    report = {
        "roles": names,
        "unused_columns": [name for c, name in table.names.items() if c not in roles.values() and name],
        "rows": len(parsed.rows.values) + sum(fault["rows"] for fault in parsed.set_aside),
        "set_aside": parsed.set_aside,
    }
    return parsed, about, beside, report


def _without_absent_columns(options: ReadOptions, table: Table) -> ReadOptions:
    """Columns are named for the training file, and a test file may call its own something else."""
    present = {"none", *map(key, table.names.values())}
    named = {option: str(name) for option, name in vars(options).items() if option.endswith("_col") and name}
    absent = [option for option, name in named.items() if not name.isdigit() and key(name) not in present]
    return replace(options, **dict.fromkeys(absent))


def _name(source: Any, table: Table) -> str:
    """A folder, an archive or a named data set goes by its own name, not by that of a file inside it."""
    if isinstance(source, str | os.PathLike) and source != "-" and "://" not in str(source):
        return Path(source).absolute().name
    return Path(table.name).name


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
