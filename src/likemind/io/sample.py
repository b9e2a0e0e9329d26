"""The built-in sample: the catalog of Steam games, with players simulated from a seed."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.catalog import Catalog
from likemind.data.dataset import About, Dataset
from likemind.data.ids import Ids
from likemind.data.scale import Floats, Scale
from likemind.data.sorting import Rows
from likemind.io.known.steam import well_known_games

# A title up to its subtitle or number names its series, but Total War often puts its name last.
SERIES = r"^(?:.*(Total War)|(.+?)(?::| - | \d| [IVX]+\b|$))"
MOST_FAVORITES = 3


def sample(seed: int = 0, players: int = 1500) -> Dataset:
    """Simulate players who buy famous games, games of their favorite genres, and whole series.

    Args:
        seed: One seed gives one data set.
        players: How many to simulate.

    Returns:
        Their hours, with the catalog of well-known games.
    """
    rng = np.random.RandomState(seed % 2**32)  # unlike Generator, its draws never change with NumPy
    games = well_known_games()
    catalog = Catalog.of(games.drop("reach"))
    genres = catalog.genres.matrix.toarray().T.astype(np.float64)
    reach = games["reach"].to_numpy()
    fame = 5.0**reach
    names = games["title"].str.extract_groups(SERIES).struct.unnest().select(pl.coalesce(pl.all()))
    series = names.to_series().rank("dense").to_numpy() - 1

    # A narrow taste repeats one favorite genre, and a wide one has several.
    favorites = _draw(rng, genres.sum(axis=1)[None] ** 0.5, np.zeros((players, MOST_FAVORITES), int))
    narrow = rng.randint(1, MOST_FAVORITES + 1, (players, 1)) <= np.arange(MOST_FAVORITES)
    favorites = np.where(narrow, favorites[:, :1], favorites)

    purchases = np.ceil(rng.lognormal(2.7, 1.05, players)).astype(int)
    purchases[:1] = 50  # the first player is the one that a demo shows
    user = np.repeat(np.arange(players), purchases)
    genre = favorites[user, rng.randint(MOST_FAVORITES, size=len(user))]
    to_taste = rng.rand(len(user)) < 0.85
    hit = _draw(rng, fame[None] ** 2, np.zeros_like(user))
    item = np.where(to_taste, _draw(rng, genres * fame, genre), hit)
    fan = np.repeat(np.arange(len(user)), 4 * (rng.rand(len(user)) < 0.4))
    sequel = _draw(rng, (series == np.unique(series)[:, None]) * reach, series[item[fan]])
    pairs = np.concatenate((user * len(games) + item, user[fan] * len(games) + sequel))
    user, item = np.divmod(np.unique(pairs), len(games))

    fit = genres[favorites[user], item[:, None]].mean(axis=1)
    quality = rng.normal(0.5 * reach, 0.4)
    keenness = rng.normal(0, 0.5, players)
    hours = np.maximum(rng.lognormal(quality[item] + keenness[user] + 2.2 * fit, 0.8).round(1), 0.1)
    unplayed = rng.rand(len(user)) < 0.25 * (1 - 0.7 * fit)
    hours[unplayed & (np.diff(user, prepend=-1) == 0)] = 0  # everyone has played something

    users = Ids(pl.int_range(1, players + 1, eager=True).cast(pl.String))
    items = Ids(games["title"])
    about = About(name="Sample players", domain="games", simulated=True, model_labelled=True)
    scale = Scale.of("amounts", hours, "hours")
    return Dataset.from_rows(users, items, Rows(user, item, hours), scale, catalog, about)


def _draw(rng: np.random.RandomState, weights: Floats, rows: NDArray[np.integer]) -> NDArray[np.intp]:
    """Draw a column for each of `rows`, with the probabilities that its row of `weights` gives."""
    probabilities = weights / weights.sum(axis=1, keepdims=True)
    # Each row adds up to 1, so row r takes up the stretch from r to r + 1 of the running total.
    places = np.searchsorted(probabilities.cumsum(), rows + rng.random_sample(rows.shape))
    return np.asarray(places % weights.shape[1])
