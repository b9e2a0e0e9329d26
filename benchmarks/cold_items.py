"""Ranking items that nobody has used yet: a fifth of the films, or of the products, is held out whole."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import likemind as lm
from benchmarks.common import DATA, heading, row
from benchmarks.scoring import score
from benchmarks.splits import write_split
from likemind.evaluation.splits import TrainTest
from likemind.evaluation.trial import Trial


def films():
    data = lm.read(DATA / "ml-100k")
    held = (data.items.text.cast(pl.Int64) % 5 == 0).to_numpy()[data.histories.items]
    held = data.events.of_entries(held)
    trial = Trial(TrainTest(data.select(~held), data.select(held)))
    heading("Model", "nDCG@10 among the new films", "Precision@10")
    for model in ("content", "content-ridge", "graph"):
        lists = trial.validator.lists(lm.fit(trial.train, model), only_new=True)
        users = pl.DataFrame(trial.measure_lists(lists.numbers, [10])).fill_nan(None)
        row(model, f"{users['ndcg'].mean():.3f}", f"{users['precision'].mean():.3f}")
    counts = trial.relevant.lengths[trial.relevant.lengths > 0]
    chance, gains = counts / (trial.train.popularity == 0).sum(), np.cumsum(1 / np.log2(np.arange(2, 12)))
    row(
        "by chance",
        f"{np.mean(chance * gains[-1] / gains[np.minimum(counts, 10) - 1]):.3f}",
        f"{chance.mean():.3f}",
    )


def products():
    heading("Model", "nDCG@10 among the new products")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_split("new-products", folder)
        data = lm.read(folder / "train.csv", items=folder / "items.csv")
        for model in (lm.Content(borrowing=0), lm.Content(), lm.Graph()):
            lists = lm.fit(data, model).recommend(only_new=True)
            lists.select("user", "rank", "item").write_csv(folder / "lists.csv")
            row(model, f"{score(folder, folder / 'lists.csv')['ndcg']:.3f}")


if __name__ == "__main__":
    films()
    print()
    products()
