"""A model together with what it has learned."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import psutil

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.queries import Queries
from likemind.errors import InputError
from likemind.kernels.arrays import Array
from likemind.models.base import Arrays, Evidence, Model
from likemind.models.core.scores import EVERY, Top


@dataclass(frozen=True, eq=False)
class FittedModel:
    """It shields the model from items that it knows nothing of, and from empty histories."""

    model: Model
    arrays: Arrays
    known: Mask  # the items that the model can read and score

    @classmethod
    def of(cls, model: Model, data: Dataset) -> "FittedModel":
        _check_requirements(model, data)
        model = model.resolve_defaults(data)
        check_memory(model, data)
        return cls.from_arrays(model, model.fit(data.without_unlisted), data)

    def refit(self, data: Dataset, earlier: Dataset) -> "FittedModel":
        """Fit the same settings on newer data, reusing what the model can of this fit, made on `earlier`."""
        _check_requirements(self.model, data)
        check_memory(self.model, data)
        earlier_items = earlier.items.find(data.items.text)
        earlier_items[~self.knows(earlier_items)] = -1
        arrays = self.model.refit(self.arrays, data.without_unlisted, earlier_items)
        return self.from_arrays(self.model, arrays, data)

    @classmethod
    def from_arrays(cls, model: Model, arrays: Arrays, data: Dataset) -> "FittedModel":
        return cls(model, arrays, ~data.unlisted & (model.new_items | (data.popularity > 0)))

    @cached_property
    def _knows_all(self) -> bool:
        return bool(self.known.all())

    def knows(self, items: Array) -> Mask:
        """Items added since the fit have numbers past the end."""
        known: Mask = self.known.take(items, mode="clip") & (items >= 0) & (items < len(self.known))
        return known

    def readable(self, queries: Queries) -> Queries:
        """The queries without the events of items that the model does not know."""
        events = queries.events
        if events.n_items != len(self.known):
            return replace(queries, events=events.keep(self.knows(events.items)).resized(len(self.known)))
        if self._knows_all or (known := self.known[events.items]).all():
            return queries
        return replace(queries, events=events.keep(known))

    def top(self, queries: Queries, n: int, seen: Cells, allowed: Mask | None = None) -> Top:
        queries = self.readable(queries)
        histories = queries.histories
        if self.model.personal and not len(histories.items):
            return Top.blank(len(histories), n)
        if allowed is None:
            allowed = EVERY if self._knows_all else self.known
        else:
            allowed = self.known & allowed[: len(self.known)]
        top = self.model.score(self.arrays, queries).top(n, seen, allowed)
        if self.model.personal:
            top.numbers[histories.lengths == 0] = -1
        return top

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
    needed, free = model.memory(data) / 1e9, psutil.virtual_memory().available / 1e9
    if needed > free:
        raise InputError(
            f"{model} needs about {needed:,.1f} GB of memory for this data, and {free:,.1f} GB are free. "
            "The model graph fits in far less, and auto chooses among those that fit."
        )
