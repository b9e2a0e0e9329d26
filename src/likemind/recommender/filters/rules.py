"""Which items meet a business rule, such as `price < 20 AND stock > 0`."""

from collections.abc import Callable
from functools import lru_cache, partial
from weakref import WeakKeyDictionary

import polars as pl

from likemind.data.catalog import SCHEMA, Catalog
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.errors import InputError, option
from likemind.forking import require_polars
lazy from likemind.recommender.filters.rule_parser import parse_rule

KEPT_RULES = 64  # masks kept for one catalog: 13 MB at 200,000 items
ID_COLUMNS = ("item", "id")  # a rule may call the items' ids by either name

# Every change to an item makes a new catalog, so a kept mask is never stale.
_masks: WeakKeyDictionary[Catalog, Callable[[str], Mask]] = WeakKeyDictionary()


def meeting(data: Dataset, rule: str, control: str) -> Mask:
    """Mark the items that meet a rule. As in SQL, a comparison with an unknown value is not met.

    Args:
        data: The items and their catalog.
        rule: A condition over the catalog's columns.
        control: The control that the rule was given for, which an error names.

    Returns:
        A mask that other calls share, and which therefore must not be changed.
    """
    require_polars()
    if data.catalog not in _masks:
        _masks[data.catalog] = lru_cache(KEPT_RULES)(partial(_evaluate, _rule_table(data)))
    try:
        return _masks[data.catalog](rule)
    except InputError as error:
        raise InputError(f"Cannot use the rule in {option(control)}: {error.message}") from None


def _rule_table(data: Dataset) -> pl.DataFrame:
    """The columns that a rule may name: the ids, the properties, and what else the catalog knows."""
    catalog = data.catalog
    names = [*catalog.properties, *filter(catalog.has, SCHEMA)]
    taken = {name.casefold() for name in names}
    ids = [data.items.text.alias(name) for name in ID_COLUMNS if name not in taken]
    return pl.DataFrame([*ids, *map(catalog.table.get_column, names)])


def _evaluate(table: pl.DataFrame, rule: str) -> Mask:
    condition = parse_rule(rule, tuple(table.schema.items()))
    # Unlike select, with_columns repeats a constant such as TRUE for every item.
    met = table.with_columns(condition.fill_null(False).alias(table.columns[0])).to_series()
    return met.to_numpy(writable=True)
