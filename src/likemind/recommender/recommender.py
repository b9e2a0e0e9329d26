"""A fitted recommender: its public calls, each of which hands its work to a file of its own."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, Unpack

import numpy as np
import polars as pl

from likemind.controls import ItemControls, ListControls, SimilarControls, list_length, takes_controls
from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices, Mask
from likemind.data.queries import Queries
from likemind.errors import InputError
from likemind.forking import prepare_before_forks, require_polars
from likemind.io.pairs import read_pairs
from likemind.models import Model, Popular, get_model
from likemind.models.fitted import FittedModel
from likemind.recommender.audience import audience_table
from likemind.recommender.explain.explanations import Explanation, explanation_of
from likemind.recommender.exports import Factors, factors_of, weight_table
from likemind.recommender.item_indexes import ItemIndexes
from likemind.recommender.lists import fallbacks
from likemind.recommender.lists.cold_items import ColdItems
from likemind.recommender.lists.plan import ListPlan, source_of
from likemind.recommender.lists.tables import list_tables
from likemind.recommender.lists.trending import nobody, trending_plan
from likemind.recommender.predictions import Ratings, predict_ratings, prediction_table
from likemind.recommender.queries import (
    HistorySupplier,
    Pairs,
    StoredHistories,
    UserQueries,
    item_number,
    look_up,
)
from likemind.recommender.saving import model_file
from likemind.recommender.scoring import score_table
from likemind.recommender.similar_items import similar_tables


@dataclass(frozen=True, eq=False, repr=False)
class Recommender:
    """Made by `likemind.fit` or `likemind.load`. It never changes, so threads can share it.

    Attributes:
        data: What it was fitted on.
        model: The model as it was asked for. Under `auto`, that chose the ranker and the predictor.
        ranker: The fitted model that makes lists.
        predictor: The fitted model that predicts ratings or amounts, if there is one.
        baseline: Popularity and mean ratings, for what the others have no opinion of.
        quality: What `auto` or tuning chose, and what it measured on held-out data.
        fallback: What strangers get in place of the most popular items, if `trending` did better.
        hidden: The items that are withdrawn from every list.
        erased_users: The numbers of the users who were deleted since the fit.
        companions: Other models of the same data, fitted on first use.
        supplier: Where users' events come from. By default, from `data`.
        shared_indexes: Indexes to share. They are used only if they are of this very `data`.
    """

    data: Dataset
    model: Model
    ranker: FittedModel
    predictor: FittedModel | None
    baseline: FittedModel
    quality: dict[str, Any] = field(default_factory=dict)
    fallback: FittedModel | None = None
    hidden: Mask | None = None
    erased_users: Indices = field(default_factory=lambda: np.empty(0, np.int32))
    companions: dict[Model, FittedModel] = field(default_factory=dict)
    supplier: HistorySupplier = field(default_factory=StoredHistories)
    shared_indexes: ItemIndexes | None = None

    def __post_init__(self) -> None:
        if self.shared_indexes is None or self.shared_indexes.data is not self.data:
            object.__setattr__(self, "shared_indexes", ItemIndexes.of(self.data))
        prepare_before_forks(self, Recommender._prepare_default_lists)

    def _prepare_default_lists(self) -> None:
        """Cache all that they need of Polars, so that known users' lists work in a forked child."""
        _ = self.plan().placement.series
        _ = self.data.titles_or_ids
        if self.cold_items is not None:
            self.cold_items.build()

    def __repr__(self) -> str:
        heading = f"<Recommender {self.model} on {self.data!r}>"
        return f"{heading}\n{self.quality['chosen']}" if "chosen" in self.quality else heading

    # Fitting and storing

    @classmethod
    def fit(cls, data: Dataset, model: Model) -> Self:
        """Fit one model with its settings as they are. `likemind.fit` also reads, tunes and runs `auto`.

        Args:
            data: The training data.
            model: A model with its settings.

        Returns:
            The recommender.
        """
        ranker = FittedModel.of(model, data)
        return cls(data, model, ranker, ranker if model.predicts else None, FittedModel.of(Popular(), data))

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, mapped: bool = False) -> Self:
        """Open a model file.

        Args:
            path: A file that `save` or `likemind fit` wrote.
            mapped: Share its arrays among processes. The file must then not change.

        Returns:
            The recommender that was saved.
        """
        require_polars()
        return cls(**model_file.read(path, mapped))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file. It holds every user's history, so guard it as you do the data.

        Args:
            path: Where to. A file that is there is replaced only once the new one is whole.
        """
        require_polars()
        model_file.write(path, self._stored)

    @property
    def _stored(self) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name in ("data", "model", "quality", "ranker", "predictor", "baseline", "fallback")
        }

    @property
    def checksum(self) -> str:
        """The checksum of its model file."""
        return model_file.pack(**self._stored)[1]["checksum"]

    def using(self, model: Model | str) -> Self:
        """The same data under another model, which is fitted on first use.

        Args:
            model: A name, such as "ease", or a model with its settings.

        Returns:
            A recommender that shares the data and its indexes with this one.
        """
        model = get_model(model)
        fitted = self.companion(model)
        return replace(
            self, model=model, ranker=fitted, predictor=fitted if model.predicts else None, quality={}
        )

    def companion(self, model: Model) -> FittedModel:
        """Fit another model on the same data.

        Args:
            model: A model with its settings.

        Returns:
            It with its fitted arrays. Later calls give the same fit.
        """
        if model not in self.companions:
            require_polars()
            self.companions[model] = FittedModel.of(model, self.data)
        return self.companions[model]

    # Items

    @property
    def indexes(self) -> ItemIndexes:
        """How items relate, by text and by use. Each index is built on first use."""
        assert self.shared_indexes is not None
        return self.shared_indexes

    @cached_property
    def cold_items(self) -> ColdItems | None:
        """The items that the model knows too little of, if there are any."""
        return ColdItems.of(self.indexes.similarity, self.ranker) if self.model.personal else None

    def with_catalog(self, data: Dataset, changed: Indices) -> Self:
        """The same fit under a later catalog. The indexes are patched, at the cost of what changed.

        Args:
            data: The same events with that catalog, as `Dataset.with_items` gives them.
            changed: The distinct items that are new, or whose title, genres, tags or description changed.

        Returns:
            A recommender that can list the new items. This one does not change.
        """
        baseline = self.baseline
        if len(data.items) > len(baseline.known):
            # The last fall-back must know every item, or a new one unlike all others could never be listed.
            baseline = FittedModel.from_arrays(
                baseline.model, Popular.padded(baseline.arrays, len(data.items)), data
            )
        indexes = self.indexes.with_catalog(data, changed)
        return replace(self, data=data, baseline=baseline, shared_indexes=indexes)

    # Lists

    @takes_controls(ListControls)
    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        *,
        history: Any = None,
        explain: bool = False,
        **controls: Unpack[ListControls],
    ) -> pl.DataFrame:
        """List items for some users, for everyone, or for a history.

        Args:
            users: One id or many. With neither users nor a history, everyone, or with a `context` one
                visitor. An unknown user gets the fall-back list.
            n: The most items in each list.
            history: In place of users, what someone has: a mapping from items to values, a list of items,
                a table or a file. An item is an id or a title.
            explain: Add a `reason` to each row.
            **controls

        Returns:
            One row a listed item: `user`, `rank`, `item`, `score` and `source` (the model that gave the
            row), and then `title`, `prediction` and `reason` where there are any.
        """
        return pl.concat(self.stream(users, n, history=history, explain=explain, **controls))

    @takes_controls(ListControls)
    def stream(
        self,
        users: Any = None,
        n: int = 10,
        *,
        history: Any = None,
        explain: bool = False,
        **controls: Unpack[ListControls],
    ) -> Iterator[pl.DataFrame]:
        """The table of `recommend` in pieces, so that it is never held whole.

        Args:
            users, n, history, explain: As for `recommend`.
            **controls

        Returns:
            Tables of whole lists, in the order of the users.
        """
        plan = self.plan(**controls)
        if users is None and history is None and plan.controls["context"] is not None:
            history = self.data.events.take(np.array([-1]))
        return list_tables(self, self.queries_for(users, history), plan, n, explain)

    @takes_controls(ItemControls)
    def trending(self, n: int = 10, **controls: Unpack[ItemControls]) -> pl.DataFrame:
        """List what was used most lately, for nobody in particular.

        Args:
            n: The most items.
            **controls

        Returns:
            One row an item: `rank`, `item`, `score`, `source`, and `title` where there are any. Without
            times in the data, the source is `popular`.
        """
        table = pl.concat(list_tables(self, nobody(self.data), trending_plan(self, controls), n))
        return table.drop("user", "prediction", strict=False)

    def plan(self, **controls: Unpack[ListControls]) -> ListPlan:
        """Check and resolve some controls once, for many lists.

        Args:
            **controls: As for `recommend`.

        Returns:
            A plan whose `lists(queries, n)` gives the served lists as arrays.
        """
        return ListPlan.of(self, controls) if controls else self._default_plan

    @cached_property
    def _default_plan(self) -> ListPlan:
        return ListPlan.of(self, {})

    # Users

    def audience_for(self, item: Any, n: int = 10, *, include_seen: bool = False) -> pl.DataFrame:
        """List the users who are most likely to want an item. It scores every user.

        Args:
            item: An id or a title.
            n: The most users.
            include_seen: Also users who have the item. Those who disliked or returned it are never listed.

        Returns:
            One row a user: `rank`, `user`, `score` and `source`. Where the model has no opinion, the source
            is `activity`, and the score is how many items the user liked.
        """
        require_polars()
        return audience_table(self, item_number(self.data, item, self.hidden), list_length(n), include_seen)

    def knows(self, user: str) -> bool:
        """Tell a known user from a stranger.

        Args:
            user: One user's id.

        Returns:
            Whether anything is held about them.
        """
        return self.supplier.knows(self.data, user)

    def queries_for(self, users: Any = None, history: Any = None) -> UserQueries:
        """Look up some users' events, or read a history.

        Args:
            users, history: As for `recommend`.

        Returns:
            The users' ids, and their `queries` as a model takes them.
        """
        asked = look_up(self.supplier, self.data, users, history)
        if not len(self.erased_users):
            return asked
        return replace(asked, queries=replace(asked.queries, erased_users=self.erased_users))

    # Pairs

    def predict(self, pairs: Any, **reading: Any) -> pl.DataFrame:
        """Predict the rating or amount of each pair of user and item.

        Args:
            pairs: A table or a file with a column of users and one of items.
            **reading: The options of `likemind.read`, such as `user_col`.

        Returns:
            One row a pair, in the order given: `user`, `item`, `prediction` in the data's own unit,
            and `source`.
        """
        return prediction_table(self, self._pairs(pairs, reading))

    def score(self, pairs: Any, **reading: Any) -> pl.DataFrame:
        """Give any pairs the scores that they would have in a list, to rank each user's own candidates.

        Args:
            pairs: A table or a file with a column of users and one of items.
            **reading: The options of `likemind.read`, such as `user_col`.

        Returns:
            One row a pair, in the order given: `user`, `item`, `score`, `source`, and `rank` among that
            user's pairs. Only scores of one source compare; `rank` puts the model's before a fall-back's.
        """
        return score_table(fallbacks.sources_for(self, None), self._pairs(pairs, reading))

    def _pairs(self, pairs: Any, reading: dict[str, Any]) -> Pairs:
        require_polars()
        return Pairs.of(self.data, read_pairs(pairs, **reading), self.queries_for)

    def ratings(self, queries: Queries, wanted: Cells) -> Ratings:
        """The work of `predict`, on arrays.

        Args:
            queries: One row a user.
            wanted: The item numbers to predict for each row.

        Returns:
            Predictions on the scale of ratings, unclipped.
        """
        return predict_ratings(self.predictor, self.baseline, queries, wanted)

    # What the model has learned

    def factors(self, users: Any = None) -> Factors:
        """The vectors of a factor model, such as `als`, `spectral` or `bayes-mf`.

        Args:
            users: One id or many. By default, everyone.

        Returns:
            The tables `users` and `items`, each with the ids and a `vector`. A dot product is a score.
        """
        require_polars()
        return factors_of(self, self.queries_for(users))

    def item_weights(self, n: int | None = 100) -> pl.DataFrame:
        """The weights of an item-to-item model, such as `ease`, `item-knn`, `graph` or `sequence`.

        Args:
            n: How many of each item's largest weights to give. None gives all that are not 0.

        Returns:
            The columns `item`, `other` and `weight`: what one vote for the item adds to the other's score.
        """
        require_polars()
        return weight_table(self, n if n is None else list_length(n))

    # Explanations

    def explain(self, user: Any = None, item: Any = None, *, history: Any = None) -> Explanation:
        """Say why an item has its score.

        Args:
            user: One user's id.
            item: An id or a title.
            history: In place of a user, as for `recommend`.

        Returns:
            The `reason` in words, the `score` and its `source`, and a table of `evidence`.
        """
        require_polars()
        wanted = item_number(self.data, item, self.hidden)
        query = self._one_query(user, history)
        found = source_of(self, query, wanted)
        if found is None:
            raise InputError(f"{item!r} is hidden.")
        source, score = found
        return explanation_of(self.data, source, query, wanted, score)

    def _one_query(self, user: Any, history: Any) -> Queries:
        query = self.queries_for(user, history).queries
        if len(query) != 1:
            raise InputError("Give one user, or a history.")
        return query

    # Similar items and users

    @takes_controls(SimilarControls)
    def similar_items(
        self, item: Any = None, n: int = 10, **controls: Unpack[SimilarControls]
    ) -> pl.DataFrame:
        """List the items most like an item, by who used them and by their genres, tags and text.

        Args:
            item: An id or a title, or a list of them. By default, every item.
            n: The most items in each list.
            **controls

        Returns:
            One row a listed item: `rank`, `item`, `score`, `source` (`behavior`, `content` or `both`), and
            `title` where there are any. Unless one item was asked about, `similar_to` comes first.
        """
        require_polars()
        return pl.concat(similar_tables(self, item, list_length(n), controls))

    def similar_users(self, user: Any = None, n: int = 10, *, history: Any = None) -> pl.DataFrame:
        """List the users whose histories are most like a user's.

        Args:
            user: One user's id.
            n: The most users to list.
            history: In place of a user, as for `recommend`.

        Returns:
            One row a user: `rank`, `user`, `score` (the cosine), `source`, and `shared`, the number of
            items that both have.
        """
        require_polars()
        if isinstance(user, str | int) and not self.knows(str(user)):
            raise InputError(f"There is no user {user!r}.")
        query = self._one_query(user, history)
        if not len(query.histories.items):
            raise InputError("The history is empty, so no user is like it.")
        return self.indexes.similar_users.table(query, list_length(n))
