"""Scoring a file of lists or predictions against a task's test.csv. It shares no code with likemind."""

import polars as pl

PAIR = ["user", "item"]


def score(folder, result, n=10):
    """RMSE for predictions. For lists, means over all test users, of whom one with no list scores 0."""
    test, given = (
        pl.read_csv(path, schema_overrides=dict.fromkeys(PAIR, pl.String))
        for path in (folder / "test.csv", result)
    )
    if "rank" not in given:
        errors = test.join(given, on=PAIR, how="left", validate="1:1").select(
            pl.col("rating") - pl.col("prediction")
        )
        return {"rmse": (errors.to_series().fill_null(float("nan")) ** 2).mean() ** 0.5}
    gain = 1 / (pl.col("rank") + 1).log(2)
    lists = given.filter(pl.col("rank") <= n).group_by(PAIR).agg(pl.min("rank"))
    ideal_ranks = pl.int_range(1, pl.len() + 1).over("user")
    wanted = test.select(PAIR).join(lists, on=PAIR, how="left").with_columns(gain=gain)
    by_user = (
        wanted.with_columns(found="rank", rank=ideal_ranks)
        .group_by("user")
        .agg(
            ndcg=pl.sum("gain") / gain.filter(pl.col("rank") <= n).sum(), recall=pl.count("found") / pl.len()
        )
    )
    return by_user.drop("user").mean().row(0, named=True)
