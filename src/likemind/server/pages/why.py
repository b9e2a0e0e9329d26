"""The Why? page: one card's evidence in plain words and the data's units, and then its exact arithmetic."""

from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from likemind.charts import number, percent
from likemind.data.cells import Cells
from likemind.recommender import Explanation
from likemind.recommender.explain.explanations import explanation_of
from likemind.recommender.explain.user_actions import UserActions
from likemind.recommender.explain.words import counted
from likemind.server.pages.profile import LIST, Profile
from likemind.server.pages.site import Item, url

LEADING = 5  # rows that are put in plain words
WEIGHTIEST = 30  # rows of the arithmetic, before the rest are summed
AGAINST = 3  # items named as counting against


class Factor(NamedTuple):
    """One row in plain words: what it is, what is known of it, and how much it does."""

    name: str
    url: str
    facts: str
    size: float  # of its bar
    effect: str


class Estimate(NamedTuple):
    """How the card's predicted figure comes about, in the data's unit."""

    start: str
    change: str
    result: str
    is_clipped: bool


@dataclass
class Why:
    """The evidence for one item of a profile."""

    profile: Profile
    item: Item
    item_number: int
    explanation: Explanation

    @classmethod
    def of(cls, profile: Profile) -> Self:
        """Explain the item that the address names, by the source that listed it, if it is listed."""
        site = profile.site
        recommender = profile.recommender
        wanted = site.data.titles.require(profile.choices.why, hidden=recommender.hidden)
        item = site.item(wanted)
        query = profile.asked.queries
        plan = recommender.plan(**profile.controls)
        lists = plan.lists(query, LIST)
        listed = lists.numbers == wanted
        if listed.any():
            source = plan.sources[lists.sources[listed].item()]
            score = lists.scores[listed].item()
            return cls(profile, item, wanted, explanation_of(site.data, source, query, wanted, score))
        return cls(profile, item, wanted, recommender.explain(profile.asked, item.id))

    @property
    def by(self) -> str:
        """What a row is: "item", "genre", "user", or "neighbor" for a user whose own figure counts."""
        columns = self.explanation.evidence.columns
        return "neighbor" if "rating" in columns else columns[0]

    @property
    def score_is_rating(self) -> bool:
        """Whether the model ranks by the figure that it predicts."""
        recommender = self.profile.recommender
        model = recommender.ranker.model
        return model.predicts and model.personal and self.explanation.source == recommender.model.name

    @cached_property
    def estimate(self) -> Estimate | None:
        """None where the card shows no prediction."""
        site = self.profile.site
        scale = site.data.scale
        items = np.array([self.item_number], np.int32)
        (prediction,) = self.profile.predictions(items)
        if prediction is None:
            return None
        if self.score_is_rating:
            start, end = self.explanation.base, self.explanation.score
        else:
            recommender = self.profile.recommender
            stranger = recommender.queries_for(history=[]).queries
            start, end = (
                float(recommender.ratings(query, Cells.repeated(items, 1)).values[0])
                for query in (stranger, self.profile.asked.queries)
            )
        lowest, highest = scale.to_rating(np.array([scale.low, scale.high]))
        return Estimate(
            f"{start:.2f} {site.words.unit}".rstrip() if site.words.ratings else self.in_units(start),
            self._change(end - start),
            site.words.value(prediction),
            is_clipped=not lowest <= end <= highest,
        )

    def in_units(self, rating: float) -> str:
        """A figure of the model's scale as stars or hours, unclipped so that the arithmetic holds."""
        site = self.profile.site
        return site.words.value(rating if site.words.ratings else site.data.scale.low * exp(rating))

    def _change(self, difference: float) -> str:
        """A difference of ratings, or the factor that a difference of logarithms stands for."""
        if self.profile.site.words.ratings:
            return f"{'+' if round(difference, 2) >= 0 else ''}{number(difference, 2)}"
        factor = exp(difference)
        return f"\N{MULTIPLICATION SIGN}\N{NO-BREAK SPACE}{number(factor, 1 if factor >= 10 else 2)}"

    # In plain words

    @property
    def factors(self) -> list[Factor]:
        """The leading rows. Shares are of all that speaks for the item, and add up to the whole."""
        evidence = self.explanation.evidence
        if self.by == "genre":
            return [
                Factor(genre, "", "", contribution, self._change(contribution))
                for genre, contribution in evidence["genre", "contribution"].rows()
            ]
        if self.by == "neighbor":
            factors = [self._neighbor(row) for row in evidence.head(LEADING).to_dicts()]
            if len(rest := evidence["contribution"][LEADING:]):
                total = float(rest.sum())
                factors.append(Factor(self._others(len(rest)), "", "", total, self._change(total)))
            return factors
        in_favor = evidence.filter(pl.col("contribution") > 0)
        in_favor = in_favor.with_columns(share=pl.col("contribution") / pl.col("contribution").sum())
        describe = self._item if self.by == "item" else self._user
        factors = [describe(row) for row in in_favor.head(LEADING).to_dicts()]
        if len(rest := in_favor["share"][LEADING:]):
            factors.append(_share(self._others(len(rest)), "", "", float(rest.sum())))
        return factors

    @property
    def against(self) -> list[Item]:
        """The items of the history that take most from the score."""
        if self.by != "item":
            return []
        evidence = self.explanation.evidence
        noticeable = pl.col("contribution") < -0.1 * pl.col("contribution").abs().max()
        return self.profile.site.items_by_id(evidence.filter(noticeable)["item"].reverse().head(AGAINST))

    def _item(self, row: dict[str, Any]) -> Factor:
        site = self.profile.site
        item = int(site.data.items.find([row["item"]])[0])
        facts = UserActions(site.words, self.profile.asked.queries.events).sentence(item)
        return _share(site.item(item).title, url("items", row["item"]), facts, row["share"])

    def _user(self, row: dict[str, Any]) -> Factor:
        site = self.profile.site
        theirs = site.record_of(row["user"])
        facts = [f"{row['similarity']:.0%} alike"]
        if site.has_figures:
            facts += map(site.words.value, theirs.values[theirs.items == self.item_number])
        return _share(self._name(row["user"]), url("users", row["user"]), ", ".join(facts), row["share"])

    def _neighbor(self, row: dict[str, Any]) -> Factor:
        facts = f"{self.in_units(row['rating'])}, against a usual {self.in_units(row['mean'])}"
        if row["similarity"] < 0:
            facts += ", with the opposite of your taste"
        effect = self._change(row["contribution"])
        return Factor(self._name(row["user"]), url("users", row["user"]), facts, row["contribution"], effect)

    def _others(self, count: int) -> str:
        words = self.profile.site.words
        return counted(count, f"other {words.item if self.by == 'item' else words.user}")

    def _name(self, user: object) -> str:
        return f"{self.profile.site.words.user.capitalize()} {user}"

    # The arithmetic

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The weightiest rows in their order. A neighbor table is shown whole."""
        evidence = self.explanation.evidence
        if self.by == "neighbor":
            return evidence
        return evidence.filter(pl.col("contribution").abs().rank("ordinal", descending=True) <= WEIGHTIEST)

    @property
    def totals(self) -> list[tuple[str, float]]:
        """What follows the rows, and last the score that they all add up to."""
        explanation = self.explanation
        totals = []
        if left_out := explanation.evidence.height - self.rows.height:
            rest = float(explanation.evidence["contribution"].sum()) - float(self.rows["contribution"].sum())
            totals.append((f"{left_out:,} more", rest))
        if explanation.base:
            label = {"neighbor": "Your mean", "genre": "Intercept"}.get(
                self.by, "Base, which no row accounts for"
            )
            totals.append((label, explanation.base))
        return [*totals, ("Score", explanation.score)]

    @property
    def decimals(self) -> int:
        """Enough for the largest contribution to show two digits, and at least three."""
        largest = np.abs(self.rows["contribution"].to_numpy()).max(initial=0)
        return 3 if largest >= 0.02 else 5 if largest >= 0.0002 else 7


def _share(name: str, address: str, facts: str, share: float) -> Factor:
    return Factor(name, address, facts, share, percent(share))
