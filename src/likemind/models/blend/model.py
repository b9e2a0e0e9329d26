"""Several models combined: some members generate candidates, and a small network ranks them.

To score, `candidates.py` gathers the members' best items, `features.py` describes them, and `ranking.py` puts
them in the order of the network of `mlp.py`. To fit, the members learn from a part of the data, `training.py`
labels their candidates by the rest and teaches the network, and the members then learn from all of it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import field_serializer, field_validator

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import DAY, Indices
from likemind.data.queries import Queries
from likemind.data.splits import Fold, Holdout, period_length, usual_holdout, validation_folds
from likemind.kernels.arrays import Array
from likemind.kernels.pool import parallel_map, row_blocks
from likemind.models.base import Arrays, Evidence, Model, get_model, setting
from likemind.models.blend import mlp
from likemind.models.blend.candidates import plan_generators
from likemind.models.blend.clock import Clock, usual_gaps
from likemind.models.blend.features import FeatureCollector
from likemind.models.blend.folds import FoldGroup, grouped
from likemind.models.blend.item_features import item_features
from likemind.models.blend.ranking import Ranking
from likemind.models.blend.training import (
    Examples,
    Outcomes,
    Sampling,
    make_examples,
    miss_share,
    train_copies,
)
from likemind.models.core.scores import Scores
from likemind.models.ease import EASE
from likemind.models.fitted import FittedModel
from likemind.models.trending import last_time
from likemind.models.user_knn import UserKNN

ASKED_USERS = 10_000  # in each fold
FEWEST_HITS = 100  # for a network to learn what a repeat or a discovery looks like
WEIGHT_DECAY = 0.05
PERIOD_CAUTION = 5  # times fewer steps, and more weight decay, where folds are periods
LONG_HISTORY = 400  # past this no one item matters much, and the neighbors give the evidence

# What stands in for a network that had too few hits to learn from, where repeats must still be ranked:
# an item is as likely as its share of the user's baskets, and a discovery less so than any habit.
UNTRAINED = {
    "repeats": mlp.linear({"pair.frequency_logit": 1}, bias=0),
    "discoveries": mlp.linear({"member.0.relative": 1}, bias=-4.5),
}

FoldExamples = dict[str, list[Examples]]  # for each network by its name, one for each block of users


class FoldJob(NamedTuple):
    """Folds to make examples of.

    Attributes:
        group: The training data and the held-out users.
        fitted: The arrays of the members that are already fitted on it, by their place.
        miss_share: The share of the misses to learn from.
        whole: Whether to keep the other misses too, so that lists can be measured.
    """

    group: FoldGroup
    fitted: Arrays
    miss_share: float
    whole: bool = False


class Blend(Model):
    """A two-stage recommender.

    The first members generate candidates. A network then reads each member's score, set against the user's
    other candidates, with features of the item and the user. It learns from events held back from the members
    which candidates get taken up. Where users take items again, a second network ranks their own items.
    """

    name = "blend"

    members: tuple[Model, ...] = setting(
        ("graph", "user-knn", "als"), "The models to combine, as a,b,c", min_length=1, validate_default=True
    )
    rounds: int = setting(3, "How many times to hold items back", ge=1)
    steps: int = setting(2000, "The most steps of learning", ge=1)
    holdout: Holdout | None = setting(None, "What to learn to predict: random, last-basket or latest-period")
    time_unit: float | None = setting(None, "Days that features of time count in; 0 is none of them", ge=0)
    seed: int = setting(0, "Seed of the held-out parts and of the network", ge=0)

    @field_validator("members", mode="before")
    @classmethod
    def _from_names(cls, members: Any) -> list[Model]:
        members = members.split(",") if isinstance(members, str) else members
        return [get_model(**one) if isinstance(one, dict) else get_model(one) for one in members]

    @field_serializer("members")
    def _to_specs(self, members: tuple[Model, ...]) -> list[dict[str, Any]]:
        return [member.spec() for member in members]

    def __str__(self) -> str:
        return f"blend({', '.join(member.name for member in self.members)})"

    def resolve_defaults(self, data: Dataset) -> Self:
        holdout = self.holdout or usual_holdout(data.events)
        time_unit = _time_unit(data, holdout) / DAY if self.time_unit is None else self.time_unit
        members = [member.resolve_defaults(data) for member in self.members]
        return self.with_params(members=members, holdout=holdout, time_unit=time_unit)

    def memory(self, data: Dataset) -> float:
        return sum(member.memory(data) for member in self.members)

    def cost(self, data: Dataset, n_queries: int) -> float:
        return sum(member.cost(data, n_queries) for member in self.members) * (1 + self.rounds)

    def missing_requirement(self, data: Dataset) -> str | None:
        if self.holdout == "latest-period" and data.events.times is None:
            return "a column of times"
        return next(filter(None, (member.missing_requirement(data) for member in self.members)), None)

    def fit(self, data: Dataset) -> Arrays:
        folds = validation_folds(data, self.holdout or "random", ASKED_USERS, self.seed)
        groups = list(grouped(islice(folds, self.rounds), self.holdout))
        share = miss_share(groups[0].folds[0]) if groups else 1
        already_fitted = self.fit_incremental(groups)
        examples = [
            self.examples(FoldJob(group, fitted, share))
            for group, fitted in zip(groups, already_fitted, strict=True)
        ]
        copies = self.train(examples, share, repeats=self.ranks_repeats(data))
        return self.with_networks(data, copies, already_fitted[0] if groups else {})

    def refit(self, arrays: Arrays, data: Dataset, earlier_items: Indices) -> Arrays:
        """The members learn from the new data, and the networks stay."""
        members = {
            place: member.refit(fitted, data, earlier_items)
            for member, (place, fitted) in zip(self.members, arrays["members"].items(), strict=True)
        }
        return self._first_stage(data, members) | {"networks": arrays["networks"]}

    def ranks_repeats(self, data: Dataset) -> bool:
        """Whether the items of a user's own history get a network of their own."""
        return bool(self.time_unit) and data.events.has_repeats

    def fit_incremental(self, groups: Sequence[FoldGroup]) -> list[Arrays]:
        """For each group of folds, the arrays of the members that are slow to fit, by their place.

        Each fold by time lies within the one before it. So a member is fitted on the last, and then only
        goes on learning, and never has seen a fold's targets. Random folds allow no such thing.
        """
        slow = [
            place
            for place, member in enumerate(self.members)
            if member.incremental and self.holdout != "random"
        ]
        by_group: list[Arrays] = []
        fitted: Arrays = {}
        for group in reversed(groups):
            fitted = {str(place): self._fit_member(place, group.train, fitted) for place in slow}
            by_group.insert(0, fitted)
        return by_group

    def examples(self, job: FoldJob) -> FoldExamples:
        """Fit the members on a group's training data, and label the candidates of its folds' users."""
        train = job.group.train
        members = {
            str(place): job.fitted.get(str(place)) or self._fit_member(place, train, {})
            for place in range(len(self.members))
        }
        arrays = self._first_stage(train, members)
        networks = _network_names(self.ranks_repeats(train))
        blocks = [block for fold in job.group.folds for block in self._label(fold, arrays, networks, job)]
        return dict(zip(networks, map(list, zip(*blocks, strict=True)), strict=False))

    def _label(self, fold: Fold, arrays: Arrays, networks: list[str], job: FoldJob) -> list[list[Examples]]:
        """For each block of a fold's users, the examples of each network."""
        targets = fold.discoveries_and_repeats
        disliked = fold.targets.cells.keep(fold.targets.disliked)
        known = fold.queries.keep(fold.train.popularity[fold.queries.histories.items] > 0)
        rows = np.flatnonzero((targets.lengths > 0) & (known.histories.lengths > 0))
        if not len(rows):
            return []
        queries = known.take(rows)

        def label_block(start: int, stop: int) -> list[Examples]:
            features = self._collector(arrays, queries.slice(start, stop))
            outcomes = Outcomes(targets.take(rows[start:stop]), disliked.take(rows[start:stop]))
            random = np.random.default_rng([self.seed, start, len(fold.queries.events.items)])
            sampling = Sampling(job.miss_share, random, job.whole)
            made = [
                make_examples(features, outcomes, sampling, own_items=name == "repeats") for name in networks
            ]
            return [part._replace(rows=rows[start + part.rows]) for part in made]

        return parallel_map(label_block, row_blocks(queries.events.indptr, row_cost=100), "Scoring")

    def train(
        self, folds: Sequence[FoldExamples], miss_share: float, *, repeats: bool
    ) -> dict[str, list[Arrays]]:
        """The copies of each network that there is enough to learn for."""
        schedule = mlp.Schedule(self.steps, WEIGHT_DECAY)
        if self.holdout == "latest-period":
            # All users of a fold share one period, and longer training would learn by heart what sold in it.
            schedule = mlp.Schedule(math.ceil(self.steps / PERIOD_CAUTION), WEIGHT_DECAY * PERIOD_CAUTION)
        fewest_hits = FEWEST_HITS if repeats else 1
        networks = {}
        for name in _network_names(repeats):
            parts = [part for fold in folds for part in fold.get(name, [])]
            hits = sum(int(part.hits.sum()) for part in parts)
            copies = train_copies(parts, miss_share, schedule, self.seed) if hits >= fewest_hits else []
            if copies:
                networks[name] = copies
            elif repeats:
                networks[name] = [UNTRAINED[name]]
        return networks

    def with_networks(self, data: Dataset, copies: dict[str, list[Arrays]], earlier: Arrays) -> Arrays:
        """The arrays of the whole blend: its members fitted on all the data, under these networks.

        The members that `earlier` has arrays for go on from those.
        """
        members = {str(place): self._fit_member(place, data, earlier) for place in range(len(self.members))}
        networks = {name: mlp.averaged(same) for name, same in copies.items()}
        return self._first_stage(data, members) | {"networks": networks}

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        if (place := self._sole_member(arrays, queries)) is not None:
            return self.members[place].score(arrays["members"][str(place)], queries)
        return self.ranking(arrays, queries)

    def ranking(self, arrays: Arrays, queries: Queries) -> Ranking:
        """The scores of a blend that has networks."""
        return Ranking(self._collector(arrays, queries), arrays["networks"])

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """The members' contributions, each times the network's gradient for that member.

        So a contribution is the rate at which the score grows with that entry's vote. For an item of the
        user's own, its entry also has what their past with it adds to its chance as a discovery.
        """
        if (place := self._sole_member(arrays, query)) is not None:
            return self.members[place].explain(arrays["members"][str(place)], query, items)
        history = query.histories
        places = self._explaining_members(len(history.items))
        if not places:
            return super().explain(arrays, query, items)
        ranking = self.ranking(arrays, query)
        wanted = Cells.repeated(items, 1)
        scored = ranking.features.score(wanted)
        as_discoveries = ranking.probabilities("discoveries", scored)
        scores = ranking.at(wanted) if "repeats" in ranking.networks else as_discoveries
        gradients = ranking.gradients(scored)[places]
        seen = ranking.features.without_dislikes
        of_members = [self.members[at].explain(arrays["members"][str(at)], seen, items) for at in places]
        evidence = []
        for column, parts in enumerate(zip(*of_members, strict=True)):
            contributions = gradients[:, column] @ np.array([part.contributions for part in parts])
            if parts[0].by == "items":
                contributions[parts[0].numbers == items[column]] += scores[column] - as_discoveries[column]
            base = float(scores[column] - contributions.sum())
            evidence.append(replace(parts[0], contributions=contributions, base=base))
        dislikes = ranking.features.dislikes
        if dislikes is None:
            return evidence
        return dislikes.added_to(evidence, items, scores, ranking.features.norms.sizes)

    def _sole_member(self, arrays: Arrays, queries: Queries) -> int | None:
        """The place of a member that answers alone, for want of a network or of times in the history.

        A blend that is led by order foresees what comes right after a history's end. A list of favorites has
        no end, and would get whatever people take up in the same sitting as its most popular item.
        """
        if queries.events.times is None and self.members[0].ordered and "repeats" not in arrays["networks"]:
            places = [at for at, member in enumerate(self.members) if member.personal and not member.ordered]
            if places:
                items = queries.histories.items
                return max(places, key=lambda at: _suitability(self.members[at], items))
        return None if arrays["networks"] else 0

    def _explaining_members(self, history_length: int) -> list[int]:
        """The places of the members whose evidence is shown: by items, or else by similar users."""
        by_items = [place for place, member in enumerate(self.members) if member.by_items]
        by_users = [place for place, member in enumerate(self.members) if isinstance(member, UserKNN)]
        # Where the next basket is the aim, the last few items matter however many came before.
        is_diffuse = history_length > LONG_HISTORY and self.holdout != "last-basket"
        return by_users[:1] if by_users and (is_diffuse or not by_items) else by_items

    def _fit_member(self, place: int, data: Dataset, earlier: Arrays) -> Arrays:
        member = self.members[place]
        if str(place) not in earlier:
            return FittedModel.of(member, data).arrays
        same_items = np.arange(len(data.items), dtype=np.int32)
        return member.refit(earlier[str(place)], data, same_items)

    def _first_stage(self, data: Dataset, members: Arrays) -> Arrays:
        """All arrays but the networks."""
        arrays = {"members": members, "generators": plan_generators(self.members)}
        if self.holdout == "latest-period":
            arrays["now"] = np.array([last_time(data)])
        return arrays | {"item_features": item_features(data, self._clock(arrays))}

    def _clock(self, arrays: Arrays) -> Clock | None:
        if not self.time_unit:
            return None
        return Clock(self.time_unit * DAY, int(arrays["now"][0]) if "now" in arrays else None)

    def _collector(self, arrays: Arrays, queries: Queries) -> FeatureCollector:
        return FeatureCollector(self.members, arrays, queries, self._clock(arrays))


def _network_names(repeats: bool) -> list[str]:
    return ["discoveries", "repeats"] if repeats else ["discoveries"]


def _suitability(member: Model, items: Array) -> int:
    """For a history of these items, ease is the best member if it models half of them, and else the worst."""
    if not isinstance(member, EASE):
        return 0
    return 1 if 2 * np.count_nonzero(items < (member.items or 0)) >= len(items) else -1


def _time_unit(data: Dataset, holdout: Holdout) -> float:
    """In nanoseconds. Without a shared calendar, time matters to the network only where users come back."""
    if holdout == "latest-period":
        return period_length(data.events)
    return usual_gaps(data.events) if holdout == "last-basket" and data.events.has_repeats else 0
