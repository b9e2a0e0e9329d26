"""A service that starts empty and is sent three months of a shop's sales, against one fit on the same rows.

Both are scored, by the outside scorer, on what the shop's customers bought in the four weeks after.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
import polars as pl

import likemind as lm
from benchmarks.common import heading, holdout, row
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
    return pd.DataFrame(rows, columns=["user", "rank", "item"])


def fitted_lists(recommender, users, include_seen):
    table = recommender.recommend(users, include_seen=include_seen).select("user", "rank", "item")
    return pd.DataFrame(table.rows(), columns=table.columns)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--seed", type=int, default=1, help="which four weeks are held out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        holdout().split("shop-month", folder, arguments.seed)
        lines = replay.last_three_months(pl.read_csv(folder / "train.csv", infer_schema=False))
        test = pd.read_csv(folder / "test.csv", dtype=str)
        test = test[test["user"].isin(lines["CustomerID"].unique().to_list())]
        users = sorted(set(test["user"]))
        replay.item_table(lines).write_csv(folder / "items.csv")
        lines.write_csv(folder / "lines.csv")
        fitted = lm.fit(lm.read(folder / "lines.csv"), arguments.model)

        options = "--items", folder / "items.csv", "--feedback", "amounts", "--model", arguments.model
        with Server(folder / "home", *options).ready() as server:
            rows = replay.as_feedback(lines)
            for step, part in enumerate(rows.iter_slices(-(-rows.height // REFITS))):
                for number, batch in enumerate(part.iter_slices(replay.BATCH)):
                    replay.post(server.http, batch, (step, number))
                status = refitted(server.http, seconds=1800)
                assert status["error"] is None, status

            print(f"{rows.height:,} rows, {REFITS} refits, {len(users):,} customers scored.\n")
            heading("nDCG@10", "One fit", "The service", "Difference")
            bought = pd.DataFrame(
                rows.filter(kind="purchase").select("user", "item").rows(), columns=["user", "item"]
            )
            is_new = test.merge(bought.drop_duplicates(), how="left", indicator=True)["_merge"] == "left_only"
            for label, include_seen in (("New to the customer", False), ("With repeats", True)):
                wanted = test if include_seen else test[is_new.to_numpy()]
                lists = (
                    fitted_lists(fitted, users, include_seen),
                    served_lists(server.http, users, include_seen),
                )
                once, served = (holdout().score_lists(wanted, one, 10)["ndcg"] for one in lists)
                row(label, f"{once:.4f}", f"{served:.4f}", f"{served / once - 1:+.1%}")


if __name__ == "__main__":
    main()
