"""Seeded ratings with the skew of real ones: a few huge items, a few heavy users, and clusters of taste."""

import numpy as np
import polars as pl

CLUSTERS = 200
LOYALTY = 0.65  # the share of a user's picks that come from their two clusters


def generate(users, items, rows, seed=0):
    """About `rows` distinct pairs. Popularity falls as 1 / (rank + 20), and activity is log-normal."""
    random = np.random.default_rng(seed)
    activity = random.lognormal(0, 1.1, users)
    lengths = np.clip(activity * (1.5 * rows / activity.sum()), 2, items // 3).astype(np.int64)
    user = np.repeat(np.arange(users, dtype=np.int32), lengths)

    def skewed(size, offset, count):
        return (offset * ((size + offset) / offset) ** random.random(count, np.float32) - offset).astype(
            np.int32
        )

    tastes = skewed(CLUSTERS, 20, 2 * users).reshape(users, 2)
    loyal = random.random(len(user), np.float32) < LOYALTY
    within = (
        skewed(items // CLUSTERS, 3, len(user)) * CLUSTERS + tastes[user, random.integers(2, size=len(user))]
    )
    item = np.minimum(np.where(loyal, within, skewed(items, 20, len(user))), items - 1)
    mood = (
        random.normal(0, 0.4, users)[user]
        + random.normal(0, 0.4, items)[item]
        + random.normal(0, 0.8, len(user))
    )
    table = pl.DataFrame(
        {"user": user, "item": item, "rating": np.clip(np.round(3.2 + 0.6 * loyal + mood), 1, 5)}
    )
    table = table.unique(["user", "item"], keep="first", maintain_order=True)
    return table.filter(random.random(table.height) < rows / table.height)
