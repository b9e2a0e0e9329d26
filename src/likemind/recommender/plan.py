"""A request's controls, resolved once, and the stages that its lists then go through."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from likemind.controls import ListControls, checked
from likemind.data.dataset import Dataset
from likemind.data.queries import Queries
from likemind.recommender.diversity import VARIETY_POOL, vary
from likemind.recommender.fallbacks import sources_for
from likemind.recommender.filters import allowed_items
from likemind.recommender.lists import Lists, Source, make_lists

if TYPE_CHECKING:
    from likemind.recommender.recommender import Recommender


@dataclass(frozen=True, eq=False)
class ListPlan:
    """How one request's lists are made. Python, the API, evaluation and the cluster all go through it.

    Attributes:
        data: The items and their catalog.
        controls: Every control, checked or at its default.
        sources: The models that fill a list, in the order in which they are asked.
        notices: What the caller should hear about the controls.
    """

    data: Dataset
    controls: ListControls
    sources: list[Source]
    notices: list[str]

    @classmethod
    def of(cls, recommender: "Recommender", given: Mapping[str, Any]) -> Self:
        """Check the controls that a caller gave, and apply the filters to the catalog."""
        controls = checked(ListControls, given)
        allowed = allowed_items(recommender.data, controls, recommender.hidden)
        return cls(recommender.data, controls, sources_for(recommender, allowed.mask), allowed.notices)

    def depth(self, n: int) -> int:
        """How many items a user are ranked for a list of n."""
        return max(n, VARIETY_POOL) if self.controls["variety"] else n

    def lists(self, queries: Queries, n: int) -> Lists:
        """Up to n items for each query, as arrays of item numbers."""
        n = min(n, len(self.data.items))
        barred = queries.barred(include_seen=self.controls["include_seen"])
        lists = make_lists(self.sources, queries, barred, self.depth(n))
        if self.controls["variety"]:
            lists = vary(lists, queries.histories, self.data, self.controls["variety"], n)
        return lists
