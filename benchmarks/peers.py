"""Fitting plus ten unseen items for every user: likemind against its peers, in turns, under one scorer."""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from benchmarks.common import DATA, fastest, heading, peak_gigabytes, row

TURNS = 2
LONG = 4  # seconds past which one turn is enough
ALL = ("steam", "ml-1m", "gowalla")
RACES = {
    "user-knn": ({"k": 100}, ALL, ["similaripy_user_knn"]),
    "item-knn": ({"k": 100}, ALL, ["similaripy_item_knn"]),
    "als": ({"factors": 64, "iterations": 15}, ALL, ["irspack_als", "implicit_als"]),
    "ease": ({}, ALL[:2], ["irspack_ease"]),
    "user-pearson": ({"k": 10}, ALL[:2], ["lenskit_user_knn"]),
    "content-ridge": ({}, ["ml-1m"], ["sklearn_ridge"]),
    "bayes-mf": ({"factors": 16, "sweeps": 30}, ["ml-1m-ratings"], ["myfm_gibbs"]),
    "auto": ({}, ["steam", "ml-100k"], ["irspack_tuned_ease"]),
    "transformer": ({"epochs": 4}, ["next-film"], ["rectools_sasrec"]),  # with --python of peers-neural.txt
}
# The peers of the other races are Python loops or a Gibbs sampler, and would lift any mean.
AGAINST_COMPILED_PEERS = ("user-knn", "item-knn", "als", "ease")


def run_ours(folder, name, settings):
    import likemind as lm
    from likemind.models import get_model

    data = lm.read(folder / "train.csv", items=folder / "items.csv" if name == "content-ridge" else None)
    model = get_model(name, **settings)

    def job():
        # Copies, so that nothing cached by an earlier run is reused.
        recommender = lm.fit(replace(data, events=replace(data.events), catalog=replace(data.catalog)), model)
        return recommender.predict(folder / "test.csv") if name == "bayes-mf" else recommender.recommend()

    warm_up = lm.sample(players=300)
    if model.missing_requirement(warm_up):
        warm_up = data.select(data.events.rows < 30)
    lm.fit(warm_up, model).recommend()
    seconds, table = fastest(job)
    table.write_csv(folder / "result.csv")
    return seconds, model.resolve_defaults(data).model_dump()


def run_peer(folder, name, settings):
    from benchmarks import peer_jobs

    job = getattr(peer_jobs, name)
    job(peer_jobs.prepare(folder, rows=3000), settings)
    data = peer_jobs.prepare(folder)
    seconds, result = fastest(lambda: job(data, settings))
    peer_jobs.write(result, data, folder / "result.csv")
    return seconds, settings


def turn(python, folder, name, settings):
    """One contestant, warm, in a process of its own."""
    from benchmarks.scoring import score  # here, as the peers' environment has no Polars

    command = [python, "-m", "benchmarks.peers", "--turn", json.dumps([str(folder), name, settings])]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    scores = score(folder, folder / "result.csv")
    return json.loads(done.stdout.splitlines()[-1]) | {
        "name": name,
        "accuracy": scores.get("ndcg", scores.get("rmse")),
    }


def race(python, folder, model, settings, peers):
    """The peers get the settings that likemind's defaults come to."""
    ours, theirs = [], []
    while len(ours) < TURNS and not (ours and ours[0]["seconds"] > LONG):
        ours.append(turn(sys.executable, folder, model, settings))
        if not theirs or min(run["seconds"] for run in theirs) < LONG:
            theirs += [turn(python, folder, peer, ours[0]["settings"]) for peer in peers]
    return [min(runs, key=lambda run: run["seconds"]) for runs in (ours, theirs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[model for model in RACES if model != "transformer"])
    parser.add_argument("--python", default=".venv-peers/bin/python", help="of the peers' environment")
    parser.add_argument("--turn", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.turn:
        folder, name, settings = json.loads(arguments.turn)
        seconds, settings = (run_ours if name in RACES else run_peer)(Path(folder), name, settings)
        print("\n" + json.dumps({"seconds": seconds, "settings": settings, "peak": peak_gigabytes()}))
        return
    from benchmarks.splits import write_split

    heading(
        "Model",
        "Data",
        "Fastest peer",
        "Peer, s",
        "Ours, s",
        "Ratio",
        "nDCG@10 or RMSE: peer / ours",
        "GB: peer / ours",
    )
    ratios = {}
    with tempfile.TemporaryDirectory() as scratch:
        for model in arguments.models:
            settings, tasks, peers = RACES[model]
            for task in tasks:
                if not (folder := Path(scratch, task)).exists():
                    write_split(task, folder)
                if model == "content-ridge":
                    films = (
                        line.split("::")
                        for line in (DATA / "ml-1m/movies.dat").read_text("latin-1").splitlines()
                    )
                    (folder / "items.csv").write_text(
                        "item,genres\n" + "".join(f"{film[0]},{film[2]}\n" for film in films)
                    )
                ours, peer = race(arguments.python, folder, model, settings, peers)
                ratio = ratios[model, task] = peer["seconds"] / ours["seconds"]
                times = f"{peer['seconds']:.3g}", f"{ours['seconds']:.3g}", f"{ratio:.1f}x"
                pairs = (
                    f"{peer['accuracy']:.3f} / {ours['accuracy']:.3f}",
                    f"{peer['peak']:.2f} / {ours['peak']:.2f}",
                )
                row(model, task, peer["name"].partition("_")[0], *times, *pairs)
    singles = [ratio for (model, _), ratio in ratios.items() if model not in ("auto", "transformer")]
    compiled = [ratio for (model, _), ratio in ratios.items() if model in AGAINST_COMPILED_PEERS]
    for label, some in (("Single models", singles), ("Against compiled peers", compiled)):
        if some:
            print(f"\n{label}: geometric mean {geometric_mean(some):.1f}x, worst {min(some):.1f}x.")


if __name__ == "__main__":
    main()
