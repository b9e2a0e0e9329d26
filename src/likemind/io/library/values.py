"""What each row of a library says of its item: a value on the data's scale, or only a kind."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.events import Kind
from likemind.data.scale import PER_HOUR, Floats, Scale
from likemind.errors import InputError
from likemind.io.infer.event_types import EVENT_TYPES, PURCHASE, event_key, event_type, has_purchases
from likemind.io.infer.names import VERDICT, fits, key
from likemind.io.infer.times import read_times
from likemind.io.known.library_layout import LibraryLayout
from likemind.io.library.lines import Choice, Question, value_fault
from likemind.io.library.units import Quantities, read_quantities
from likemind.io.options import ReadOptions
from likemind.io.table import mostly

UNTOLD = -1  # the kind of a row, until a column tells it
USUAL_TOP_RATINGS = (5, 10, 100)
STRAYS = 0.2  # the share of a file's ratings that may lie above its scale by mistake
MOST_HOURS = 10_000  # that one person plausibly spends on one item

_SHELVES = {
    Kind.VIEW: "toread wanttoread towatch wanttowatch toplay wanttoplay plantowatch plantoread plantoplay"
    " planned planning watchlist wishlist wishlisted wanted want tbr",
    Kind.DISMISS: "didnotfinish dnf abandoned dropped gaveup unfinished",
    Kind.OWN: "read seen watched owned unplayed backlog currentlyreading reading watching onhold paused",
}
_SHELF_KINDS = {shelf: kind for kind, shelves in _SHELVES.items() for shelf in shelves.split()}
_DATE_ORDER = Question(
    "Which date is 01/02?",
    (Choice("1 February", {"date_order": "day-first"}), Choice("January 2", {"date_order": "month-first"})),
)
_DECIMAL = Question(
    "What does 1,234 mean?",
    (Choice("Over a thousand", {"decimal": "point"}), Choice("A little over 1", {"decimal": "comma"})),
)

_ONLY_WISHES = (
    "These are all on a wish list, which is not taken for your taste, so the list is not personal. "
    "Give what you have rated or used."
)


@dataclass
class Values:
    """What the rows say. `numbers` is NaN where the person gave no figure that the data can take."""

    numbers: Floats
    kind_codes: NDArray[np.int8]
    times: list[int | None]
    faults: dict[int, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    question: Question | None = None

    @property
    def given(self) -> list[float | None]:
        return pl.Series(self.numbers, nan_to_null=True).to_list()

    @property
    def kinds(self) -> list[Kind]:
        return list(map(Kind, self.kind_codes.tolist()))

    def state(self, numbers: Floats) -> None:
        """Take these figures, where they are not NaN, as the person's own."""
        self.numbers = numbers
        self.kind_codes[~np.isnan(numbers)] = Kind.USE


def read_values(layout: LibraryLayout, data: Dataset, options: ReadOptions) -> Values:
    """Read each row's value, kind and time."""
    table = layout.table
    size = len(table.column(layout.name))
    values = Values(np.full(size, np.nan), np.full(size, UNTOLD, np.int8), [None] * size)
    if time := layout.time:
        times = _asking(
            values, _DATE_ORDER, options, lambda given: read_times(table, table.column(time), given)
        )
        values.times = times.to_list()
    if value := layout.value:
        quantities = _asking(values, _DECIMAL, options, partial(read_quantities, table, value, layout.unit))
        _take_column(values, quantities, layout, data.scale)
    elif layout.each_row is not None:
        _take_amounts(values, np.full(size, float(layout.each_row)), layout.unit, data.scale)
    if layout.rating:
        ratings = read_quantities(table, layout.rating, "rating", options)
        stars = ratings.numbers.replace(0, None).to_numpy()
        own_scale = _own_scale(ratings.top_rating or _likeliest_top(stars))
        values.kind_codes[own_scale.disliked(stars)] = Kind.DISLIKE
    if layout.shelf:
        _take_shelves(values, table.text(table.column(layout.shelf)), layout, data, options)
    values.kind_codes[values.kind_codes == UNTOLD] = layout.blank
    if layout.notice:
        values.notices.append(layout.notice)
    if (values.kind_codes == Kind.VIEW).all() and np.isnan(values.numbers).all():
        values.notices.append(_ONLY_WISHES)
    for row in np.flatnonzero(~np.isnan(values.numbers)).tolist():
        if fault := value_fault(values.numbers[row], data.scale):
            values.faults[row] = f"Its value {fault}."
    return values


