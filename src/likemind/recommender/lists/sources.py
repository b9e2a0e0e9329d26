"""Making full lists for a block of histories: the model first, and then its fall-backs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from likemind.data.cells import Cells
from likemind.data.entries import Mask
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.kernels.lists import fill
from likemind.kernels.pool import parallel_map, row_blocks
from likemind.kernels.scratch import borrowed
from likemind.models.base import Evidence
from likemind.models.core.scores import Top


class ItemRanker(Protocol):
    """What a list's rows come from: a `FittedModel`, or a ranker of related items, as for a context."""

    def top(self, queries: Queries, n: int, seen: Cells, allowed: Mask | None = None) -> Top:
        """Each query's best n allowed items, other than those that it has `seen`."""

    def explain(self, query: Queries, items: Array) -> list[Evidence]:
        """Take apart one query's score for each item."""


class Source(NamedTuple):
    """A model to ask for a list's rows.

    Attributes:
        name: The `source` of its rows.
        ranker: The model, or else a function that fits it: most lists never reach the later sources.
        allowed: The items to ask about, or None for all.
        overrules: It takes places ahead of the model, where a fall-back takes those left over.
    """

    name: str
    ranker: ItemRanker | Callable[[], ItemRanker]
    allowed: Mask | None
    overrules: bool = False

    def fitted(self) -> ItemRanker:
        return self.ranker() if callable(self.ranker) else self.ranker

    def narrowed(self, within: Mask | None) -> Source:
        """The same source, asked only about those of its items that are `within` (None: all)."""
        return self._replace(allowed=both_allow(self.allowed, within))


def both_allow(one: Mask | None, other: Mask | None) -> Mask | None:
    """The items that two masks allow. None allows all."""
    if one is None or other is None:
        return other if one is None else one
    return one & other


class Lists(NamedTuple):
    """One row a history: item numbers (-1 past the end), scores, and the place of each one's source."""

    numbers: Array
    scores: Array
    sources: Array

    def take(self, rows: Array) -> Lists:
        return Lists(*(table[rows] for table in self))

    def put(self, rows: Array, lists: Lists) -> None:
        """Overwrite some rows."""
        for table, new in zip(self, lists, strict=True):
            table[rows] = new


def make_lists(sources: Sequence[Source], queries: Queries, seen: Cells, n: int) -> Lists:
    def block(start: int, stop: int) -> Lists:
        return _ask(sources, queries.slice(start, stop), seen.slice(start, stop), n)

    parts = parallel_map(block, row_blocks(queries.events.indptr), "Recommending")
    return Lists(*map(np.concatenate, zip(*parts, strict=True))) if len(parts) > 1 else parts[0]


def _ask(sources: Sequence[Source], queries: Queries, seen: Cells, n: int) -> Lists:
    """Ask the first source, and each further one for the lists that are still short."""
    first = sources[0]
    lists = Lists(*first.fitted().top(queries, n, seen, first.allowed), np.zeros((len(queries), n), np.int8))
    for place, source in enumerate(sources[1:], 1):
        (short,) = (lists.numbers[:, -1] < 0).nonzero()
        if not len(short):
            break
        numbers, scores = source.fitted().top(queries.take(short), n, seen.take(short), source.allowed)
        with borrowed(queries.events.n_items, np.bool_) as marks:
            fill(short, (numbers, scores), place, marks, (*lists,))
    return lists


def followed_by(first: Lists, rest: Lists) -> Lists:
    """Each row of `first`, and in the places that it leaves, the items of `rest` that it lacks."""
    repeated = Cells.from_table(first.numbers).hits(rest.numbers)
    rest = rest._replace(numbers=np.where(repeated, np.int32(-1), rest.numbers))
    joined = Lists(*(np.hstack(tables) for tables in zip(first, rest, strict=True)))
    order = np.argsort(joined.numbers < 0, axis=1, kind="stable")[:, : first.numbers.shape[1]]
    return Lists(*(np.take_along_axis(table, order, 1) for table in joined))
