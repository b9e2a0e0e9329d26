"""Why each item is in a list: its evidence, and the item that its reason may name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape

import numpy as np
import polars as pl

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Mask
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.kernels.arrays import Array
from likemind.kernels.pool import serial_blas
from likemind.models.base import Evidence
from likemind.models.fitted import FittedModel
from likemind.recommender.explain.reasons import Grounds, Reasons
from likemind.recommender.lists.sources import Lists, Source

TITLE_LENGTH = 100  # characters shown of the evidence's titles, where Polars would cut them at 30
ROUNDING = 1e-5  # of the numbers that a score is the sum of; single precision cannot tell less from 0


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why an item has its score.

    Attributes:
        reason: One sentence. An item or genre that it names is the first row of `evidence`.
        source: The model that gave the score, which may be a fall-back.
        score: `base` plus the evidence's column `contribution`.
        base: The part of the score that no row accounts for.
        evidence: One row for each item, neighbor or genre that bears on the score, the largest first. For
            an item of the user's own, its own row leads. `value` is null where the user gave no figure.
    """

    reason: str
    source: str
    score: float
    base: float
    evidence: pl.DataFrame

    def __repr__(self) -> str:
        with pl.Config(fmt_str_lengths=TITLE_LENGTH):
            return f"{self._summary}\n{self.evidence}" if self.evidence.height else self._summary

    def _repr_html_(self) -> str:
        with pl.Config(fmt_str_lengths=TITLE_LENGTH):
            table = self.evidence._repr_html_() if self.evidence.height else ""
        return f"<p>{escape(self._summary)}</p>{table}"

    @property
    def _summary(self) -> str:
        return f"{self.reason} (score {self.score:.4g}, from {self.source})"


def reasons_for(data: Dataset, sources: Sequence[Source], queries: Queries, lists: Lists) -> list[str]:
    """The reason of each listed item, row after row."""
    sentences = []
    for row in range(len(queries)):
        query = queries.slice(row, row + 1)
        listed = lists.numbers[row] >= 0
        items = lists.numbers[row, listed]
        places = lists.sources[row, listed]
        found = {
            grounds.item: grounds
            for place in np.unique(places)
            for grounds in _grounds(sources[place], query, items[places == place])
        }
        reasons = Reasons(data, query)
        sentences += [reasons.of(found[item]) for item in items.tolist()]
    return sentences


def explanation_of(data: Dataset, source: Source, query: Queries, item: int, score: float) -> Explanation:
    """The reason and the evidence for the score that a source gave one item."""
    (grounds,) = _grounds(source, query, np.array([item], np.int32))
    reason = Reasons(data, query).of(grounds)
    return Explanation(reason, source.name, score, float(grounds.evidence.base), _table(data, query, grounds))


@serial_blas()
def _grounds(source: Source, query: Queries, items: Array) -> list[Grounds]:
    fitted = source.fitted()
    history = query.histories
    used = set(history.items[history.used].tolist())
    # An item in the cart is a reason, whatever the user once thought of it.
    unfit = set() if source.name == "context" else set(history.items[_unfit_to_cite(history)].tolist())
    found = []
    for item, evidence in zip(items.tolist(), fitted.explain(query, items), strict=True):
        if item in used:
            found.append(Grounds(item, source.name, evidence, cited=item))
            continue
        evidence = _without_own_entry(evidence, item)
        leading = _leading_item(evidence)
        found.append(Grounds(item, source.name, evidence, cited=-1 if leading in unfit else leading))
    doubted = [place for place, grounds in enumerate(found) if grounds.cited not in (-1, grounds.item)]
    if doubted and isinstance(fitted, FittedModel):  # any other ranking is a plain sum over its evidence
        cited = np.array([found[place].cited for place in doubted])
        for place in np.compress(~_lowers(fitted, query, cited, items[doubted]), doubted):
            found[place] = found[place]._replace(is_decisive=False)
    return found


def _unfit_to_cite(history: Histories) -> Mask:
    """Dislikes, and other ratings in the lower half of the scale."""
    if history.scale.feedback != "ratings":
        return history.disliked
    return history.positions < 0.5


def _without_own_entry(evidence: Evidence, item: int) -> Evidence:
    """Owning a game that was never played is no reason to play it, so that part joins the base."""
    own = evidence.numbers == item
    if evidence.by != "items" or not own.any():
        return evidence
    return replace(
        evidence,
        contributions=np.where(own, 0, evidence.contributions),
        base=evidence.base + evidence.contributions[own].sum(),
    )


def _leading_item(evidence: Evidence) -> int:
    """The item that adds most to the score, or -1 if none adds more than rounding does."""
    if evidence.by != "items" or not len(evidence.numbers):
        return -1
    first = evidence.contributions.argmax()
    noise = ROUNDING * (abs(evidence.base) + np.abs(evidence.contributions).sum())
    return int(evidence.numbers[first]) if evidence.contributions[first] > noise else -1


def _lowers(fitted: FittedModel, query: Queries, removed: Array, items: Array) -> Mask:
    """Whether each item's score falls once the matching entry leaves the history."""
    query = fitted.readable(query)
    if len(query.histories.items) == 1:
        return np.ones(len(items), np.bool_)
    # Row 0 lacks nothing, and each further row lacks one of the removed items.
    lacking, row_of = np.unique(np.append(-1, removed), return_inverse=True)
    copies = query.take(np.zeros(len(lacking), np.int32))
    shortened = copies.keep(copies.histories.items != lacking[copies.histories.rows])
    scores = fitted.model.score(fitted.arrays, shortened).at(Cells.repeated(items, len(lacking)))
    scores = scores.reshape(len(lacking), len(items))
    lower: Mask = scores[row_of[1:], np.arange(len(items))] < scores[0]
    return lower


def _table(data: Dataset, query: Queries, grounds: Grounds) -> pl.DataFrame:
    evidence = grounds.evidence
    if evidence.by == "items":
        return _item_table(data, query, grounds)
    if evidence.by == "users":
        names = data.users.as_given[evidence.numbers].alias("user")
    else:
        names = pl.Series("genre", data.catalog.genres.names, pl.String)[evidence.numbers]
    figures = evidence.columns | {"contribution": evidence.contributions}
    table = names.to_frame().with_columns(**{name: column.astype(float) for name, column in figures.items()})
    return table.sort("contribution", descending=True, maintain_order=True)


def _item_table(data: Dataset, query: Queries, grounds: Grounds) -> pl.DataFrame:
    items = grounds.evidence.numbers
    contributions = grounds.evidence.contributions.astype(float)
    is_cited = items == grounds.cited
    order = np.lexsort((-contributions, ~is_cited))
    order = order[(contributions != 0)[order] | is_cited[order]]
    items = items[order]
    entries = query.histories.cells.find(np.array(0), items)
    stated = np.append(query.events.stated, np.nan)[entries]
    columns = [data.items.as_given[items].alias("item")]
    if data.catalog.has("title"):
        columns.append(data.catalog.table["title"][items])
    columns += [pl.Series("value", stated, nan_to_null=True), pl.Series("contribution", contributions[order])]
    return pl.DataFrame(columns)
