"""A model together with what it has learned."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import psutil

from likemind.data.dataset import Dataset
from likemind.data.histories import Histories, Mask
from likemind.errors import InputError
from likemind.kernels.jit import Array
from likemind.kernels.pool import serial_blas
from likemind.models.base import Arrays, Evidence, Model
from likemind.models.core.scores import EVERY, Cells, Top

SUSPECTS = 3  # items tried as the reason for one score


@dataclass(frozen=True, eq=False)
class FittedModel:
    """It shields the model from items that it knows nothing of, and from empty histories."""

    model: Model
    arrays: Arrays
    known: Mask  # the items that the model can read and score

    @classmethod
    def of(cls, model: Model, data: Dataset) -> "FittedModel":
        if missing := model.missing_requirement(data):
            raise InputError(f"{model.name} needs {missing}.")
        model = model.resolve_defaults(data)
        check_memory(model, data)
        return cls.from_arrays(model, model.fit(data.without_add_ons), data)

    @classmethod
    def from_arrays(cls, model: Model, arrays: Arrays, data: Dataset) -> "FittedModel":
        return cls(model, arrays, ~data.add_ons if model.new_items else data.popularity > 0)

    @cached_property
    def _knows_all(self) -> bool:
        return bool(self.known.all())

    def knows(self, items: Array) -> Mask:
        """Items added since the fit have numbers past the end."""
        known: Mask = self.known.take(items, mode="clip") & (items >= 0) & (items < len(self.known))
        return known

    def readable(self, histories: Histories) -> Histories:
        if histories.n_items == len(self.known):
            return histories if self._knows_all else histories.keep(self.known[histories.items])
        return replace(histories.keep(self.knows(histories.items)), n_items=len(self.known))

    def top(self, histories: Histories, n: int, seen: Cells, allowed: Mask | None = None) -> Top:
        histories = self.readable(histories)
        if self.model.personal and not len(histories.items):
            return Top.blank(len(histories), n)
        if allowed is None:
            allowed = EVERY if self._knows_all else self.known
        else:
            allowed = self.known & allowed[: len(self.known)]
        top = self.model.score(self.arrays, histories).top(n, seen, allowed)
        if self.model.personal:
            top.numbers[histories.lengths == 0] = -1
        return top

    def predict(self, histories: Histories, wanted: Cells) -> Array:
        """Ratings, or -inf where there is no opinion."""
        histories = self.readable(histories)
        answerable = self.knows(wanted.columns)
        if self.model.personal:
            answerable &= histories.per_row(histories.used)[wanted.rows] > 0
        ratings = np.full(len(answerable), -np.inf)
        if answerable.any():
            ratings[answerable] = self.model.predict(self.arrays, histories, wanted.keep(answerable))
        return ratings

    @serial_blas()
    def explain(self, history: Histories, items: Array) -> list[Evidence]:
        """Take one history's scores apart, and find for each a liked item without which it would be lower."""
        history = self.readable(history)
        evidence = self.model.explain(self.arrays, history, items)
        # A game tried for ten minutes makes a poor reason, if a well-played one did nearly as much.
        telling, suspects = history.liked * np.where(history.values < history.scale.typical, 0.25, 1), {}
        for place, one in enumerate(evidence):
            if one.by == "items" and len(one.numbers):
                merit = (
                    one.contributions
                    * telling[np.searchsorted(history.items, one.numbers)]
                    * (one.numbers != items[place])
                )
                best = np.argsort(-merit, kind="stable")[:SUSPECTS]
                suspects[place] = one.numbers[best[merit[best] > 0]].tolist()
        while suspects := {place: rest for place, rest in suspects.items() if rest}:
            places, removed = np.array(list(suspects)), np.array([rest.pop(0) for rest in suspects.values()])
            confirmed = self._lowers(history, removed, items[places])
            for place, item in zip(places[confirmed], removed[confirmed], strict=True):
                evidence[place] = replace(evidence[place], cited=int(item))
                del suspects[place]
        return evidence

    def _lowers(self, history: Histories, removed: Array, items: Array) -> Mask:
        """Whether each item's score falls once the matching entry leaves the history."""
        if len(history.items) == 1:
            return np.ones(len(items), np.bool_)
        gone, row = np.unique(np.append(-1, removed), return_inverse=True)
        copies = history.take(np.zeros(len(gone), np.int32))
        without = copies.keep(copies.items != gone[copies.rows])
        wanted = Cells.each(items, len(gone))
        scores = self.model.score(self.arrays, without).at(wanted).reshape(len(gone), -1)
        lower: Mask = scores[row[1:], np.arange(len(items))] < scores[0]
        return lower


def check_memory(model: Model, data: Dataset) -> None:
    needed, free = model.memory(data) / 1e9, psutil.virtual_memory().available / 1e9
    if needed > free:
        raise InputError(
            f"{model} needs about {needed:,.1f} GB of memory for this data, and {free:,.1f} GB are free. "
            "The model graph fits in far less, and auto chooses among those that fit."
        )
