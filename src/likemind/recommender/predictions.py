"""Predicted ratings and amounts: the rating model's, and the baseline's where that has no opinion."""

from typing import NamedTuple

import numpy as np
import polars as pl

from likemind.data.cells import Cells
from likemind.data.entries import Mask
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.kernels.pool import parallel_map, row_blocks
from likemind.models.fitted import FittedModel
from likemind.recommender.lists.sources import Lists, Source
from likemind.recommender.queries import Pairs
lazy from likemind.recommender.recommender import Recommender


class Ratings(NamedTuple):
    """A rating for each cell, unclipped, and which of them are the baseline's."""

    values: Array
    fell_back: Mask


def predict_ratings(
    predictor: FittedModel | None, baseline: FittedModel, queries: Queries, wanted: Cells
) -> Ratings:
    """Predict each query's rating of its wanted items. Item -1 is one that the data does not have."""

    def predict_block(start: int, stop: int) -> Ratings:
        block = queries.slice(start, stop)
        cells = wanted.slice(start, stop)
        ratings = predictor.predict(block, cells) if predictor else np.full(len(cells.columns), -np.inf)
        fell_back = ~np.isfinite(ratings)
        if fell_back.any():
            indptr, items = cells.keep(fell_back)
            rest = Cells(indptr, np.where(baseline.knows(items), items, -1))
            ratings[fell_back] = baseline.model.predict(baseline.arrays, baseline.readable(block), rest)
        return Ratings(ratings, fell_back)

    if not len(wanted.columns):
        return Ratings(np.empty(0), np.empty(0, np.bool_))
    (asking,) = wanted.lengths.nonzero()
    if len(asking) < len(queries):  # a model would work out a query's neighbors or factors for nothing
        return predict_ratings(predictor, baseline, queries.take(asking), wanted.take(asking))
    blocks = parallel_map(predict_block, row_blocks(queries.events.indptr), "Predicting")
    return Ratings(*map(np.concatenate, zip(*blocks, strict=True)))


def listed_predictions(
    recommender: Recommender, queries: Queries, sources: list[Source], lists: Lists
) -> Array:
    """The prediction for each listed item, in the data's own unit."""
    predictor = recommender.predictor
    listed = lists.numbers >= 0
    cells = Cells.from_table(lists.numbers)
    if predictor is not recommender.ranker or not recommender.ranker.model.personal:
        ratings = predict_ratings(predictor, recommender.baseline, queries, cells).values
        return recommender.data.scale.from_rating(ratings.astype(np.float64))
    # A rating model that made the list has already predicted its own rows, and cannot predict a fall-back's.
    ratings = lists.scores[listed].astype(np.float64)
    source_numbers = lists.sources[listed]
    overruling = np.array([source.overrules for source in sources])[source_numbers]
    for model, wanted in ((predictor, overruling), (None, (source_numbers != 0) & ~overruling)):
        ratings[wanted] = predict_ratings(model, recommender.baseline, queries, cells.keep(wanted)).values
    return recommender.data.scale.from_rating(ratings)


def prediction_table(recommender: Recommender, pairs: Pairs) -> pl.DataFrame:
    """The table of `Recommender.predict`."""
    ratings, fell_back = recommender.ratings(pairs.queries, pairs.cells)
    is_personal = recommender.predictor is not None and recommender.predictor.model.personal
    sources = pl.Series([recommender.model.name if is_personal else "popular", "popular"])
    return pairs.table(
        prediction=pl.Series(recommender.data.scale.from_rating(ratings)),
        source=sources[fell_back.astype(np.int8)],
    )
