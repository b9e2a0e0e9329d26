"""What was typed, in the forms of the index."""

from functools import cache, lru_cache

import polars as pl

from likemind.data.titles import spelling

MOST_LETTERS = 300  # of a name; only an id or an exact title can be longer


def typed_forms(names: list[str]) -> pl.DataFrame:
    """Each `name` with its `year`, its `words`, and the words of its `other_names` in brackets.

    `plain` is the key of all its words. `core` and the key `loose` do without brackets and an edition.
    """
    return _forms_of_one(names[0]) if len(names) == 1 else _forms(names)


@lru_cache(64)
def _forms_of_one(name: str) -> pl.DataFrame:
    """One lookup asks for these several times."""
    return _forms([name])


def _forms(names: list[str]) -> pl.DataFrame:
    words, keys = _expressions()
    table = pl.LazyFrame({"name": pl.Series(names, dtype=pl.String)})
    return table.with_columns(**words).with_columns(**keys).collect()


@cache
def _expressions() -> tuple[dict[str, pl.Expr], dict[str, pl.Expr]]:
    """Putting these together takes longer than running them on a few names."""
    name = pl.col("name").str.head(MOST_LETTERS)
    words = {
        "year": spelling.year(name).cast(pl.Int32),
        "words": spelling.words(name),
        "core": spelling.words(spelling.without_brackets(name)),
        "other_names": spelling.in_brackets(name).list.eval(spelling.words(pl.element())),
    }
    keys = {
        "plain": spelling.plain_key(pl.col("words")),
        "loose": spelling.loose_key(pl.col("core")),
        "core": spelling.without_edition(pl.col("core")),
    }
    return words, keys
