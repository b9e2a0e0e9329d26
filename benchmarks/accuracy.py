"""The accuracy and the cost of plain `likemind fit train.csv` on the fixed tasks."""

import argparse
import hashlib
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit

from benchmarks.common import apart, command, heading, row
from benchmarks.scoring import score
from benchmarks.splits import TASKS, write_split

LISTS = 500


def measure(folder, name, model, python):
    """The score of a saved model's lists or predictions, as text."""
    task = TASKS[name]
    asking = (
        f"predict {model} test.csv" if name.endswith("ratings") else f"recommend {model} --all -n {task.n}"
    )
    command(f"{asking} {task.list_flags} -o {folder / 'result.csv'}", folder, python)
    scores = score(folder, folder / "result.csv", task.n)
    if "rmse" in scores:
        return f"{scores['rmse']:.4f}"
    return f"{scores['ndcg']:.4f}" + (f" (recall {scores['recall']:.4f})" if task.n != 10 else "")


def later_costs(model):
    """The median ms of one user's list, and the seconds of a refit that keeps the tuned settings."""
    import likemind as lm
    from likemind.tuning.refit import refit

    recommender = lm.load(model)
    users = recommender.data.users.text.sample(LISTS, with_replacement=True, seed=0)
    one_list = median(timeit(partial(recommender.recommend, user), number=1) for user in users)
    return 1000 * one_list, timeit(partial(refit, recommender, recommender.data), number=1)


def fit_once(folder, flags, python, fits):
    """The model file, seconds and peak gigabytes of a fit. Two tasks with one training file share it."""
    flags += " --items items.csv" * (folder / "items.csv").exists()
    key = hashlib.sha256((folder / "train.csv").read_bytes() + (flags + python).encode()).hexdigest()
    if key not in fits:
        model = folder / f"{key}.likemind"
        fits[key] = model, *command(f"fit train.csv {flags} -o {model}", folder, python)
    return fits[key]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--effort", default="normal")
    parser.add_argument(
        "--beside", metavar="PYTHON", help="also run the likemind of this interpreter, in turns"
    )
    arguments = parser.parse_args()
    pythons = [sys.executable, *filter(None, [arguments.beside])]
    figures = ["auto", "Fit, s", "Peak, GB", "File, MB"]
    beside = [f"Beside: {name}" for name in figures if arguments.beside]
    heading("Task", "popular", *figures, "One list, ms", "Refit, s", *beside)
    fits = {}
    with tempfile.TemporaryDirectory() as scratch:
        for python in pythons:  # compiles the kernels
            warm_up = Path(scratch, "warm-up")
            write_split("steam", warm_up)
            measure(warm_up, "steam", fit_once(warm_up, "--effort normal", python, fits)[0], python)
        for name in arguments.tasks:
            folder = Path(scratch, name)
            write_split(name, folder, arguments.seed)
            popular, *_ = fit_once(folder, "--model popular", sys.executable, fits)
            cells = [name, measure(folder, name, popular, sys.executable)]
            for python in pythons:
                model, seconds, gigabytes = fit_once(folder, f"--effort {arguments.effort}", python, fits)
                megabytes = model.stat().st_size / 1e6
                cells += [
                    measure(folder, name, model, python),
                    f"{seconds:.1f}",
                    f"{gigabytes:.2f}",
                    f"{megabytes:.0f}",
                ]
                if python == sys.executable:
                    cells += [f"{figure:.1f}" for figure in apart(later_costs, model)]
            row(*cells)


if __name__ == "__main__":
    main()
