"""Titles as people type them: how many find the item meant, and what the index costs at 200,000 items.

Each set in typed_titles/ gives what was typed and the full title meant, or nothing where the catalog lacks
the item. The sets are model-labelled. Arguments name the parts to run: sets, `across` or `speed`.
`-v` lists the misses.
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import likemind as lm
from benchmarks.common import DATA, fastest, heading, row
from likemind.data.catalog import Catalog
from likemind.data.ids import Ids
from likemind.data.titles import Resolver, year

SETS = Path(__file__).parent / "typed_titles"
ABSENT_TITLES = 500  # the best known
LARGE_CATALOG = 200_000


def outcomes(name, catalogs):
    """Each typed title with the item that it found and the one meant. Either may be None."""
    for catalog, typed, title in pl.read_csv(SETS / f"{name}.csv").iter_rows():
        titles = catalogs[catalog].titles
        meant = titles.match([title or ""], guess=False).items[0]
        if title and meant < 0:
            sys.exit(f"The label {title!r} is not the title of exactly one item.")
        found = titles.match([typed], titles_first=True).items[0]
        yield typed, *(titles.label(item) if item >= 0 else None for item in (found, meant))


def accuracy(names, catalogs, verbose):
    heading("Set", "In the catalog", "Found", "Not in the catalog", "Wrong matches, of all")
    for name in names:
        results = list(outcomes(name, catalogs))
        present = [found == meant for _, found, meant in results if meant]
        wrong = [found not in (None, meant) for _, found, meant in results]
        shares = (f"{sum(marks)} ({np.mean(marks):.1%})" for marks in (present, wrong))
        row(name, len(present), next(shares), len(results) - len(present), next(shares))
        for typed, found, meant in results if verbose else ():
            if found != meant:
                print(f"    {typed!r} found {found!r}, and meant {meant!r}")


def across_catalogs(catalogs, verbose):
    """Labels that nobody chose: MovieLens keeps its ids between editions, and the store has later games."""
    older = lm.read(DATA / "ml-1m")
    films = catalogs["films"].catalog.table.select("title", id=catalogs["films"].items.text)
    films = films.with_columns(meant=older.items.find(films["id"]))
    shared = films.filter(pl.col("meant") >= 0)
    respelled = shared.filter(shared["title"] != older.catalog.table["title"].gather(shared["meant"]))
    later = films.filter(year(pl.col("title")) > "2001").head(ABSENT_TITLES)["title"]
    store = pl.read_csv(DATA / "steam" / "store.csv").filter(pl.col("release_date") >= "2017")
    games = store.top_k(ABSENT_TITLES, by="positive_ratings")["name"]
    played = lm.read(DATA / "steam" / "steam-200k.csv")
    trials = {
        "Films that the newer edition spells otherwise": (older, respelled["title"], respelled["meant"]),
        "Later films, with their years": (older, later, -1),
        "Later films, without their years": (older, later.str.replace(r" \(\d{4}\)$", ""), -1),
        "Later games": (played, games, -1),
    }
    heading("Names", "How many", "Found", "Wrong guesses")
    for label, (data, names, meant) in trials.items():
        found, guessed = data.titles.match(names)
        right = (found >= 0) & (found == np.asarray(meant))
        found_share = f"{right.mean():.1%}" if right.any() else ""
        row(label, len(names), found_share, f"{np.mean(guessed & ~right):.1%}")
        for place in np.flatnonzero(guessed & ~right).tolist() if verbose else ():
            print(f"    {names[place]!r} found {data.titles.label(found[place])!r}")


def speed(games):
    """On the store's titles, genres and tags, repeated with a distinguishing word."""
    copy = pl.int_range(pl.len()) // games.catalog.table.height
    table = games.catalog.table[np.arange(LARGE_CATALOG) % games.catalog.table.height].with_columns(
        title=pl.when(copy > 0).then(pl.format("{} mk{}", "title", copy)).otherwise("title")
    )
    ids = Ids(pl.int_range(LARGE_CATALOG, eager=True).cast(pl.String))
    titles = Resolver.of(ids, table, LARGE_CATALOG)
    heading(f"At {LARGE_CATALOG:,} items", "ms")
    for label, job in {
        "The first short form": lambda: titles.match(["gta v"]),
        "The rest": titles.build,
    }.items():
        start = time.perf_counter()
        job()
        row(label, f"{1000 * (time.perf_counter() - start):.0f}")
    grown = Ids(pl.concat([ids.text, pl.Series(["new"])]))
    added = pl.concat([table, Catalog(table).take(np.array([0])).table])
    # Answers are remembered, so each run takes another name.
    whole = iter(["portal 2", "half life 2", "terraria", "team fortress 2", "left 4 dead"])
    short = iter(["civ 5", "tf2", "l4d2", "witcher iii", "skyrim"])
    searches = iter(["co-op farming", "zombies", "portal", "half l", "civ 4"])
    jobs = {
        "An id": lambda: titles.match(["17"]),
        "A whole title": lambda: titles.match([next(whole)]),
        "A short form": lambda: titles.match([next(short)]),
        "A search": lambda: titles.search(next(searches), 10),
        "Indexing one new item": lambda: titles.revised(grown, added, np.array([LARGE_CATALOG])),
    }
    for label, job in jobs.items():
        row(label, f"{1000 * fastest(job)[0]:.3g}")


def main():
    parts = [part for part in sys.argv[1:] if part != "-v"] or ["development", "fresh", "across", "speed"]
    catalogs = {
        "games": lm.read(DATA / "steam" / "steam-200k.csv", items=DATA / "steam" / "store.csv"),
        "films": lm.read(DATA / "ml-latest-small"),
    }
    if names := [part for part in parts if part not in ("across", "speed")]:
        accuracy(names, catalogs, "-v" in sys.argv)
    if "across" in parts:
        across_catalogs(catalogs, "-v" in sys.argv)
    if "speed" in parts:
        speed(catalogs["games"])


if __name__ == "__main__":
    main()
