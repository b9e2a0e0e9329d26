"""Files and tables become a Dataset: the front door of this package."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from likemind.data.dataset import About, Dataset, Domain
from likemind.errors import InputError, option
from likemind.io import held_out
from likemind.io.formats.database import is_url
from likemind.io.formats.detect import reading
from likemind.io.infer.names import FILMS, fits
from likemind.io.infer.roles import Roles, assign, refuse_doubt, unused_dates, unused_numbers
from likemind.io.items.charges import with_charges
from likemind.io.items.item_table import LogItems, read_item_table
from likemind.io.items.joining import Match, describe_items
from likemind.io.log.assembly import assemble, with_scale
from likemind.io.log.interactions import Interactions, read_interactions
from likemind.io.options import ReadOptions
from likemind.io.sources import find_interactions, find_table
from likemind.io.summary import some, summarize
from likemind.io.table import Table
from likemind.progress import log

Report = dict[str, Any]
_OPTIONAL_ROLES = ("value", "time", "event", "basket", "title", "genres", "price")


class _Log(NamedTuple):
    """A log once its file's bytes are let go."""

    interactions: Interactions
    about: About
    item_table: Table | None  # that came with it
    report: Report


def read(source: Any, items: Any = None, **options: Any) -> Dataset:
    """Read interactions, and an item table with their titles, genres and other properties.

    Args:
        source: A path, several paths, a folder, "-" for standard input, a named data set ("ml-100k",
            "ml-1m"), a database URL, a pandas, Polars or Arrow table, or a SciPy sparse matrix.
        items: An item table, as a path or a table.
        **options: Needed only where the reader cannot tell. A column goes by its name or its number from 1.
            user_col, item_col, value_col, time_col, event_col, basket_col, status_col: The column for a
                role. For all but the first two, "none" skips it.
            items_col: The item table's columns by role, as {"title": "label"}.
            layout: "long", "wide", "baskets" or "user-lines".
            feedback: "ratings", "amounts" or "events".
            scale: The lowest and highest rating, as (1, 5) or "1-5".
            event_weights: The weights of event types, as {"view": 1, "purchase": 5}.
            placeholders: The user ids that stand for no one person, or "none".
            charges: The items that are postage, fees or discounts, or "none".
            date_order: "day-first" or "month-first".
            decimal: "point" or "comma".
            header: "yes" or "no".
            query: The SQL that gives the rows of a database.

    Returns:
        The data, ready to fit on.

    Raises:
        InputError: If the input cannot be read, or can be read in two ways.
    """
    return read_with_report(source, items, **options)[0]


def inspect(source: Any, items: Any = None, **options: Any) -> Report:
    """Tell how `read` understands the data.

    Args:
        source, items, **options: As for `read`.

    Returns:
        Plain values that JSON can hold: the counts, the `scale` and a `histogram` of the values, the columns'
        `roles`, the `unused_columns`, the rows `set_aside` or `anonymous`, and the `catalog` match.
    """
    data, report = read_with_report(source, items, **options)
    return summarize(data) | report


def read_test(source: Any, train: Dataset, **options: Any) -> Dataset:
    """Read held-out interactions as the training data was read. With no values, they are plain events."""
    test = read_with_report(source, None, train, **options)[0]
    held_out.refuse_swapped_columns(test, train)
    return test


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
    interactions, about, beside, report = _read_log(source, options, train)
    data = assemble(interactions, about)
    meaning = interactions.meaning
    n_valued = len(interactions.rows.values) - report.get("unrated", 0) - report.get("sent_back", 0)
    oddly_priced = interactions.oddly_priced
    is_shop = interactions.is_shop
    del interactions  # its rows are as large as the data set, and merging repeats needs the memory
    data = with_scale(data, meaning)
    report["repeats_merged_or_canceled"] = n_valued - len(data.histories.items)
    if train is None:
        data, report["catalog"] = _with_catalog(data, report["roles"]["item"], items, beside, options)
        is_shop &= data.about.domain == "products"  # the items may have turned out to be games
        data = with_charges(data, options, is_shop=is_shop, oddly_priced=oddly_priced)
    else:
        data = held_out.on_scale(data, train.scale)
    log.info(_describe(data, report))
    return data, report


