"""One round of an evaluation: a training set, a test set, and each user's measures for some lists."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from likemind.data.entries import Mask
from likemind.data.events import Events
from likemind.data.ids import Ids
from likemind.data.splits import Fold
from likemind.evaluation.beyond_accuracy import BeyondAccuracy
from likemind.evaluation.metrics import accuracy, ndcg
from likemind.evaluation.splits import TrainTest
from likemind.evaluation.validator import Validator
from likemind.kernels.arrays import Array
from likemind.recommender import Recommender

AT_EVERY_CUT_OFF = ("ndcg", "precision", "recall", "hit_rate")


class Trial:
    """Users and items that only the test set has stay in it: the fall-back answers for them.

    Attributes:
        items: The training data's items, followed by those that only the test set has.
        relevant: The items that count as hits for each test user.
    """

    def __init__(self, parts: TrainTest, *, count_all: bool = False, include_seen: bool = False) -> None:
        self.train, self.test = parts.train, parts.test
        self.include_seen = include_seen
        self.items = Ids(pl.concat([self.train.items.text, self.test.items.text]).unique(maintain_order=True))
        shape = len(self.test.users), len(self.items)
        renumbered = self.items.find(self.test.items.text)
        targets = Events.from_rows(self.test.events.to_rows(), shape, self.test.scale, renumbered).histories
        self.fold = Fold.of(self.train, self.train.users.find(self.test.users.text), targets, parts.cutoff)
        self.validator = Validator(self.fold)
        self.relevant = self.fold.reachable(
            targets.used if count_all else targets.liked, include_seen=include_seen
        )

    @cached_property
    def census(self) -> dict[str, int]:
        """What was counted."""
        tested = self.validator.rated
        unused = self._padded(self.train.popularity == 0, True)
        counts = {
            "training pairs": len(self.train.histories.items),
            "test pairs": len(tested.items),
            "users measured": int((self.relevant.lengths > 0).sum()),
            "users with nothing to find": int((self.relevant.lengths == 0).sum()),
            "users only in the test set": int((self.fold.queries.users < 0).sum()),
            "items only in the test set": len(np.unique(tested.items[unused[tested.items]])),
        }
        if repeats := len(self.fold.repeats.columns):
            counts["repeats among the test pairs" if self.include_seen else "repeats left out"] = repeats
        return counts

    def measure_lists(self, numbers: Array, cut_offs: Sequence[int]) -> dict[str, Array]:
        """Each measure, by its name, of a table of item numbers with one row a test user.

        The first cut-off gets every measure, and the others a few.
        """
        n, *further = cut_offs
        counts = self.relevant.lengths
        hits = self.relevant.hits(numbers)
        measures = accuracy(hits, counts, n)
        for other in further:
            at_other = accuracy(hits, counts, other)
            measures |= {f"{name}@{other}": at_other[name] for name in AT_EVERY_CUT_OFF}
        numbers = numbers[:, :n]
        histories = self.fold.queries.histories
        beyond = self._beyond_accuracy.of_lists(self._known(numbers), histories.matrix(histories.liked))
        measures |= {name: np.where(counts > 0, values, np.nan) for name, values in beyond.items()}
        for name, marked in self._kinds_of_hit.items():
            relevant = self.relevant.keep(marked)
            measures[name] = ndcg(relevant.hits(numbers), relevant.lengths)
        disliked = self.fold.reachable(self.fold.targets.disliked, include_seen=True)
        if len(disliked.columns):
            measures["dislikes"] = ndcg(disliked.hits(numbers), disliked.lengths)
        return measures | self._user_features

    def measure_predictions(self, recommender: Recommender) -> dict[str, Array]:
        """Each user's count of ratings and sums of errors, where there is something to predict."""
        feedback = self.train.scale.feedback
        if not recommender.predictor or feedback == "events" or feedback != self.test.scale.feedback:
            return {}
        errors = self.validator.errors(recommender)
        rated = self.validator.rated
        return {
            "rated": rated.lengths,
            "squared": rated.per_row(errors**2),
            "absolute": rated.per_row(np.abs(errors)),
        }

    def coverage(self, numbers: Array) -> float:
        """The share of the catalog that is in the list of some user who was measured."""
        listed = self._known(numbers[self.relevant.lengths > 0])
        return len(np.unique(listed[listed >= 0])) / max(1, int((~self.train.unlisted).sum()))

    @cached_property
    def _beyond_accuracy(self) -> BeyondAccuracy:
        return BeyondAccuracy(self.train)

    @cached_property
    def _user_features(self) -> dict[str, Array]:
        """What the slices of users go by: how long each history is, and how wide its taste."""
        histories = self.fold.queries.histories
        return {
            "length": histories.per_row(histories.used),
            "width": self._beyond_accuracy.diversity(histories.matrix(histories.used)),
        }

    @cached_property
    def _kinds_of_hit(self) -> dict[str, Mask]:
        """The slices of the relevant items. The head is the most used items, up to half of all use."""
        popularity = self.train.popularity
        head = self._padded(np.cumsum(popularity) - popularity < popularity.sum() / 2, False)
        in_head = head[self.relevant.columns]
        kinds = {"head": in_head, "tail": ~in_head}
        if self.include_seen:
            had = self.fold.queries.events.had.find(self.relevant.rows, self.relevant.columns) >= 0
            kinds |= {"repeats": had, "discoveries": ~had}
        return kinds

    def _padded(self, marked: Mask, for_test_items: bool) -> Mask:
        return np.append(marked, np.full(len(self.items) - len(marked), for_test_items))

    def _known(self, numbers: Array) -> Array:
        return np.where(numbers < len(self.train.items), numbers, -1)
