"""A service that starts empty and is sent three months of a shop's sales, against one fit on the same rows.

Both are scored, by the separate scorer, on what the shop's customers bought in the four weeks after.
"""

import argparse
import math
import tempfile
from pathlib import Path

import polars as pl

import likemind as lm
from benchmarks.common import heading, row
from benchmarks.scoring import score
from benchmarks.splits import write_split
from tests.server import replay
from tests.server.calls import refitted
from tests.server.running import Server

REFITS = 6  # at even steps, as the schedule's would take months of real time
USERS_A_REQUEST = 1000


def served_lists(http, users, include_seen):
    rows = []
    for start in range(0, len(users), USERS_A_REQUEST):
        asked = {"users": users[start : start + USERS_A_REQUEST], "include_seen": include_seen}
        for one in http.post("/api/recommendations/batch", json=asked).raise_for_status().json()["lists"]:
            rows += [(one["user"], item["rank"], item["item"]) for item in one["items"]]
    return pl.DataFrame(rows, ["user", "rank", "item"], orient="row")


def ndcg(folder, wanted, lists):
    wanted.write_csv(folder / "test.csv")
    lists.select("user", "rank", "item").write_csv(folder / "lists.csv")
    return score(folder, folder / "lists.csv")["ndcg"]


def send_all(http, rows):
    for step, part in enumerate(rows.iter_slices(math.ceil(rows.height / REFITS))):
        for number, batch in enumerate(part.iter_slices(replay.BATCH)):
            replay.post(http, batch, (step, number))
        status = refitted(http, seconds=1800)
        assert status["error"] is None, status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--seed", type=int, default=1, help="which four weeks are held out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_split("shop-month", folder, arguments.seed)
        lines = replay.last_three_months(pl.read_csv(folder / "train.csv", infer_schema=False))
        rows = replay.as_feedback(lines)
        later = pl.read_csv(folder / "test.csv", infer_schema=False).join(rows, on="user", how="semi")
        new_to_them = later.join(rows.filter(kind="purchase"), on=["user", "item"], how="anti")
        users = later["user"].unique().sort().to_list()
        replay.item_table(lines).write_csv(folder / "items.csv")
        fitted = lm.fit(lm.read(lines), arguments.model)

        options = "--items", folder / "items.csv", "--feedback", "amounts", "--model", arguments.model
        with Server(folder / "home", *options).ready() as server:
            send_all(server.http, rows)
            print(f"{rows.height:,} rows, {REFITS} refits, {len(users):,} customers scored.\n")
            heading("nDCG@10", "One fit", "The service", "Difference")
            for label, wanted, include_seen in (
                ("New items", new_to_them, False),
                ("With repeats", later, True),
            ):
                once = ndcg(folder, wanted, fitted.recommend(users, include_seen=include_seen))
                served = ndcg(folder, wanted, served_lists(server.http, users, include_seen))
                row(label, f"{once:.4f}", f"{served:.4f}", f"{served / once - 1:+.1%}")


if __name__ == "__main__":
    main()
