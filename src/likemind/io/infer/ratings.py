"""The scale that the bulk of some ratings are on, apart from stray values and marks for "not rated"."""

from typing import NamedTuple

import numpy as np
import polars as pl

from likemind.data.scale import Floats

SAMPLE_VALUES = 200_000  # counted in large data, besides those that lie beyond them all
FEWEST_VALUES = 20  # among fewer, an odd one may be all that is seen of a larger scale
RARE_SHARE = 0.01  # of all values, or of the level next to it
ZERO_EXCESS = 3  # where 0 is this much commoner than the lowest quarter of the scale, it is no rating
LOWEST_QUARTER = 0.25
FEWEST_LEVELS = 4  # so that the 0 of a like or a thumb is never taken for a mark
LOWEST_TOP = 4  # of a scale of stars or points. Smaller ones often do run from -1
SLIP_SHARE = 1e-4  # of the values may have a level between the steps, and always one
MOST_STEPS = 40  # of a scale of even steps: -10 to 10 in halves
SMALL_SCALE = 10  # values under an unknown name are ratings only up to this size
NEGATIVE_SHARE = 0.2  # more negative values than this are too many to be returns

_USUAL_TOPS = np.array([5, 10, 100])
_TOPS = (1, 4, 5, 7, 10, 20, 100)
_BOTTOMS = (0, 0.5, 1)
_FAR_MARKS = (99, 255, 999, 9999, -9, -99, -999, -9999)  # for a gap, however common
_UNRATED_MARKS = (0, -1)  # for an item that the user has but did not rate


class Levels(NamedTuple):
    """The distinct values, in order, and how often each comes."""

    values: Floats
    counts: Floats

    @classmethod
    def of(cls, column: pl.Series) -> Levels:
        """Count a column's finite values. In large data the counts are estimates, but the ends are exact."""
        step = 1 + len(column) // SAMPLE_VALUES
        sample = column.gather_every(step)
        counted = _count(sample.filter(sample.is_finite())).with_columns(pl.col("count") * step)
        seen = counted["value"].min(), counted["value"].max()
        if step > 1 and seen != (column.min(), column.max()):
            unseen = ~column.is_between(*seen).fill_null(False)
            counted = pl.concat([counted, _count(column.filter(unseen & column.is_finite()))])
        counted = counted.sort("value")
        return cls(counted["value"].to_numpy(), counted["count"].to_numpy())

    def part(self, start: int, stop: int | None = None) -> Levels:
        """The levels in a stretch of places."""
        return Levels(self.values[start:stop], self.counts[start:stop])


def _count(values: pl.Series) -> pl.DataFrame:
    return values.rename("value").value_counts().cast({"count": pl.Float64})


def usual_range(levels: Levels) -> tuple[float, float]:
    """The ends of the scale. Stars begin at 1 even if nobody gave so few: of 4 and 5, 4 is no dislike."""
    values = bulk(levels).values
    low, high = float(values[0]), float(values[-1])
    lacks_bottom = high in (5, 10) and low > LOWEST_QUARTER * high
    return 1.0 if lacks_bottom else low, high


def unrated_marks(levels: Levels, low: float) -> tuple[float, ...]:
    """The values under the scale that are too common to be slips, and stand for "not rated"."""
    is_common = levels.counts > max(1, RARE_SHARE * levels.counts.sum())
    return tuple(
        levels.values[is_common & (levels.values < low) & np.isin(levels.values, _UNRATED_MARKS)].tolist()
    )


def most_strays(total: float) -> float:
    """How many of so many rows can be slips."""
    return max(1, RARE_SHARE * total) if total >= FEWEST_VALUES else 0


def bulk(levels: Levels) -> Levels:
    """The levels that make up the scale. Those beyond either end are strays or marks."""
    if len(levels.values) <= 1:
        return levels
    total = float(levels.counts.sum())
    few = most_strays(total)
    levels = _without_low_strays(_without_high_strays(levels, few), few)
    return levels.part(1) if total >= FEWEST_VALUES and _zero_is_mark(levels) else levels


