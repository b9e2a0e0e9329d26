"""A library as its owner wrote it, line by line, and the events that those lines come to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.events import Events, Kind
from likemind.data.histories import Histories
from likemind.data.scale import Scale
from likemind.data.sorting import Rows
from likemind.errors import InputError, option
from likemind.io.infer.times import fill_times

MAX_ITEMS = 100_000
LARGEST_AMOUNT = 1e300  # so that a sum of them is still finite


class Line(NamedTuple):
    """One entry of a library.

    Attributes:
        name: The title or id as it was written, with its year if that had a column.
        value: The rating or amount that the person gave, on the data's scale. None if they gave none.
        kind: `USE` with a value and `LIKE` without. `OWN` is had or seen, with no opinion; `VIEW` is on a
            wish list; `DISMISS` was given up; `DISLIKE` and `RETURN` are what they say.
        item: The number of the item that it matched, or None.
        guessed: Whether the match is a guess, which the person may want to check.
        suggestions: Other items that the name may mean, for a guess or a miss.
        time: Nanoseconds since 1970.
    """

    name: str
    value: float | None = None
    kind: Kind = Kind.LIKE
    item: int | None = None
    guessed: bool = False
    suggestions: tuple[int, ...] = ()
    time: int | None = None


class Unread(NamedTuple):
    """A line that was left out: its number in the file, its cells, and why, as a sentence."""

    line: int
    text: str
    cause: str


class Choice(NamedTuple):
    """One answer to a question, and the options of `read_history` that give it."""

    label: str
    options: dict[str, Any]


class Question(NamedTuple):
    """A doubt about the columns. The library was read by the choice at `chosen`."""

    text: str
    choices: tuple[Choice, ...]
    chosen: int = 0

    @property
    def message(self) -> str:
        """The question for an interface that cannot ask it, with the options marked."""
        others = [choice for place, choice in enumerate(self.choices) if place != self.chosen]
        advice = [
            f"For {choice.label!r}, give {' '.join(option(*pair) for pair in choice.options.items())}."
            for choice in others
        ]
        return " ".join([f"{self.text} Took {self.choices[self.chosen].label!r}.", *advice])


@dataclass(frozen=True, eq=False)
class Library:
    """A person's library.

    Attributes:
        data: The data set whose items it was matched to.
        events: One row, of the matched lines. `events.stated` has the figures that are the person's own.
        lines: Every line that was read, matched or not.
        unread: The lines that could not be read.
        question: A doubt about the columns, if there was one.
        notices: Sentences on how the values were taken.
    """

    data: Dataset
    events: Events
    lines: Sequence[Line]
    unread: Sequence[Unread] = ()
    question: Question | None = None
    notices: Sequence[str] = ()

    @classmethod
    def of(cls, lines: Sequence[Line], data: Dataset) -> Self:
        """The library of these lines, such as kept ones whose matches the person has changed.

        Raises:
            InputError: There are too many, or a value is not on the data's scale.
        """
        check_size(len(lines))
        for line in lines:
            if line.value is not None and (fault := value_fault(line.value, data.scale)):
                raise InputError(f"The value for {line.name!r} {fault}.")
        return cls(data, _events(lines, data), lines)

    @property
    def histories(self) -> Histories:
        return self.events.histories

    @property
    def unmatched(self) -> dict[str, list[str]]:
        """Each name that matched no item, with the titles that it may have meant."""
        return {name: list(map(self.data.titles.label, near)) for name, near in self._misses.items()}

    @property
    def guesses(self) -> dict[str, int]:
        """Each name whose match is a guess, with its item."""
        return {line.name: line.item for line in self.lines if line.guessed and line.item is not None}

    @property
    def warnings(self) -> list[str]:
        """What was left out or is in doubt, as sentences with their options marked."""
        did_you_mean = self.data.titles.did_you_mean
        return [
            *([self.question.message] if self.question else []),
            *(f"Line {line} was left out: {text!r}. {cause}" for line, text, cause in self.unread),
            *(f"No item matches {name!r}.{did_you_mean(near)}" for name, near in self._misses.items()),
        ]

    @property
    def _misses(self) -> dict[str, tuple[int, ...]]:
        return {line.name: line.suggestions for line in self.lines if line.item is None}


def check_size(size: int) -> None:
    if size > MAX_ITEMS:
        raise InputError(f"The history has more than the limit of {MAX_ITEMS:,} rows.")


def value_fault(value: float, scale: Scale) -> str | None:
    """Why a value is not on the scale, to follow "The value", or None if it is."""
    if scale.feedback == "ratings":
        if scale.low <= value <= scale.high:
            return None
        found = f", not {value:g}" if np.isfinite(value) else ""
        return f"must be a rating from {scale.low:g} to {scale.high:g}{found}"
    if value < 0:
        return "cannot be negative"
    return None if value <= LARGEST_AMOUNT else "must be a finite number"


def _events(lines: Sequence[Line], data: Dataset) -> Events:
    scale = data.scale
    matched = [line for line in lines if line.item is not None]
    items = np.array([line.item for line in matched], np.int32)
    kinds = np.array([line.kind for line in matched], np.int8)
    given = np.array([line.value for line in matched], np.float64)
    is_given = ~np.isnan(given)

    is_use = kinds == Kind.USE
    kinds[is_use & ~is_given] = Kind.LIKE
    if scale.feedback != "ratings":
        kinds[is_use & (given == 0)] = Kind.OWN
    # What a person merely saw or has says nothing beside what they liked, but it may be all there is.
    if not ((kinds == Kind.LIKE).any() or scale.liked(given[is_use & is_given]).any()):
        kinds[(kinds == Kind.OWN) & ~is_given] = Kind.PRESUMED_LIKE
    is_like = np.isin(kinds, (Kind.LIKE, Kind.PRESUMED_LIKE))
    # A second line about an item, such as a rewatch, must not replace the figure that another gave.
    kept = is_given | ~is_like | ~np.isin(items, items[is_given & (kinds == Kind.USE)])

    values = np.where(kinds == Kind.USE, given, 0.0)
    values[is_like] = scale.typical
    if scale.feedback == "ratings":
        values[kinds == Kind.DISLIKE] = scale.low
    else:
        viewed = kinds == Kind.VIEW
        values[viewed] = np.nan_to_num(given[viewed])  # a wish has no weight, so it leaves no trace
        taken_back = np.isin(kinds, (Kind.RETURN, Kind.RETRACT))
        values[taken_back] = -np.nan_to_num(given[taken_back], nan=scale.typical)
    times = fill_times(pl.Series([line.time for line in matched], dtype=pl.Int64).filter(kept))
    rows = Rows(np.zeros(kept.sum(), np.int32), items[kept], values[kept], times, kinds[kept])
    return Events.from_rows(rows, (1, len(data.items)), scale)
