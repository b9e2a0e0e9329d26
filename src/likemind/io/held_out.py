"""Fitting a file of held-out rows to the training data: its columns, its scale and its unit."""

from dataclasses import replace

from likemind.data.dataset import Dataset
from likemind.data.ids import Ids
from likemind.data.scale import PER_HOUR, Scale
from likemind.errors import InputError
from likemind.io.infer.names import RATINGS, SPENT, fits, key
from likemind.io.options import NONE, ReadOptions
from likemind.io.table import Table

FEWEST_RATINGS = 100  # that show a file's scale


def options_for(table: Table, options: ReadOptions) -> ReadOptions:
    """Columns are named for the training file, and a test file may call its own something else."""
    if not table.header:
        return options
    present = {NONE, *map(key, table.names.values())}
    absent = [
        role for role, name in options.columns.items() if not name.isdigit() and key(name) not in present
    ]
    return replace(options, **dict.fromkeys(f"{role}_col" for role in absent))


def refuse_other_kind(table: Table, column: str, scale: Scale) -> None:
    """Hours must not pass for stars, nor stars for hours."""
    name = table.names[column]
    other_kind = SPENT if scale.feedback == "ratings" else scale.unit and RATINGS
    if other_kind and fits(name, other_kind):
        raise InputError(
            f"{table.name} has a column {name!r}, but the data has {scale.feedback}. "
            "Without that column, every item counts as liked."
        )


def on_scale(test: Dataset, scale: Scale) -> Dataset:
    """Held-out data on the training data's scale, unless it has no values."""
    own = test.scale
    if own.feedback != scale.feedback:
        return test
    if scale.feedback == "ratings":
        _refuse_other_scale(test, scale)
    elif scale.unit in PER_HOUR and own.unit in PER_HOUR:
        values = test.events.values * PER_HOUR[scale.unit] / PER_HOUR[own.unit]
        test = replace(test, events=replace(test.events, values=values))
    return test.rescaled(scale)


def _refuse_other_scale(test: Dataset, scale: Scale) -> None:
    """Either file may lack the highest rating or two, but hardly half of the scale."""
    ratings = test.histories.values
    low, high = ratings.min(), ratings.max()
    lower_top, higher_top = sorted((high, scale.high))
    if len(ratings) >= FEWEST_RATINGS and low < high and 0 < 2 * lower_top <= higher_top:
        raise InputError(
            f"{test.about.name} has ratings from {low:g} to {high:g}, but the training data's "
            f"run from {scale.low:g} to {scale.high:g}. Put both on one scale."
        )


def refuse_swapped_columns(test: Dataset, train: Dataset) -> None:
    """Stop if the file's users are the training data's items, and the other way round."""

    def known_share(users: Ids, items: Ids) -> float:
        numbers = train.users.find(users.text), train.items.find(items.text)
        return min(float((side >= 0).mean()) for side in numbers)

    if known_share(test.users, test.items) == 0 and known_share(test.items, test.users) > 0.5:
        raise InputError(
            f"{test.about.name} seems to have its users and items the other way round. Give it a header."
        )
