"""What `fit` and `evaluate` report for the retail export, beside what the next four weeks really give.

The next four weeks are scored on the customers who were already known, and so is `fit`. `evaluate` also
counts newcomers, and has the known users as a slice.
"""

import argparse
import tempfile
from pathlib import Path

import likemind as lm
from benchmarks.common import heading, row
from benchmarks.scoring import score
from benchmarks.splits import write_split


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=[1, 2, 3], help="each is another date")
    heading("Data ends", "List", "`fit`", "`evaluate`", "`evaluate`, known users", "The next 28 days")
    for seed in parser.parse_args().seeds:
        with tempfile.TemporaryDirectory() as scratch:
            new, month = Path(scratch, "new"), Path(scratch, "month")
            write_split("shop-new", new, seed)
            write_split("shop-month", month, seed)
            data = lm.read(new / "train.csv")
            end = data.events.times.max().astype("datetime64[ns]").astype("datetime64[D]")
            auto, ease = lm.fit(data), lm.fit(data, "ease")

            def outcome(recommender, folder, **controls):
                recommender.recommend(**controls).write_csv(folder / "result.csv")
                return f"{score(folder, folder / 'result.csv')['ndcg']:.3f}"

            comparison = lm.compare(data, ["auto", "ease"])
            tables = comparison.table, comparison.slices.filter(slice="known users")
            for_auto = [f"{table.filter(model='auto')['ndcg'].item():.3f}" for table in tables]
            for_ease = [f"{table.filter(model='ease')['ndcg'].item():.3f}" for table in tables]
            together = auto.quality["repeats"]["together"]["auto"]
            row(end, "`auto`", f"{auto.quality['ndcg']['auto']:.3f}", *for_auto, outcome(auto, new))
            row(
                end,
                "`auto`, with repeats",
                f"{together:.3f}",
                "",
                "",
                outcome(auto, month, include_seen=True),
            )
            row(end, "`ease`", "", *for_ease, outcome(ease, new))


if __name__ == "__main__":
    main()
