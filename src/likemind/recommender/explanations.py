"""A model's evidence, put into a sentence and a table."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.histories import Histories
from likemind.kernels.arrays import Array
from likemind.models.base import Evidence
from likemind.recommender.words import TIME_UNITS, Words


@dataclass(frozen=True)
class Explanation:
    """Why an item has its score: `base` plus the evidence's column `contribution`."""

    reason: str
    source: str
    score: float
    base: float
    evidence: pl.DataFrame

    def __str__(self) -> str:
        return f"{self.reason}\n{self.evidence}" if self.evidence.height else self.reason


def title_of(data: Dataset, item: int) -> str:
    """A bare number gets a noun, or a sentence would read "you chose 51"."""
    title, id = data.catalog.table["title"][item], data.items.text[item]
    return str(title or (f"{Words.of(data).item} {id}" if id.isdigit() else id))


def reason(data: Dataset, history: Histories, item: int, evidence: Evidence) -> str:
    words, contributions = Words.of(data), evidence.contributions
    liked, more = ("liked", "higher") if words.ratings else (words.used, "more")
    if evidence.cited >= 0:
        value = history.values[np.searchsorted(history.items, evidence.cited)]
        title, amount = title_of(data, evidence.cited), _how_much(data, words, value)
        # The typical value also stands in for a bare "like", so it is never quoted.
        if value == data.scale.typical and data.scale.feedback != "events":
            return f"Because you like {title}"
        if words.ratings and title[-1:].isdigit():
            amount = f" ({amount.strip()})"  # not "Apollo 13 5 stars"
        return f"Because you {words.used} {title}{amount}"
    if evidence.by == "users" and "rating" in evidence.columns:
        above, who = (contributions > 0).sum(), words.users(evidence.among)
        if (evidence.columns["similarity"] < 0).any():
            return f"{above} of the {who} whose taste says most about yours point above your usual"
        return f"{above} of {who} like you {words.used} it {more} than their usual"
    if evidence.by == "users" and (fans := _liked_by(data, evidence.numbers, item).sum()):
        return f"{fans} of the {words.users(evidence.among)} most like you {liked} it"
    if evidence.by == "genres" and (contributions > 0).any():
        genre = data.catalog.genres.names[evidence.numbers[contributions.argmax()]]
        return f"Because you {words.used} {genre} {words.item}s {more} than others"
    if len(contributions) or evidence.by == "genres":
        return "From your history as a whole"
    if data.like_counts[item]:
        return f"Popular: {words.users(data.like_counts[item])} {liked} it"
    return "Among the few left to offer" if data.popularity[item] else "New in the catalog"


def _how_much(data: Dataset, words: Words, value: float) -> str:
    if words.ratings:
        return f" {words.value(value)}" if words.unit else f" {words.value(value)} out of {data.scale.high:g}"
    if data.scale.feedback == "events" or not words.unit:
        return ""
    return f" for {words.value(value)}" if words.unit in TIME_UNITS else f" ({words.value(value)})"


def evidence_table(data: Dataset, history: Histories, evidence: Evidence) -> pl.DataFrame:
    """The contributions, largest first."""
    numbers = evidence.numbers
    if evidence.by == "items":
        names = {"item": data.items.as_given[numbers]}
        if data.catalog.has("title"):
            names["title"] = data.catalog.table["title"][numbers]
        names["value"] = pl.Series(history.values[np.searchsorted(history.items, numbers)])
    elif evidence.by == "users":
        names = {"user": data.users.as_given[numbers]}
    else:
        names = {"genre": pl.Series(data.catalog.genres.names)[numbers]}
    figures = evidence.columns | {"contribution": evidence.contributions}
    table = pl.DataFrame(names | {name: column.astype(np.float64) for name, column in figures.items()})
    if evidence.by == "items":
        table = table.filter(pl.col("contribution") != 0)
    return table.sort("contribution", descending=True, maintain_order=True)


def _liked_by(data: Dataset, users: Array, item: int) -> Mask:
    theirs = data.histories.take(users)
    return data.scale.liked(theirs.values[theirs.items == item])
