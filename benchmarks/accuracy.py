"""The accuracy of plain `likemind fit train.csv` on fixed splits, by an outside scorer."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import likemind as lm
from benchmarks.common import command, heading, holdout, row


def score(folder, task):
    k = 20 if task == "gowalla" else 10
    asking = "predict model test.csv" if "ratings" in task else f"recommend model --all -n {k}"
    command(f"{asking} -o result.csv", folder)
    scores = holdout().score(folder, folder / "result.csv", k)
    names = ["rmse"] if "ratings" in task else ["recall", "ndcg"] if task == "gowalla" else ["ndcg"]
    return f"{', '.join(names)}{'' if 'ratings' in task else f'@{k}'}", ", ".join(
        f"{scores[name]:.4f}" for name in names
    )


def one_list(folder):
    recommender, times = lm.load(folder / "model"), []
    for user in recommender.data.users.text.sample(300, seed=0):
        start = time.perf_counter()
        recommender.recommend([user])
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(holdout().TASKS))
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    lm.fit(lm.sample()).recommend(1)  # compiles the kernels
    heading("Task", "Measure", "popular", "auto", "Fit, s", "Peak, GB", "One list, ms")
    for task in arguments.tasks:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            holdout().split(task, folder, arguments.seed)
            command("fit train.csv --model popular -o model", folder)
            measure, baseline = score(folder, task)
            seconds, gigabytes = command("fit train.csv -o model", folder)
            cost = f"{seconds:.0f}", f"{gigabytes:.1f}", f"{one_list(folder):.1f}"
            row(task, measure, baseline, score(folder, task)[1], *cost)


if __name__ == "__main__":
    main()