def _asking[Read](
    values: Values, question: Question, options: ReadOptions, read: Callable[[ReadOptions], Read]
) -> Read:
    """Where cells can be read in two ways, a log is refused. A library takes the first way, and asks."""
    try:
        return read(options)
    except InputError:
        if any(getattr(options, name) for name in question.choices[0].options):
            raise
    values.question = question
    return read(replace(options, **question.choices[0].options))


def _take_column(values: Values, quantities: Quantities, layout: LibraryLayout, scale: Scale) -> None:
    numbers = quantities.numbers.to_numpy(writable=True)
    unreadable = ~quantities.numbers.is_finite().fill_null(True)
    values.faults |= dict.fromkeys(unreadable.arg_true(), "Its value is not a number.")
    numbers[unreadable.to_numpy()] = np.nan
    heading = layout.table.names[layout.value or ""]
    if fits(heading, VERDICT) and np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
        values.kind_codes[numbers == 1] = Kind.LIKE
        values.kind_codes[numbers == 0] = Kind.DISLIKE
    elif quantities.unit == "rating" or (not quantities.unit and scale.feedback == "ratings"):
        if layout.zero_is_blank or scale.low > 0 or scale.feedback != "ratings":
            values.kind_codes[numbers == 0] = Kind.OWN
            numbers[numbers == 0] = np.nan
        _take_ratings(values, numbers, layout.top_rating or quantities.top_rating, scale)
    else:
        if not quantities.unit and scale.unit in PER_HOUR:
            _refuse_smaller_unit(numbers, heading, scale)
        _take_amounts(values, numbers, quantities.unit, scale)


def _refuse_smaller_unit(amounts: Floats, heading: str, scale: Scale) -> None:
    """Times with no unit are taken in that of the data, unless many would then be past belief."""
    n_too_long = np.count_nonzero(amounts > max(MOST_HOURS * PER_HOUR[scale.unit], scale.high))
    if n_too_long > max(1, STRAYS * np.count_nonzero(amounts > 0)):
        raise InputError(
            f"The column {heading!r} names no unit, and its values, up to {np.nanmax(amounts):,.0f}, are too "
            f"large for {scale.unit}. Name the unit in its heading, as in 'Playtime (seconds)'."
        )


def _take_ratings(values: Values, ratings: Floats, top: float | None, scale: Scale) -> None:
    rated = ~np.isnan(ratings)
    if not rated.any():
        return
    if top is None:
        top = _likeliest_top(ratings)
        if scale.feedback == "ratings" and _are_on_scale(ratings[ratings <= top], scale):
            values.state(ratings)
            if top < scale.high:
                values.question = _top_question(scale.high, top)
            return
        values.question = _top_question(top, *USUAL_TOP_RATINGS)
    off_scale = (ratings < 0) | (ratings > top)
    values.faults |= dict.fromkeys(
        np.flatnonzero(off_scale).tolist(), f"Its rating is not from 0 to {top:g}."
    )
    ratings = np.where(off_scale, np.nan, ratings)
    if scale.feedback == "ratings":
        values.state(_rescaled(ratings, top, scale))
        if top != scale.high:
            values.notices.append(f"Ratings out of {top:g} were converted to ratings out of {scale.high:g}.")
    else:
        values.kind_codes[rated] = Kind.OWN
        values.kind_codes[_own_scale(top).liked(ratings)] = Kind.LIKE
        values.kind_codes[_own_scale(top).disliked(ratings)] = Kind.DISLIKE
        values.notices.append(
            "This data has no ratings, so high ones count as likes and low ones as dislikes."
        )


