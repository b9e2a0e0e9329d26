"""The accuracy of plain `likemind fit train.csv` on fixed splits, by an outside scorer."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import likemind as lm
from benchmarks.common import heading, holdout, row

LIKEMIND = [sys.executable, "-m", "likemind"]


def fit(folder, *options):
    """Seconds and peak gigabytes of the whole command."""
    start = time.perf_counter()
    process = subprocess.Popen([*LIKEMIND, "fit", "train.csv", "-o", "model", *options], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("fit failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def score(folder, task):
    k = 20 if task == "gowalla" else 10
    asking = ["predict", "model", "test.csv"] if "ratings" in task else ["recommend", "model", "--all", "-n", str(k)]
    subprocess.run([*LIKEMIND, *asking, "-o", "result.csv"], cwd=folder, check=True)
    scores = holdout().score(folder, folder / "result.csv", k)
    names = ["rmse"] if "ratings" in task else ["recall", "ndcg"] if task == "gowalla" else ["ndcg"]
    return f"{', '.join(names)}{'' if 'ratings' in task else f'@{k}'}", ", ".join(f"{scores[name]:.4f}" for name in names)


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
            fit(folder, "--model", "popular")
            measure, baseline = score(folder, task)
            seconds, gigabytes = fit(folder)
            cost = f"{seconds:.0f}", f"{gigabytes:.1f}", f"{one_list(folder):.1f}"
            row(task, measure, baseline, score(folder, task)[1], *cost)


if __name__ == "__main__":
    main()
