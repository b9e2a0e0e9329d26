"""A fitted recommender: lists, predictions, explanations and look-alikes in the caller's own ids."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices, Mask
from likemind.data.ids import Ids, number
from likemind.data.queries import Queries
from likemind.errors import InputError
from likemind.io.library import find_item
from likemind.io.reading import read_pairs
from likemind.kernels.arrays import Array
from likemind.kernels.pool import parallel_map, row_blocks
from likemind.models import Content, Model, Popular, get_model
from likemind.models.fitted import FittedModel
from likemind.progress import log, progress
from likemind.recommender import model_file
from likemind.recommender.diversity import VARIETY_POOL, vary
from likemind.recommender.explanations import Explanation, evidence_table, reason
from likemind.recommender.filters import Filters, length
from likemind.recommender.lists import Lists, Source, evidence_for, make_lists
from likemind.recommender.queries import UserQueries
from likemind.recommender.similar import Likeness
from likemind.recommender.words import titles

STREAMED_ROWS = 500_000  # in one piece of a stream


@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """Made by `likemind.fit` or `likemind.load`. It never changes, so threads can share it."""

    data: Dataset
    model: Model  # as it was asked for: under `auto`, the ranker and the rater are what that chose
    ranker: FittedModel
    rater: FittedModel | None
    baseline: FittedModel
    quality: dict[str, Any] = field(default_factory=dict)  # what `auto` or tuning measured on held-out data
    hidden: Mask | None = None  # items withdrawn from every list
    erased_users: Indices = field(default_factory=lambda: np.empty(0, np.int32))  # deleted since the fit
    companions: dict[Model, FittedModel] = field(default_factory=dict)  # other models, fitted on first use

    @classmethod
    def fit(cls, data: Dataset, model: Model) -> Self:
        ranker = FittedModel.of(model, data)
        return cls(data, model, ranker, ranker if model.predicts else None, FittedModel.of(Popular(), data))

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, mapped: bool = False) -> Self:
        """Open a model file. `mapped` shares its arrays among processes; the file must then not change."""
        return cls(**model_file.read(path, mapped))

    def save(self, path: str | os.PathLike[str]) -> None:
        model_file.write(path, self._stored)

    @property
    def _stored(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("data", "model", "quality", "ranker", "rater", "baseline")
        }

    @property
    def checksum(self) -> str:
        """That of its model file."""
        return model_file.pack(**self._stored)[1]["checksum"]

    def __repr__(self) -> str:
        return f"<Recommender {self.model} on {self.data!r}>"

    def using(self, model: Model | str) -> Self:
        """The same data under another model, which is fitted on first use."""
        model = get_model(model)
        fitted = self._companion(model)
        return replace(self, model=model, ranker=fitted, rater=fitted if model.predicts else None, quality={})

    def _companion(self, model: Model) -> FittedModel:
        if model not in self.companions:
            self.companions[model] = FittedModel.of(model, self.data)
        return self.companions[model]

    def queries_for(self, users: Any = None, history: Any = None) -> UserQueries:
        """The queries of some users, or of all, or else of the one history given."""
        asked = self._look_up(users, history)
        if not len(self.erased_users):
            return asked
        return replace(asked, queries=replace(asked.queries, erased_users=self.erased_users))

    def _look_up(self, users: Any, history: Any) -> UserQueries:
        if isinstance(users, UserQueries):
            return users
        if history is not None:
            if users is not None:
                raise InputError("Give users or a history, not both.")
            return UserQueries.of_history(self.data, history)
        if users is None and not len(self.data.users):
            raise InputError(
                "This model's users stay in their partitions: name them with --data and --cluster."
            )
        if users is None:
            return UserQueries(self.data.users, Queries.of_users(self.data.events))
        audience = UserQueries.of_users(self.data, users)
        _announce_unknown("user", audience.users.text, audience.queries.users)
        return audience

    def recommend(
        self, users: Any = None, n: int = 10, *, history: Any = None, explain: bool = False, **controls: Any
    ) -> pl.DataFrame:
        """Up to n items each for some users, for everyone, or for a history. See `Filters` for the rest."""
        return pl.concat(self.stream(users, n, history=history, explain=explain, **controls))

    def stream(
        self, users: Any = None, n: int = 10, *, history: Any = None, explain: bool = False, **controls: Any
    ) -> Iterator[pl.DataFrame]:
        """The table of `recommend` in pieces, so that it is never held whole."""
        everyone, n, wishes = self.queries_for(users, history), self._length(n), Filters.of(controls)
        sources, count = self.sources(wishes), len(everyone.users)
        if sources[0].allowed is not None and not sources[0].allowed.any():
            log.warning("No item passes these filters.")
        step = 200 if explain else max(1, STREAMED_ROWS // max(n, VARIETY_POOL if wishes.variety else 1))
        with progress("Recommending", count) if count > step else nullcontext(float) as advance:
            for start in range(0, max(count, 1), step):
                some = everyone.slice(start, start + step)
                yield self._table(some, sources, self.lists(some, sources, n, wishes), explain)
                advance(len(some.users))

    def _length(self, n: int) -> int:
        return min(length(n), len(self.data.items))

    def sources(self, wishes: Filters) -> list[Source]:
        """The model, then popular items, then new items by their content, and then any item at all."""
        allowed = wishes.allowed(self.data)
        if self.hidden is not None:
            allowed = ~self.hidden if allowed is None else allowed & ~self.hidden
        sources = [Source(self.model.name, lambda: self.ranker, allowed)]
        if self._describes_new_items:
            used = self.data.popularity > 0
            sources.append(
                Source("popular", lambda: self.baseline, used if allowed is None else allowed & used)
            )
            sources.append(Source("content", lambda: self._companion(Content()), allowed))
        return [*sources, Source("popular", lambda: self.baseline, allowed)]

    @cached_property
    def _describes_new_items(self) -> bool:
        new = np.flatnonzero((self.data.popularity == 0) & ~self.data.unlisted)
        return bool(len(new)) and self.data.catalog.take(new).described

    def lists(self, audience: UserQueries, sources: list[Source], n: int, wishes: Filters) -> Lists:
        """Lists as arrays of item numbers."""
        queries = audience.queries
        seen = queries.barred(include_seen=wishes.include_seen)
        if not wishes.variety:
            return make_lists(sources, queries, seen, n)
        lists = make_lists(sources, queries, seen, max(n, VARIETY_POOL))
        return vary(lists, queries.histories, self.data, wishes.variety, n)

    def _table(
        self, audience: UserQueries, sources: list[Source], lists: Lists, explain: bool
    ) -> pl.DataFrame:
        listed = lists.numbers >= 0
        (rows, places), items = np.nonzero(listed), lists.numbers[listed]
        remarks = self.remarks(audience.queries, sources, lists, explain)
        columns = [
            audience.users.as_given[rows].alias("user"),
            pl.Series("rank", places + 1),
            self.data.items.as_given[items].alias("item"),
            pl.Series("score", lists.scores[listed].astype(np.float64)),
            pl.Series("source", [source.name for source in sources])[lists.sources[listed]],
            *titles(self.data, items),
            *(pl.Series(name, got, pl.String if name == "reason" else None) for name, got in remarks.items()),
        ]
        return pl.DataFrame(columns)

    def remarks(self, queries: Queries, sources: list[Source], lists: Lists, explain: bool) -> dict[str, Any]:
        """The `prediction` and the `reason` of each listed item, where there are any."""
        remarks: dict[str, Any] = {}
        if self.rater and self.data.scale.feedback != "events":
            listed, cells = lists.numbers >= 0, Cells.from_table(lists.numbers)
            scored = self.rater is self.ranker and self.rater.model.personal
            own = (lists.sources[listed] == 0) & scored
            ratings = lists.scores[listed].astype(np.float64)
            ratings[~own] = self.ratings(queries, cells.keep(~own), ask_rater=not scored)[0]
            remarks["prediction"] = self.data.scale.from_rating(ratings)
        if explain:
            remarks["reason"] = [
                reason(self.data, query.histories, item, evidence)
                for row in range(len(queries))
                for query in [queries.slice(row, row + 1)]
                for item, evidence in evidence_for(sources, query, lists.numbers[row], lists.sources[row])
            ]
        return remarks

    def ratings(self, queries: Queries, wanted: Cells, *, ask_rater: bool = True) -> tuple[Array, Mask]:
        """A rating for each cell, unclipped, and which of them fell back to the baseline."""

        def block(start: int, stop: int) -> tuple[Array, Mask]:
            some, cells = queries.slice(start, stop), wanted.slice(start, stop)
            ratings = np.full(len(cells.columns), -np.inf)
            if self.rater and ask_rater:
                ratings = self.rater.predict(some, cells)
            if (silent := ~np.isfinite(ratings)).any():
                indptr, items = cells.keep(silent)
                rest = Cells(indptr, np.where(self.baseline.knows(items), items, -1))
                ratings[silent] = self.baseline.model.predict(
                    self.baseline.arrays, self.baseline.readable(some), rest
                )
            return ratings, silent

        if not len(wanted.columns):
            return np.empty(0), np.empty(0, np.bool_)
        ratings, silent = zip(
            *parallel_map(block, row_blocks(queries.events.indptr), "Predicting"), strict=True
        )
        return np.concatenate(ratings), np.concatenate(silent)

    def predict(self, pairs: Any, **reading: Any) -> pl.DataFrame:
        """The rating or amount expected for each pair of user and item, in the file's own unit."""
        table = read_pairs(pairs, **reading)
        (users, user), (items, item) = number(table["user"]), number(table["item"])
        rows, asked = user.to_numpy(), item.to_numpy()
        audience = self.queries_for(users)
        numbers = self.data.items.find(items)
        _announce_unknown("item", items, numbers)
        wanted, order = Cells.from_pairs(rows, numbers[asked], len(users))
        ratings, fell_back = self.ratings(audience.queries, wanted)
        ratings[order], fell_back[order] = ratings.copy(), fell_back.copy()
        return pl.DataFrame(
            {
                "user": audience.users.as_given[rows],
                "item": Ids(items, self.data.items.integers).as_given[asked],
                "prediction": self.data.scale.from_rating(ratings),
                "source": pl.Series(
                    [self.model.name if self.rater and self.rater.model.personal else "popular", "popular"]
                )[fell_back.astype(np.int8)],
            }
        )

    def explain(self, user: Any = None, item: Any = None, *, history: Any = None) -> Explanation:
        """Why an item has its score for a user, or for a history."""
        if item is None:
            raise InputError("explain needs the item to explain.")
        audience, wanted = self.queries_for(user, history), find_item(self.data, item)
        if len(audience.users) != 1:
            raise InputError("explain takes one user, or a history.")
        sources = self.sources(Filters(allow=[self.data.items.text[wanted]]))
        numbers, scores, places = (
            table[0] for table in make_lists(sources, audience.queries, Cells.empty(1), 1)
        )
        if numbers[0] < 0:
            raise InputError(f"{item!r} is hidden.")
        ((_, evidence),) = evidence_for(sources, audience.queries, numbers, places)
        return Explanation(
            reason(self.data, audience.histories, wanted, evidence),
            sources[places[0]].name,
            float(scores[0]),
            float(evidence.base),
            evidence_table(self.data, audience.histories, evidence),
        )

    @cached_property
    def _likeness(self) -> Likeness:
        return Likeness(self.data, self.erased_users)

    def similar_items(self, item: Any, n: int = 10) -> pl.DataFrame:
        """Items with much the same audience, and then ones with like genres and text."""
        allowed = ~self.data.unlisted if self.hidden is None else ~(self.data.unlisted | self.hidden)
        content = Source("content", lambda: self._companion(Content()), allowed)
        return self._likeness.items(find_item(self.data, item), self._length(n), allowed, content)

    def similar_users(self, user: Any = None, n: int = 10, *, history: Any = None) -> pl.DataFrame:
        """Users with much the same history, and how many items they share."""
        mine = self.queries_for(user, history).queries
        if len(mine) != 1 or not len(mine.histories.items):
            raise InputError(f"similar needs one user with a history, and {user!r} is not one.")
        return self._likeness.users(mine, length(n))


def _announce_unknown(kind: str, ids: pl.Series, numbers: Array) -> None:
    if len(unknown := np.flatnonzero(numbers < 0)):
        others = f" and {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        log.warning("Unknown %s %r%s: falling back to popular.", kind, ids[int(unknown[0])], others)
