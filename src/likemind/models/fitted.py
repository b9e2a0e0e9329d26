"""A model together with what it has learned."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.errors import InputError
from likemind.kernels.arrays import Array
from likemind.models.base import Arrays, Evidence, Model
from likemind.models.core.memory import NEGLIGIBLE_BYTES, available_memory
from likemind.models.core.scores import EVERY, Top

GIGABYTE = 1e9
_SMALLER_MODELS = (
    "The model graph, with a small k, needs the least, and auto chooses among the models that fit."
)


@dataclass(frozen=True, eq=False)
class FittedModel:
    """It shields the model from items that it knows nothing of, and from empty histories.

    Attributes:
        model: The settings, with the defaults resolved.
        arrays: What `model.fit` gave.
        known: The items that the model can read and score.
    """

    model: Model
    arrays: Arrays
    known: Mask

    @classmethod
    def of(cls, model: Model, data: Dataset) -> FittedModel:
        """Fit a model, unless the data lacks what it needs or the memory would not hold it."""
        _check_requirements(model, data)
        model = model.resolve_defaults(data)
        with _enough_memory(model, data):
            return cls.from_arrays(model, model.fit(data.without_unlisted), data)

    @classmethod
    def from_arrays(cls, model: Model, arrays: Arrays, data: Dataset) -> FittedModel:
        """A model that was fitted on this data in some other way."""
        return cls(model, arrays, ~data.unlisted & (model.new_items | (data.popularity > 0)))

    def refit(self, data: Dataset, earlier: Dataset) -> FittedModel:
        """Fit the same settings on newer data, reusing what the model can of this fit, made on `earlier`."""
        _check_requirements(self.model, data)
        earlier_items = earlier.items.find(data.items.text)
        earlier_items[~self.knows(earlier_items)] = -1
        with _enough_memory(self.model, data):
            arrays = self.model.refit(self.arrays, data.without_unlisted, earlier_items)
        return self.from_arrays(self.model, arrays, data)

    @cached_property
    def _knows_all(self) -> bool:
        return bool(self.known.all())

    def knows(self, items: Array) -> Mask:
        """Mark the known among some items. Those added since the fit have numbers past the end."""
        if not len(self.known):
            return np.zeros(len(items), np.bool_)
        known: Mask = self.known.take(items, mode="clip") & (items >= 0) & (items < len(self.known))
        return known

    def readable(self, queries: Queries) -> Queries:
        """The queries without the events of items that the model does not know."""
        events = queries.events
        if events.n_items != len(self.known):
            return replace(queries, events=events.keep(self.knows(events.items)).resized(len(self.known)))
        if self._knows_all:
            return queries
        known = self.known[events.items]
        return queries if known.all() else replace(queries, events=events.keep(known))

    def top(self, queries: Queries, n: int, seen: Cells, allowed: Mask | None = None) -> Top:
        """Each query's best n items, apart from its `seen`, among the `allowed` (None: all)."""
        queries = self.readable(queries)
        histories = queries.histories
        if not len(self.known) or (self.model.personal and not len(histories.items)):
            return Top.blank(len(histories), n)
        if allowed is None:
            allowed = EVERY if self._knows_all else self.known
        else:
            allowed = self.known & allowed[: len(self.known)]
        top = self.model.score(self.arrays, queries).top(n, seen, allowed)
        if self.model.personal:
            top.numbers[(histories.lengths == 0) | self.only_dislikes(histories)] = -1
        return top

    def only_dislikes(self, histories: Histories) -> Mask:
        """Mark the rows that are left to the fall-back for having only dislikes.

        What is least like those items is merely obscure. A model that predicts ratings still has a say.
        """
        if self.model.predicts or not self.model.personal or not histories.has_dislikes:
            return np.zeros(len(histories), np.bool_)
        return (histories.lengths > 0) & np.equal(histories.lengths, histories.per_row(histories.disliked))

    def predict(self, queries: Queries, wanted: Cells) -> Array:
        """Ratings, or -inf where there is no opinion."""
        queries = self.readable(queries)
        histories = queries.histories
        answerable = self.knows(wanted.columns)
        if self.model.personal:
            answerable &= histories.per_row(histories.used)[wanted.rows] > 0
        ratings = np.full(len(answerable), -np.inf)
        if answerable.any():
            ratings[answerable] = self.model.predict(self.arrays, queries, wanted.keep(answerable))
        return ratings

    def explain(self, query: Queries, items: Array) -> list[Evidence]:
        """Take apart one query's score for each item."""
        return self.model.explain(self.arrays, self.readable(query), items)


def _check_requirements(model: Model, data: Dataset) -> None:
    if missing := model.missing_requirement(data):
        raise InputError(f"{model.name} needs {missing}.")


def check_memory(model: Model, data: Dataset) -> None:
    """Refuse a model that would need more memory than this process may take."""
    needed = model.memory(data)
    if needed < NEGLIGIBLE_BYTES:
        return
    free = available_memory()
    if needed > free:
        raise InputError(
            f"{model} needs about {needed / GIGABYTE:,.1f} GB of memory for this data, "
            f"and {free / GIGABYTE:,.1f} GB are free. {_SMALLER_MODELS}"
        )


@contextmanager
def _enough_memory(model: Model, data: Dataset) -> Iterator[None]:
    check_memory(model, data)
    try:
        yield
    except MemoryError:
        raise InputError(f"{model} ran out of memory on this data. {_SMALLER_MODELS}") from None
