"""Matching titles as people write them: "the matrix" is "Matrix, The (1999)"."""

from collections.abc import Sequence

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


def _keys(titles: pl.Series) -> pl.DataFrame:
    """Ever looser forms of each title. The last does without an article and other names in brackets."""
    title = pl.col("exact")
    short = normalize(title.str.replace_all(r"\s\([^)]*\)", "")).str.replace(r"^(?:the|an?) ", "")
    forms = {"plain": normalize(title), "short": short.str.replace_all(" and ", " ")}
    keys = {name: form.str.replace_all(" ", "").replace("", None) for name, form in forms.items()}
    return titles.to_frame("exact").with_columns(year=year(title), **keys)


class TitleIndex:
    """Finds the position of a title. Of several that fit equally well, the first wins."""

    def __init__(self, titles: pl.Series) -> None:
        self._titles = titles
        self._keys = _keys(titles).with_row_index("position")

    def find(self, names: pl.Series, forms: Sequence[str] = ("exact", "plain", "short")) -> pl.Series:
        """The position of each name, or null. Titles of two different years never match."""
        wanted = _keys(names).with_row_index("name")
        found = pl.repeat(None, len(names), dtype=pl.UInt32, eager=True)
        for form in forms:
            known = self._keys.group_by(form, theirs="year").agg(pl.col("position").min())
            best = (
                wanted.join(known, on=form)
                .filter((pl.col("year") == pl.col("theirs")).fill_null(True))
                .sort(pl.col("year").ne_missing(pl.col("theirs")), "position")
                .unique("name", keep="first")
            )
            found = found.fill_null(found.clear(len(names)).scatter(best["name"], best["position"]))
        return found

    def near(self, names: pl.Series) -> list[list[str]]:
        """Up to three titles that each name may have meant."""
        from rapidfuzz import fuzz, process

        known = self._keys["plain"].to_list()
        return [
            [
                self._titles[at]
                for *_, at in process.extract(key, known, scorer=fuzz.ratio, limit=3, score_cutoff=60)
            ]
            for key in _keys(names)["plain"].str.head(200)
        ]
