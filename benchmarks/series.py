"""What the default limit of three items of one series in ten places costs in nDCG, and how often it acts."""

import tempfile
from pathlib import Path

import likemind as lm
from benchmarks.common import DATA, heading, row
from benchmarks.scoring import score
from benchmarks.splits import write_split

# By task: the table of titles, where the training file has none, and whether repeats are listed.
TASKS = {
    "steam": (None, False),
    "next-film": (DATA / "ml-1m" / "movies.dat", False),
    "shop-new": (None, False),
    "shop-month": (None, True),
}


def main():
    heading("Task", "Model", "nDCG@10 with no limit", "With `per_series=3`", "Lists changed")
    for task, (items, include_seen) in TASKS.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_split(task, folder)
            data = lm.read(folder / "train.csv", items=items)
            for model in (lm.EASE(), lm.Auto(effort="quick")):
                recommender = lm.fit(data, model)
                free = recommender.recommend(per_series=0, include_seen=include_seen)
                limited = recommender.recommend(include_seen=include_seen)
                changed = free.filter(free["item"] != limited["item"])["user"].n_unique() / len(data.users)
                row(task, model.name, ndcg(folder, free), ndcg(folder, limited), f"{changed:.0%}")


def ndcg(folder, lists):
    lists.write_csv(folder / "result.csv")
    return f"{score(folder, folder / 'result.csv')['ndcg']:.4f}"


if __name__ == "__main__":
    main()
