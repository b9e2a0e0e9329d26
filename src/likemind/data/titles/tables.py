"""Matching the titles of one table to those of another, where nothing may be guessed."""

import polars as pl

from likemind.data.titles.spelling import loose_key, normalize, words, year


class TitleIndex:
    """Finds the position of a title. Of several that fit equally well, the first wins."""

    def __init__(self, titles: pl.Series) -> None:
        self._titles = titles

    def find(self, names: pl.Series) -> pl.Series:
        """The position of each name, or null. Titles of two different years never match."""
        found: list[int | None] = [None] * len(names)
        for form in ("exact", "plain"):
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


def are_editions(titles: pl.Series, others: pl.Series) -> pl.Series:
    """Mark the titles that are one of the others, but for an edition, an article or a numeral's form."""
    ours, theirs = (
        side.to_frame().select(loose_key(words(pl.first()))).to_series() for side in (titles, others)
    )
    return ours.is_in(theirs.implode()).fill_null(False)


def _keys(titles: pl.Series, form: str) -> pl.DataFrame:
    title = pl.first()
    key = title if form == "exact" else normalize(title).str.replace_all(" ", "").replace("", None)
    return titles.to_frame().select(key=key, year=year(title))
