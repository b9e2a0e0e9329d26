"""One round of an evaluation: a training set, a test set, and each user's measures under a recommender."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.evaluation.metrics import Texture, accuracy, ndcg
from likemind.kernels.arrays import Array
from likemind.progress import log
from likemind.recommender import Filters, Recommender, UserQueries


class Trial:
    """Users and items that only the test set has stay in it: the fall-back answers for them."""

    def __init__(self, train: Dataset, test: Dataset, count_all: bool) -> None:
        self.train, self.test = train, test
        self.truth = test.histories.keep(test.histories.used)
        stored = Queries.of_users(train.events, train.users.find(test.users.text))
        # What is only owned stays out of the lists, unread: the rest of a bundle would give the answer away.
        owned = stored.histories.only_owned
        queries = replace(stored.keep(~owned), excluded=stored.histories.cells.keep(owned))
        self.audience = UserQueries(test.users, queries)
        self.asked = Cells(self.truth.indptr, train.items.find(test.items.text)[self.truth.items])
        self.wanted = self.asked if count_all else self.asked.keep(self.truth.liked)
        self.counts = np.diff(self.wanted.indptr)

    @property
    def histories(self) -> Histories:
        return self.audience.histories

    @cached_property
    def census(self) -> dict[str, int]:
        unseen = np.append(self.train.popularity == 0, True)[self.asked.columns]
        return {
            "training pairs": len(self.train.histories.items),
            "test pairs": len(self.truth.items),
            "users measured": int((self.counts > 0).sum()),
            "users with nothing to find": int((self.counts == 0).sum()),
            "users only in the test set": int((self.audience.queries.users < 0).sum()),
            "items only in the test set": len(np.unique(self.truth.items[unseen])),
        }

    @cached_property
    def texture(self) -> Texture:
        return Texture(self.train)

    @cached_property
    def traits(self) -> dict[str, Array]:
        """What the slices go by: how long each history is, and how wide its taste."""
        used = self.histories.used
        return {
            "length": self.histories.per_row(used),
            "width": self.texture.spread(self.histories.matrix(used)),
        }

    @cached_property
    def head(self) -> Mask:
        """The most used items, up to half of all use. The last place stands for unknown items."""
        before = np.cumsum(self.train.popularity) - self.train.popularity
        return np.append(before < self.train.popularity.sum() / 2, False)

    def measure(self, recommender: Recommender, n: int, wishes: Filters) -> tuple[pl.DataFrame, float]:
        """A row of measures for each test user, and the share of the catalog that the lists cover."""
        length = min(n, len(self.train.items))
        numbers, _, sources = recommender.lists(self.audience, recommender.sources(wishes), length, wishes)
        hits = self.wanted.hits(numbers)
        measures = accuracy(hits, np.maximum(self.counts, 1), n)
        measures["fallback"] = ((sources > 0) & (numbers >= 0)).sum(axis=1) / np.maximum(
            (numbers >= 0).sum(axis=1), 1
        )
        measures |= self.texture.of_lists(numbers, self.histories.matrix(self.histories.liked))
        measures = {name: np.where(self.counts > 0, values, np.nan) for name, values in measures.items()}
        for name, part in (("head", self.head), ("tail", ~self.head)):
            measures[name] = ndcg(
                hits & part[numbers], np.diff(self.wanted.keep(part[self.wanted.columns]).indptr)
            )
        if recommender.rater and self.train.scale.feedback == self.test.scale.feedback != "events":
            measures |= self._errors(recommender)
        table = pl.DataFrame({"user": self.test.users.text, **self.traits, **measures}).fill_nan(None)
        listed = np.unique(numbers[(numbers >= 0) & (self.counts > 0)[:, None]])
        return table, len(listed) / max(1, int((~self.train.unlisted).sum()))

    def _errors(self, recommender: Recommender) -> dict[str, Array]:
        """Amounts are compared as logarithms, or a few huge ones would be all that counts."""
        scale = self.train.scale
        ratings, _ = recommender.ratings(self.audience.queries, self.asked)
        errors = scale.to_rating(scale.from_rating(ratings)) - scale.to_rating(self.truth.values)
        per_row = self.truth.per_row
        return {
            "rated": self.truth.lengths,
            "squared": per_row(errors**2),
            "absolute": per_row(np.abs(errors)),
        }


def without_test_pairs(data: Dataset, test: Dataset) -> Dataset:
    """The data less every pair that the test set has a use of."""
    uses = test.histories.keep(test.histories.used)
    users = data.users.find(test.users.text).astype(np.int64)[uses.rows]
    pairs = users << 32 | data.items.find(test.items.text)[uses.items]
    shared = np.isin(data.histories.rows.astype(np.int64) << 32 | data.histories.items, pairs)
    if not shared.any():
        return data
    log.warning(
        "%s test pairs were also in the training data, and were taken out of it.", f"{shared.sum():,}"
    )
    return data.select(~data.events.of_entries(shared))


def comes_later(train: Dataset, test: Dataset) -> bool:
    """False where the test set plainly is drawn from any time, not from after each user's history."""
    before, after = train.histories, test.histories
    if before.times is None or after.times is None:
        return True
    latest = np.full(len(train.users) + 1, np.iinfo(np.int64).min)
    np.maximum.at(latest, before.rows, before.times)
    return bool(np.mean(after.times >= latest[train.users.find(test.users.text)][after.rows]) > 0.5)
