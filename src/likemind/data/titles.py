"""Matching titles as people write them: "the matrix" is "Matrix, The (1999)"."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import polars as pl

_YEAR = r"\(((?:18|19|20)\d\d)\)\s*$"
_ARTICLES = "the|an?|l[aeo]s?|l'|el|il|der|die|das"


def normalize(title: pl.Expr) -> pl.Expr:
    """Lower-case words, the article first, without accents, punctuation, trademark signs or the year."""
    return (
        title.str.replace_all(r"(?i)[™®©]|\((?:tm|r)\)", "")
        .str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace(_YEAR, "")
        .str.replace(rf"^([^(]+?), ({_ARTICLES})\s*($|[(:])", "${2} ${1} ${3}")
        .str.replace_all(r"[\u0300-\u036f'\u2019]", "")
        .str.replace_all(r"[^\p{L}\p{N}\p{M}]+", " ")
        .str.strip_chars()
    )


def year(title: pl.Expr) -> pl.Expr:
    return title.str.extract(_YEAR)


def _key(form: str) -> pl.Expr:
    """Ever looser forms of a title. The last does without an article and other names in brackets."""
    title = pl.first()
    if form == "exact":
        return title
    if form == "plain":
        words = normalize(title)
    else:
        words = normalize(title.str.replace_all(r"\s\([^)]*\)", "")).str.replace_all(
            r"^(?:the|an?) | and ", ""
        )
    return words.str.replace_all(" ", "").replace("", None)


def alike(titles: pl.Series, others: pl.Series) -> pl.Series:
    """Whether each title is, loosely, the one beside it. Null where either is missing."""
    one, other = (side.to_frame().select(_key("short")).to_series() for side in (titles, others))
    return one == other


class TitleIndex:
    """Finds the position of a title. Of several that fit equally well, the first wins."""

    def __init__(self, titles: pl.Series) -> None:
        self._titles = titles
        self._forms: dict[str, dict[str, dict[str | None, int]]] = {}

    def _positions(self, form: str) -> dict[str, dict[str | None, int]]:
        """By key, and then by year."""
        if form not in self._forms:
            positions: dict[str, dict[str | None, int]] = {}
            for at, (key, released) in enumerate(_keys(self._titles, form)):
                if key is not None:
                    positions.setdefault(key, {}).setdefault(released, at)
            self._forms[form] = positions
        return self._forms[form]

    def find(self, names: pl.Series, forms: Sequence[str] = ("exact", "plain", "short")) -> pl.Series:
        """The position of each name, or null. Titles of two different years never match."""
        found: list[int | None] = [None] * len(names)
        for form in forms:
            if None not in found:
                break
            positions = self._positions(form)
            for at, (key, released) in enumerate(_keys(names, form)):
                if found[at] is None and (years := positions.get(key)):
                    found[at] = years.get(released, years.get(None) if released else min(years.values()))
        return pl.Series(found, dtype=pl.UInt32)

    @cached_property
    def _words(self) -> pl.Series:
        return self._titles.to_frame().select(" " + normalize(pl.first()) + " ").to_series()

    def near(self, names: pl.Series) -> list[list[str]]:
        """Up to three titles that each name may have meant: those that hold it, then look-alikes."""
        from rapidfuzz import fuzz, process

        positions, near = self._positions("short"), []
        known, phrases = list(positions), names.to_frame().select(normalize(pl.first())).to_series()
        for (key, _), phrase in zip(_keys(names, "short"), phrases, strict=True):
            holding = self._words.str.contains(f" {phrase} ", literal=True).arg_true().head(6 if key else 0)
            alike = process.extract((key or "")[:200], known, scorer=fuzz.ratio, limit=3, score_cutoff=60)
            found = [*holding, *(at for other, *_ in alike for at in positions[other].values())]
            titles, distinct = self._titles[found], dict[Any, str]()  # a title and its id are one suggestion
            for spelling, title in zip(_keys(titles, "plain"), titles, strict=True):
                distinct.setdefault(spelling, title)
            near.append(list(distinct.values())[:3])
        return near


def _keys(titles: pl.Series, form: str) -> list[tuple[Any, ...]]:
    return titles.to_frame().select(key=_key(form), year=year(pl.first())).rows()
