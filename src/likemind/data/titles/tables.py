"""Matching the titles of one table to those of another, where nothing may be guessed."""

import polars as pl

from likemind.data.ids import first_positions
from likemind.data.titles.spelling import loose_key, normalize, words, year


def find_titles(names: pl.Series, titles: pl.Series) -> pl.Series:
    """The position of each name among the titles, or null. Titles of two different years never match.

    The very same text wins, and then the same letters and year, and then those with a year on one side only.
    Of several titles that fit equally well, the first wins.
    """
    exact = first_positions(names, titles)
    if not exact.has_nulls():
        return exact
    ours = _letters_and_year(names)
    theirs = _letters_and_year(titles)
    same_year = first_positions(ours["dated"], theirs["dated"])
    undated_title = first_positions(ours["letters"], theirs["dated"])
    undated_name = first_positions(ours["dated"], theirs["letters"])
    return pl.select(pl.coalesce(exact, same_year, undated_title, undated_name)).to_series()


def are_editions(titles: pl.Series, others: pl.Series) -> pl.Series:
    """Mark the titles that are one of the others, but for an edition, an article or a numeral's form."""
    ours, theirs = (
        side.to_frame().select(loose_key(words(pl.first()))).to_series() for side in (titles, others)
    )
    return ours.is_in(theirs.implode()).fill_null(False)


def _letters_and_year(titles: pl.Series) -> pl.DataFrame:
    """Each title's `letters`, and those `dated` with its year if it has one."""
    title = pl.col("title")
    letters = normalize(title).str.replace_all(" ", "", literal=True).replace("", None)
    keys = titles.cast(pl.String).to_frame("title").select(letters=letters, year=year(title))
    return keys.with_columns(dated=pl.col("letters") + (" " + pl.col("year")).fill_null(""))
