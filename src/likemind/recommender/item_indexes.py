"""What a recommender works out from its data alone, on first use, and keeps current as items are written."""

from dataclasses import dataclass
from functools import cached_property

from likemind.data.dataset import Dataset
from likemind.data.entries import Indices, Mask
from likemind.forking import require_polars
from likemind.kernels.arrays import Array
from likemind.models import Content
from likemind.models.fitted import FittedModel
from likemind.models.related.similarity import BEHAVIOR, BOTH, NO_ITEMS, Similarity
from likemind.recommender.lists.new_items import NewItems, Sightings, first_sightings, latest_new_items
from likemind.recommender.similar_users import SimilarUsers

DESCRIBING_COLUMNS = ("title", "genres", "tags", "description")


@dataclass(frozen=True, eq=False)
class ItemIndexes:
    """The indexes behind similar items, context, new items and the fall-back for unused items."""

    similarity: Similarity

    @classmethod
    def of(cls, data: Dataset) -> ItemIndexes:
        """Nothing is built yet."""
        return cls(Similarity(data))

    @property
    def data(self) -> Dataset:
        return self.similarity.data

    @cached_property
    def content(self) -> FittedModel:
        """The model that ranks items that nobody has used."""
        require_polars()
        model = Content().resolve_defaults(self.data)
        arrays = model.fit_with(self.similarity.text.vectors, self.data.without_unlisted)
        return FittedModel.from_arrays(model, arrays, self.data)

    @cached_property
    def describes_unused_items(self) -> bool:
        """Whether there are items that nobody has used, and the catalog says something about them."""
        data = self.data
        unused = (data.popularity == 0) & ~data.unlisted
        return bool(unused.any()) and any(
            data.catalog.table[column].is_not_null().to_numpy()[unused].any() for column in DESCRIBING_COLUMNS
        )

    @cached_property
    def new_items(self) -> NewItems | None:
        """What `explore` draws on, or None where no item is new."""
        return NewItems.of(self.similarity, self._latest_new_items, None, NO_ITEMS)

    @cached_property
    def used_or_new(self) -> Mask:
        """Leaves out the old items that sit unused in the item table."""
        used = self.data.popularity > 0
        used[self._latest_new_items] = True
        return used

    @cached_property
    def _latest_new_items(self) -> Indices:
        return latest_new_items(self.data, self._sightings) if self.data.texts.described else NO_ITEMS

    @cached_property
    def _sightings(self) -> Sightings | None:
        return first_sightings(self.data)

    @cached_property
    def similar_users(self) -> SimilarUsers:
        return SimilarUsers(self.data)

    def build(self) -> None:
        """Build now what a request would otherwise wait for."""
        for measure in (BOTH, BEHAVIOR):
            self.similarity.neighbors(NO_ITEMS, 1, measure)
        _ = self.content, self.new_items

    def with_catalog(self, data: Dataset, changed: Array) -> ItemIndexes:
        """The indexes of the same events under a later catalog. What has been built is patched, not rebuilt.

        Args:
            data: The data with that catalog. Earlier items keep their numbers.
            changed: The distinct items that are new, or whose title, genres, tags or description changed.
        """
        updated = ItemIndexes(self.similarity.with_catalog(data, changed))
        built = vars(updated)
        outdated = {"similarity"}
        if len(changed):
            outdated |= {"describes_unused_items", "used_or_new", "_latest_new_items"}
        built |= {name: index for name, index in vars(self).items() if name not in outdated}
        if len(changed) and "content" in built:
            model = self.content.model
            assert isinstance(model, Content)
            arrays = model.with_items(self.content.arrays, updated.similarity.text.vectors, changed, data)
            built["content"] = FittedModel.from_arrays(model, arrays, data)
        if len(changed) and "new_items" in built:
            built["new_items"] = NewItems.of(
                updated.similarity, updated._latest_new_items, self.new_items, changed
            )
        return updated
