"""Making full lists for a block of histories: the model first, and then its fall-backs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from likemind.data.cells import Cells
from likemind.data.entries import Mask
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.kernels.lists import fill
from likemind.kernels.pool import parallel_map, row_blocks
from likemind.kernels.scratch import borrowed
from likemind.models.fitted import FittedModel


class Source(NamedTuple):
    """A model to ask, under the name that its rows get, about some items (None: all)."""

    name: str
    fitted: Callable[[], FittedModel]  # most lists never reach the later sources, so those may be fitted late
    allowed: Mask | None


class Lists(NamedTuple):
    """One row a history: item numbers (-1 past the end), scores, and the place of each one's source."""

    numbers: Array
    scores: Array
    sources: Array


def make_lists(sources: Sequence[Source], queries: Queries, seen: Cells, n: int) -> Lists:
    def block(start: int, stop: int) -> Lists:
        return _ask(sources, queries.slice(start, stop), seen.slice(start, stop), n)

    parts = parallel_map(block, row_blocks(queries.events.indptr), "Recommending")
    return Lists(*map(np.concatenate, zip(*parts, strict=True))) if len(parts) > 1 else parts[0]


def _ask(sources: Sequence[Source], queries: Queries, seen: Cells, n: int) -> Lists:
    _, first, allowed = sources[0]
    lists = Lists(*first().top(queries, n, seen, allowed), np.zeros((len(queries), n), np.int8))
    for place, source in enumerate(sources[1:], 1):
        top_up(lists, source, place, queries, seen)
    return lists


def top_up(lists: Lists, source: Source, place: int, queries: Queries, seen: Cells) -> None:
    """Fill the short lists from one more source."""
    short, n = np.flatnonzero(lists.numbers[:, -1] < 0), lists.numbers.shape[1]
    if len(short):
        numbers, scores = source.fitted().top(queries.take(short), n, seen.take(short), source.allowed)
        with borrowed(queries.events.n_items, np.bool_) as marks:
            fill(short, (numbers, scores), place, marks, (*lists,))
