"""Small seeded tables with planted structure."""

import numpy as np
import polars as pl

import likemind as lm

GENRES = ["Action", "Drama", "Puzzle", "Racing"]
PER_GENRE = 15


def catalog():
    """Item `i7` is of the first genre, `i22` of the second. The last two items are only in the catalog."""
    count = PER_GENRE * len(GENRES) + 2
    return pl.DataFrame(
        {
            "item": [f"i{number}" for number in range(count)],
            "title": [f"Title {number}" for number in range(count)],
            "genres": [GENRES[number // PER_GENRE % len(GENRES)] for number in range(count)],
        }
    )


def priced_catalog():
    """With properties: `i7` costs 7.5, every third item is sold out, and every fifth is Acme's."""
    number = pl.int_range(pl.len())
    brand = pl.when(number % 5 == 0).then(pl.lit("Acme")).otherwise(pl.lit("Other"))
    return catalog().with_columns(price=number + 0.5, stock=number % 3, brand=brand)


def ratings(users=120, seed=0):
    """User `u5` mostly rates, and likes, the genre `5 % 4`."""
    random, rows = np.random.default_rng(seed), []
    genre = np.arange(PER_GENRE * len(GENRES)) // PER_GENRE
    for user in range(users):
        own = genre == user % len(GENRES)
        for item in random.permutation(np.flatnonzero(random.random(len(own)) < np.where(own, 0.65, 0.15))):
            stars = random.integers(4, 6) if own[item] else random.integers(1, 4)
            rows.append((f"u{user}", f"i{item}", float(stars), 1_600_000_000 + len(rows)))
    return pl.DataFrame(rows, ["user", "item", "rating", "timestamp"], orient="row")


def dataset(rows=None, **options):
    return lm.read(ratings() if rows is None else rows, items=catalog(), **options)


def genre_of(item):
    return int(item[1:]) // PER_GENRE % len(GENRES)


def assert_same_lists(one, other):
    """Scores may differ by rounding, and order only between scores that close."""
    assert one["rank"].to_list() == other["rank"].to_list()
    np.testing.assert_allclose(one["score"], other["score"], rtol=2e-3, atol=1e-5)
    moved = (one["item"] != other["item"]).to_numpy()
    scores = one["score"].to_numpy()
    near_next = np.isclose(scores, np.roll(scores, -1), rtol=1e-4) | np.isclose(
        scores, np.roll(scores, 1), rtol=1e-4
    )
    assert near_next[moved].all()