def _likeliest_top(ratings: Floats) -> float:
    """Whether ratings are out of 5, 10 or 100. A stray one among them does not decide."""
    given = ratings[~np.isnan(ratings)]
    if mostly(given > 10):
        return 100
    return 10 if np.count_nonzero((given > 5) & (given <= 10)) > STRAYS * len(given) else 5


def _are_on_scale(ratings: Floats, scale: Scale) -> bool:
    return bool(np.count_nonzero(ratings > scale.high) <= STRAYS * len(ratings))


def _own_scale(top: float) -> Scale:
    """The scale of a person's ratings, which tells their likes and dislikes."""
    return Scale("ratings", 1 if top > 1 else 0, top, top)


def _rescaled(ratings: Floats, top: float, scale: Scale) -> Floats:
    """Four of five stars are 8 of 10. Where the scale runs below 0, no stars are its lowest rating."""
    origin = min(scale.low, 0)
    return np.clip((origin + ratings * (scale.high - origin) / top).round(9), scale.low, scale.high)


def _top_question(*tops: float) -> Question:
    """The first is the one that was taken."""
    choices = (Choice(f"Out of {top:g}", {"scale": f"0-{top:g}"}) for top in dict.fromkeys(tops))
    return Question("What are your ratings out of?", tuple(choices))


def _take_amounts(values: Values, amounts: Floats, unit: str, scale: Scale) -> None:
    ours = scale.unit or ("hours" if unit in PER_HOUR else unit)
    if not unit or (scale.feedback == "amounts" and unit == ours):
        is_return = (amounts < 0) & (ours not in PER_HOUR)
        values.state(np.where(is_return, -amounts, amounts))
        values.kind_codes[is_return] = Kind.RETURN
    elif scale.feedback == "amounts" and unit in PER_HOUR and ours in PER_HOUR:
        values.state(amounts * PER_HOUR[ours] / PER_HOUR[unit])
    else:
        values.kind_codes[amounts > 0] = Kind.LIKE
        values.kind_codes[amounts == 0] = Kind.OWN
        values.notices.append(f"This data has no {unit}, so each item that has any counts as liked.")


def _take_shelves(
    values: Values, shelves: pl.Series, layout: LibraryLayout, data: Dataset, options: ReadOptions
) -> None:
    """Shelves and event types. A rating says more than either, but hours do not undo giving up."""
    scale = data.scale
    unstated = np.isnan(values.numbers) & np.isin(values.kind_codes, (UNTOLD, Kind.OWN))
    is_open = unstated | (~np.isnan(values.numbers) & (scale.feedback != "ratings"))
    for shelf in shelves.drop_nulls().unique():
        rows: Mask = (shelves == shelf).fill_null(False).to_numpy() & is_open
        usual = EVENT_TYPES.get(event_key(shelf))
        if scale.feedback == "events" and (usual or shelf.lower() in data.about.event_weights):
            kind, weight = event_type(
                shelf, has_purchases(data), {**data.about.event_weights, **options.weights}
            )
            values.kind_codes[rows] = kind
            values.numbers[rows] = abs(weight) or np.nan
        elif usual == PURCHASE and scale.unit in PER_HOUR:  # its value is a count, and adds no time
            values.kind_codes[rows] = Kind.USE
            values.numbers[rows] = 0
        elif key(shelf) in _SHELF_KINDS:
            kind = _SHELF_KINDS[key(shelf)]
            values.kind_codes[rows if kind == Kind.DISMISS else rows & unstated] = kind
        elif usual and usual.kind not in (Kind.USE, Kind.VIEW):
            values.kind_codes[rows] = usual.kind