def _without_high_strays(levels: Levels, few: float) -> Levels:
    """Cut at the lowest gap above which values are far and few, or all but stop at the top of a scale."""
    values, counts = levels
    below, above = values[:-1], values[1:]
    n_above = np.cumsum(counts[::-1])[::-1][1:]
    n_unmarked = np.cumsum((counts * ~np.isin(values, _FAR_MARKS))[::-1])[::-1][1:]
    usual_top = np.append(_USUAL_TOPS, np.inf)[np.searchsorted(_USUAL_TOPS, below)]
    is_far = (below > 0) & (above > usual_top) & (above >= 2 * below - 1) & (n_unmarked <= few)
    is_abrupt = np.isin(below, _TOPS) & (n_above < RARE_SHARE * counts[:-1])
    is_abrupt[0] = False  # a rare second level is still a level, as a rare like is
    cuts = np.flatnonzero(is_far | is_abrupt)
    return levels.part(0, cuts[0] + 1) if len(cuts) else levels


def _without_low_strays(levels: Levels, few: float) -> Levels:
    """Cut at the highest gap under which values are negative and few, or all but stop."""
    values, counts = levels
    below, above = values[:-1], values[1:]
    high = values[-1]
    marks = (*_FAR_MARKS, -1) if few else _FAR_MARKS
    n_unmarked = np.cumsum(counts * ~np.isin(values, marks))[:-1]
    is_only_negative = (below < 0) & (above >= 0) & (high >= LOWEST_TOP) & (values[0] != -high)
    is_far = below < -2 * np.maximum(np.abs(above), max(high, 1))
    is_abrupt = np.isin(above, _BOTTOMS) & (np.cumsum(counts)[:-1] < RARE_SHARE * counts[1:])
    cuts = np.flatnonzero(
        ((is_only_negative | is_far) & (n_unmarked <= few)) | (is_abrupt & (high >= LOWEST_TOP))
    )
    cuts = cuts[cuts + 2 < len(values)]  # two levels stay
    return levels.part(cuts[-1] + 1) if len(cuts) else levels


def _zero_is_mark(levels: Levels) -> bool:
    """Ratings thin out toward the bottom of their scale. A heap of zeros under that is something else."""
    values, counts = levels
    if values[0] != 0 or len(values) < FEWEST_LEVELS or np.diff(values).min() > LOWEST_QUARTER * values[-1]:
        return False
    n_lowest = counts[1:][values[1:] <= LOWEST_QUARTER * values[-1]].sum()
    n_upper = counts[values > values[-1] / 2].sum()
    leans_high = 2 * n_upper > counts[1:].sum()
    return bool(leans_high and counts[0] > ZERO_EXCESS * (n_lowest + 1) and counts[0] >= RARE_SHARE * n_upper)


def are_ratings(levels: Levels) -> bool:
    """Where no name tells: values that are often negative, or a few even steps on a small scale."""
    scale = bulk(levels)
    if scale.counts[scale.values < 0].sum() > NEGATIVE_SHARE * scale.counts.sum():
        return True
    beyond = levels.values[levels.values > scale.values[-1]]
    is_tail_of_counts = scale.counts.argmax() == 0 and not np.isin(beyond, _FAR_MARKS).all()
    if np.abs(scale.values).max() > SMALL_SCALE or is_tail_of_counts:
        return False
    total = scale.counts.sum()
    is_slip = scale.counts <= max(1, SLIP_SHARE * total)
    steps = scale.values[~is_slip] if scale.counts[is_slip].sum() <= RARE_SHARE * total else scale.values
    return len(steps) < 2 or _are_even_steps(steps)


def are_plain(column: pl.Series) -> bool:
    """Whether values are ratings beyond doubt: stars or points to 5 or 10, not thinning out as counts do."""
    levels = Levels.of(column)
    if len(levels.values) < 3 or not are_ratings(levels):
        return False
    values, counts = bulk(levels)
    thins_out = counts[0] > 2 * counts[-1] and counts.argmax() == 0
    return values[0] >= 0 and values[-1] in (5, 10) and not thins_out


def _are_even_steps(values: Floats) -> bool:
    grids = [(values - values[0]) / step for step in (0.5, np.diff(values).min())]
    return any(grid[-1] <= MOST_STEPS and np.allclose(grid, grid.round(), atol=0.02) for grid in grids)
