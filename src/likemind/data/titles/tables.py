"""Matching the titles of one table to those of another, where nothing may be guessed."""

from collections.abc import Sequence

import polars as pl

from likemind.data.titles.spelling import normalize, year


class TitleIndex:
    """Finds the position of a title. Of several that fit equally well, the first wins."""

    def __init__(self, titles: pl.Series) -> None:
        self._titles = titles

    def find(self, names: pl.Series, forms: Sequence[str] = ("exact", "plain")) -> pl.Series:
        """The position of each name, or null. Titles of two different years never match."""
        found: list[int | None] = [None] * len(names)
        for form in forms:
            if None not in found:
                break
            positions: dict[str, dict[str | None, int]] = {}
            for position, (key, released) in enumerate(_keys(self._titles, form).iter_rows()):
                if key is not None:
                    positions.setdefault(key, {}).setdefault(released, position)
            for row, (key, released) in enumerate(_keys(names, form).iter_rows()):
                if found[row] is None and (years := positions.get(key)):
                    found[row] = years.get(released, years.get(None) if released else min(years.values()))
        return pl.Series(found, dtype=pl.UInt32)


def _keys(titles: pl.Series, form: str) -> pl.DataFrame:
    title = pl.first()
    key = title if form == "exact" else normalize(title).str.replace_all(" ", "").replace("", None)
    return titles.to_frame().select(key=key, year=year(title))
