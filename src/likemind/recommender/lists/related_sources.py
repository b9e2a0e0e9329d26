"""The rows of a list that come from related items, not the model: context, cold items and new items."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from likemind.controls import ListControls, declared
from likemind.data.entries import Mask
from likemind.data.queries import Queries
from likemind.errors import option
from likemind.recommender.filters.allowed import Allowed
from likemind.recommender.lists.cold_items import ColdItems
from likemind.recommender.lists.context import ContextRanker, context_items
from likemind.recommender.lists.new_items import NewItems
from likemind.recommender.lists.placement import NEAREST, RankFunction, Reserved
from likemind.recommender.lists.sources import Lists, Source, both_allow, followed_by, make_lists
lazy from likemind.recommender.recommender import Recommender


@dataclass(frozen=True, eq=False)
class RelatedSources:
    """One request's rankers of related items. Each is None where it has nothing to add.

    Attributes:
        context: Ranks what goes with the cart or the page, ahead of the model.
        cold_items: Ranks what resembles the new or barely used items of a history.
        new_items: Ranks the new items that suit a user.
        sources: Those that there are, as sources.
        first_number: The number of the first of them in `Lists.sources`.
        controls: The request's controls.
    """

    context: ContextRanker | None
    cold_items: ColdItems | None
    new_items: NewItems | None
    sources: list[Source]
    first_number: int
    controls: ListControls

    @classmethod
    def of(
        cls, recommender: Recommender, controls: ListControls, allowed: Allowed, first_number: int
    ) -> Self:
        """Resolve checked controls, and add to the notices what the caller should hear of them."""
        data = recommender.data
        indexes = recommender.indexes
        context = None
        cold_items = None
        new_items = None
        sources = []
        if controls["context"] and len(items := context_items(data, controls["context"], allowed.notices)):
            context = ContextRanker(
                items,
                indexes.similarity,
                recommender.ranker,
                allowed.mask,
                recommender.erased_users,
                controls["only_seen"],
            )
            sources.append(Source("context", context, allowed.mask, overrules=True))
        discovers = recommender.model.personal and not controls["only_seen"]
        if discovers and context is None and (cold_items := recommender.cold_items):
            current = both_allow(allowed.mask, indexes.used_or_new)
            sources.append(Source("content", cold_items, current, overrules=True))
        if discovers and controls["explore"] and (new_items := indexes.new_items):
            # A model that predicts ratings is followed wherever it has any.
            unrated = data.popularity == 0 if recommender.ranker.model.predicts else None
            sources.append(Source("new", new_items, both_allow(allowed.mask, unrated), overrules=True))
        elif controls["explore"] not in (0, declared()["explore"].default):
            cause = "No item is new" if discovers else "This is no personal list of discoveries"
            allowed.notices.append(f"{cause}, so {option('explore')} opens no places.")
        return cls(context, cold_items, new_items, sources, first_number, controls)

    def reserved(self, queries: Queries) -> list[Reserved]:
        """The claims on the places of these queries' lists."""
        claims = []
        if self.cold_items is not None and (shares := self.cold_items.shares(queries.histories)).any():
            # To the nearest place, so that a cold item that is half of a history leads the list.
            claims.append(Reserved(self._ranker("content"), shares, NEAREST))
        if self.new_items is not None and (suited := self.new_items.suit(queries.histories)).any():
            # A new item that the model lists of its own accord has had its chance.
            shares = self.controls["explore"] * suited
            claims.append(Reserved(self._ranker("new"), shares, satisfied_by=self.new_items.mask))
        return claims

    def led_by_context(self, lists: Lists, queries: Queries, within: Mask | None) -> Lists:
        """What goes with the context, among all allowed items or those `within`, and then the lists."""
        if self.context is None:
            return lists
        has_seen = self.controls["include_seen"] or self.controls["only_seen"]
        ranker = self._ranker("context", within, include_seen=has_seen)
        return followed_by(ranker(queries, lists.numbers.shape[1]), lists)

    def _ranker(self, name: str, within: Mask | None = None, *, include_seen: bool = False) -> RankFunction:
        place = [source.name for source in self.sources].index(name)
        source = self.sources[place].narrowed(within)

        def rank(queries: Queries, n: int) -> Lists:
            lists = make_lists([source], queries, queries.barred(include_seen=include_seen), n)
            return lists._replace(sources=np.full_like(lists.sources, self.first_number + place))

        return rank
