"""Files and tables become a Dataset."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from likemind.data.catalog import Catalog
from likemind.data.dataset import About, Dataset
from likemind.data.ids import Ids
from likemind.data.scale import Scale
from likemind.data.tidy import read_tidy

__all__ = ["read", "read_tidy"]


def read(source: Any, items: Any = None, **options: Any) -> Dataset:
    if isinstance(source, Dataset):
        return source
    about, catalog, ids = About(), Catalog.blank(0), pl.Series(dtype=pl.String)
    if isinstance(source, pl.DataFrame):
        rows = source
    else:
        path = Path(source)
        path = next((path / n for n in ("u.data", "ratings.dat", "ratings.csv") if (path / n).exists()), path)
        data = path.read_bytes().replace(b"::", b"\t")
        rows = pl.read_csv(data, has_header=data[:1].isalpha(), separator="\t" if b"\t" in data[:99] else ",")
        if (path.parent / "u.item").exists():
            films = [line.split("|") for line in (path.parent / "u.item").read_text("cp1252").splitlines()]
            names = [line.split("|")[0] for line in (path.parent / "u.genre").read_text().split()]
            genres = [[n for n, on in zip(names, f[5:], strict=True) if on == "1"] for f in films]
            ids = pl.Series([f[0] for f in films])
            catalog = Catalog(
                Catalog.blank(len(ids)).table.with_columns(
                    title=pl.Series([f[1] for f in films]), genres=pl.Series(genres)
                )
            )
    if rows.width == 5:
        rows = rows.select(pl.nth(0, 1), hours=pl.when(pl.nth(2) == "play").then(pl.nth(3)).otherwise(0))
    if rows.width == 2 or rows.columns[2] == "timestamp":
        rows = rows.select(pl.nth(0, 1), pl.lit(1).alias("event"), *rows.columns[2:])
    kind: Any = {"hours": "amounts", "plays": "amounts", "event": "events"}.get(rows.columns[2], "ratings")
    scale = Scale.of(
        kind, rows[:, 2].cast(pl.Float64).to_numpy(), rows.columns[2] if kind == "amounts" else ""
    )
    rows.columns = ["user", "item", "value", "time"][: rows.width]
    none = np.empty(0, np.int32)
    like = Dataset.from_pairs(
        Ids(ids.clear()), Ids(ids), none, none, np.empty(0), None, scale, catalog, about
    )
    return replace(read_tidy(rows, like), about=about)
