"""How long the heaviest MovieLens 1M user's page takes over loopback, and a search of 100,000 titles.

An argument names the model, in place of auto.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import likemind as lm
from benchmarks.common import DATA, heading, row
from likemind.recommender.search import search
from tests.server.running import Server

TITLES, REPEATS = 100_000, 30
VIEWS = {
    "Best": "",
    "Best, one genre, with variety": "?genre=Comedy&variety=0.5",
    "Viewers like you": "?view=neighbors",
    "By genre": "?view=genres",
}
QUERIES = {
    "one letter": "s",
    "a few words": "the elder scr",
    "a typo": "civilizaton",
    "three typos": "countr strkie globl",
    "no match": "qwxzqwxz",
}


def report(name, call):
    """The first call fits or indexes what it needs, so it is shown apart."""
    times = []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    row(name, f"{np.median(times[1:]):.1f}", f"{max(times[1:]):.1f}", f"{times[0]:.0f}")


def profile(model):
    data = lm.read(DATA / "ml-1m")
    heaviest = int(data.histories.lengths.argmax())
    with tempfile.TemporaryDirectory() as home:
        (lm.load(model) if Path(model).is_file() else lm.fit(data, model)).save(Path(home, "model.likemind"))
        server = Server(Path(home), Path(home, "model.likemind"))
        try:
            http, page = server.ready().http, f"/users/{data.users.text[heaviest]}"
            for view, query in VIEWS.items():
                name = f"Profile of {data.histories.lengths[heaviest]:,} ratings, {model}: {view}"
                report(name, lambda query=query: http.get(page + query).raise_for_status())
        finally:
            server.stop()


def searching():
    """The Steam store's titles, made up to 100,000 with random runs of their own words."""
    random, real = np.random.default_rng(0), pl.read_csv(DATA / "steam" / "store.csv")["name"]
    words = real.str.split(" ").explode().to_numpy()
    made = [" ".join(random.choice(words, random.integers(2, 6))) for _ in range(TITLES - len(real))]
    items = pl.DataFrame({"item": np.arange(TITLES), "title": [*real, *made]})
    events = pl.DataFrame({"user": random.integers(0, 10_000, TITLES), "item": items["item"]})
    recommender = lm.fit(lm.read(events, items=items), "popular")
    for kind, query in QUERIES.items():
        report(f"Search of {TITLES:,} titles: {kind}", lambda query=query: search(recommender, query, 10))


if __name__ == "__main__":
    heading("Request", "Median ms", "Slowest ms", "First ms")
    searching()
    profile(sys.argv[1] if sys.argv[1:] else "auto")
