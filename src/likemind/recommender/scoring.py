"""The list scores of chosen items, at the cost of those items alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from likemind.data.cells import Cells
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.kernels.pool import parallel_map, row_blocks
from likemind.models.fitted import FittedModel
from likemind.recommender.lists.sources import Lists, Source
from likemind.recommender.queries import Pairs


class CellScores(NamedTuple):
    """For each cell, its score and the number of the source that gave it.

    A cell that no source can score has the score 0, and a source number past the last.
    """

    scores: Array
    sources: Array

    def ranks(self, cells: Cells) -> Array:
        """Each cell's place in its row, from 0, in the order of a list: by source, score and item."""
        return cells.ranks(self.sources, -self.scores)


def score_cells(sources: Sequence[Source], queries: Queries, wanted: Cells) -> CellScores:
    """Score each query's wanted items by the first source that has an opinion. Item -1 is unknown."""

    def score_block(start: int, stop: int) -> CellScores:
        block = queries.slice(start, stop)
        cells = wanted.slice(start, stop)
        scores = np.zeros(len(cells.columns), np.float32)
        given_by = np.full(len(cells.columns), len(sources), np.int8)
        for number, source in enumerate(sources):
            asked = (given_by == len(sources)) & (cells.columns >= 0)
            if source.allowed is not None:
                asked &= source.allowed[cells.columns]
            if asked.any():
                fitted = source.fitted()
                assert isinstance(fitted, FittedModel)
                opinions = _opinions(fitted, block, cells.keep(asked))
                answered = np.flatnonzero(asked)[np.isfinite(opinions)]
                scores[answered] = opinions[np.isfinite(opinions)]
                given_by[answered] = number
        return CellScores(scores, given_by)

    blocks = parallel_map(score_block, row_blocks(queries.events.indptr), "Scoring")
    return CellScores(*map(np.concatenate, zip(*blocks, strict=True)))


def _opinions(fitted: FittedModel, queries: Queries, wanted: Cells) -> Array:
    """One model's score of each cell, or -inf where it has no opinion."""
    queries = fitted.readable(queries)
    answerable = fitted.knows(wanted.columns)
    if fitted.model.personal:
        histories = queries.histories
        answerable &= ((histories.lengths > 0) & ~fitted.only_dislikes(histories))[wanted.rows]
    scores = np.full(len(answerable), -np.inf, np.float32)
    if answerable.any():
        scores[answerable] = fitted.model.score(fitted.arrays, queries).at(wanted.keep(answerable))
    return scores


def rank_own_items(sources: Sequence[Source], queries: Queries, n: int) -> Lists:
    """Each query's best n of the user's own items, without those that they disliked or sent back."""
    histories = queries.histories
    unwanted = queries.barred(include_seen=True).joined(histories.cells.keep(histories.disliked))
    own = queries.events.had
    own = own.keep(unwanted.find(own.rows, own.columns) < 0)
    scored = score_cells(sources, queries, own)
    ranks = scored.ranks(own)
    listed = (ranks < n) & (scored.sources < len(sources))
    shape = (len(queries), n)
    lists = Lists(np.full(shape, -1, np.int32), np.zeros(shape, np.float32), np.zeros(shape, np.int8))
    for table, values in zip(lists, (own.columns, *scored), strict=True):
        table[own.rows[listed], ranks[listed]] = values[listed]
    return lists


def score_table(sources: Sequence[Source], pairs: Pairs) -> pl.DataFrame:
    """The table of `Recommender.score`."""
    scored = score_cells(sources, pairs.queries, pairs.cells)
    names = pl.Series([source.name for source in (*sources, sources[-1])])
    return pairs.table(
        score=pl.Series(scored.scores.astype(np.float64)),
        source=names[scored.sources],
        rank=pl.Series(scored.ranks(pairs.cells) + 1),
    )