def _read_log(source: Any, options: ReadOptions, train: Dataset | None) -> _Log:
    table, item_table = find_interactions(source, options)
    with reading(table.name):
        if train is not None:
            options = held_out.options_for(table, options)
        roles = assign(table, options, ["user", "item"], _OPTIONAL_ROLES)
        if train is None:
            refuse_doubt(table, roles, options)
        elif "value" in roles and not options.value_col:
            held_out.refuse_other_kind(table, roles["value"], train.scale)
        interactions = read_interactions(table, roles, options, train)
        _name_unused_columns(table, roles, options)
    used = interactions.roles
    report = {
        "roles": {role: table.label(column) for role, column in used.items()},
        "unused_columns": [
            table.label(column)
            for column, name in table.names.items()
            if name and column not in used.values()
        ],
        **interactions.report,
    }
    domain = _domain(table, item_table, interactions)
    about = About(_name(source, table), domain, event_weights=interactions.meaning.weights or {})
    return _Log(interactions, about, item_table, report)


def _name_unused_columns(table: Table, roles: Roles, options: ReadOptions) -> None:
    """Point to the columns that could fill an open role, but were not guessed at."""
    settled = {*roles, *options.columns}
    numbers = [] if settled & {"value", "event"} else unused_numbers(table, roles)
    if numbers:
        log.warning(
            f"Left unused, as numbers of unknown meaning: {table.listed(numbers)}. If they are ratings or "
            f"amounts, give {option('value_col', table.names[numbers[0]])}."
        )
    dates = [] if "time" in settled else unused_dates(table, roles)
    if dates:
        log.warning(
            f"Left unused, as dates of unknown meaning: {table.listed(dates)}. If they tell when each row "
            f"happened, give {option('time_col', table.names[dates[0]])}."
        )


def _domain(table: Table, item_table: Table | None, interactions: Interactions) -> Domain:
    stated = table.conventions.domain or (item_table and item_table.conventions.domain)
    if stated:
        return stated
    if fits(table.names[interactions.roles["item"]], FILMS):
        return "films"
    return "products" if interactions.is_shop else "items"


def _name(source: Any, table: Table) -> str:
    """A folder, an archive or a named data set goes by its own name, not by that of a file inside it."""
    if isinstance(source, str | os.PathLike) and source != "-" and not is_url(source):
        return Path(source).absolute().name
    return Path(table.name).name


def _with_catalog(
    data: Dataset, item_column: str, items: Any, beside: Table | None, options: ReadOptions
) -> tuple[Dataset, list[Match]]:
    """Join the item table that the caller gave, or else the one that lay beside the log."""
    table = beside if items is None else find_table(items, options.for_item_table)
    if table is None:
        options.refuse_items_col()
        return describe_items(data, None)
    try:
        with reading(table.name):
            listed = read_item_table(table, options, LogItems(data.items.text, item_column))
        return describe_items(data, listed)
    except InputError as error:
        if items is not None or options.item_columns:
            raise
        log.warning(f"Going on without the item table that was found. {error.message}")
        return describe_items(data, None)


def _describe(data: Dataset, report: Report) -> str:
    scale = data.scale
    kind = f"{scale.feedback} from {scale.low:g} to {scale.high:g} {scale.unit}".strip()
    if scale.feedback == "events":
        weights = ", ".join(f"{event}={weight:g}" for event, weight in data.about.event_weights.items())
        kind = f"events weighted {weights}" if weights else "plain events"
    columns = ", ".join(f"{role}: {name}" for role, name in report["roles"].items())
    if report["unused_columns"]:
        columns += f"; unused: {some(report['unused_columns'])}"
    return (
        f"Read {len(data.histories.items):,} interactions of {len(data.users):,} users as {kind} ({columns})."
    )
