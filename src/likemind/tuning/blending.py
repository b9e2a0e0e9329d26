"""Making a blend of the tuned models, and measuring it on users whom its networks never saw."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import NamedTuple

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.splits import OVERLAP, PARTS, Fold, Holdout
from likemind.evaluation.validator import LIST_LENGTH
from likemind.executor import Executor
from likemind.kernels.arrays import Array
from likemind.kernels.pool import chunks, parallel_map
from likemind.models import EASE, Blend, Graph, Model
from likemind.models.base import Arrays
from likemind.models.blend.candidates import best_of
from likemind.models.blend.folds import FoldGroup, grouped
from likemind.models.blend.model import FoldExamples, FoldJob
from likemind.models.blend.training import held_out_probabilities, miss_share
from likemind.tuning.budget import Budget, estimated_cost, extra_members, is_large, neural_members
from likemind.tuning.search import WORTH_TUNING, Tuned

ENOUGH_LISTS = 9000  # over all random folds. With fewer, the users' items are shuffled and held out again
WORTH_BLENDING = 0.2  # of the best nDCG. A weaker model would slow every list, and tell next to nothing
SUPPORTING_LINKS = 200  # of the graph. More add nothing to a better model's candidates
SUPPORTING_ITEMS = 3000  # of an ease that is far behind the best. Its cost grows with their cube
LEAST_TO_START_ON = 0.65  # of the events. A slow member learns mostly on the last fold, which is the smallest


class HeldOutLists(NamedTuple):
    """Tables of item numbers, with a row for each user of a fold."""

    default: Array
    only_seen: Array
    include_seen: Array


class TrainedBlend(NamedTuple):
    """A blend and the copies of its networks, with the first fold's lists and slow members' arrays."""

    model: Blend
    copies: dict[str, list[Arrays]]
    lists: HeldOutLists
    latest: Arrays


def blend_of(ranked: list[Tuned], data: Dataset, budget: Budget, holdout: Holdout, seed: int) -> Blend:
    """The best model generates candidates, and so does the graph, which reaches the whole catalog."""
    lead = ranked[0].scores.sum()
    shared = [tuned.model for tuned in ranked if not tuned.model.personal]
    best, *others = (tuned for tuned in ranked if tuned.model.personal)
    others.sort(key=lambda tuned: tuned.model.name != Graph.name)
    supporting = [_supporting(tuned, lead) for tuned in others]
    members = [best.model, *filter(None, supporting), *shared]
    tried_ease = any(isinstance(tuned.model, EASE) for tuned in ranked)
    members += extra_members(members, data, budget, holdout, tried_ease=tried_ease)
    members += neural_members(data, budget, holdout)
    steps = budget.steps * (2 if is_large(data) else 1)
    return Blend(members=members, steps=steps, holdout=holdout, seed=seed).resolve_defaults(data)


def _supporting(tuned: Tuned, lead: float) -> Model | None:
    """How a model other than the best joins a blend, if at all. The weaker it is, the less it may cost."""
    model = tuned.model
    if isinstance(model, Graph):
        return model.with_params(k=min(model.k, SUPPORTING_LINKS))
    score = tuned.scores.sum()
    if isinstance(model, EASE) and score < WORTH_TUNING * lead:
        model = model.with_params(items=min(model.items or 0, SUPPORTING_ITEMS))
    return model if score >= WORTH_BLENDING * lead else None


def train_blend(
    blend: Blend,
    tuned: list[Tuned],
    first: Fold,
    later: Iterator[Fold],
    data: Dataset,
    budget: Budget,
    executor: Executor,
) -> TrainedBlend | None:
    """Learn from as many folds as the budget allows. None if they hold nothing to learn from."""
    count = _fold_count(blend, first, data, budget)
    already = {one.model: one.fitted.arrays for one in tuned}
    fitted = {str(place): already[member] for place, member in enumerate(blend.members) if member in already}
    first_group = FoldGroup.of(first)
    groups: Iterable[FoldGroup] = chain([first_group], grouped(islice(later, count - 1), blend.holdout))
    slow: list[Arrays] = [{}] * count
    if any(member.incremental for member in blend.members):
        least = LEAST_TO_START_ON * len(first.train.events.items)
        groups = list(takewhile(lambda group: len(group.train.events.items) >= least, groups))
        slow = blend.fit_incremental(groups)
    # The first fold has the members that tuning fitted on it, and is kept whole, to be ranked.
    jobs = (
        FoldJob(group, arrays | fitted, miss_share(first), whole=True)
        if group is first_group
        else FoldJob(group, arrays, miss_share(first))
        for group, arrays in zip(groups, slow, strict=False)
    )
    examples = list(executor(Blend.examples, blend, jobs))
    ranked = examples[0]
    copies = blend.train(examples, miss_share(first), repeats=blend.ranks_repeats(data))
    if not (copies and ranked):
        return None
    return TrainedBlend(blend, copies, _held_out_lists(first, ranked, copies), slow[0])


def _fold_count(blend: Blend, first: Fold, data: Dataset, budget: Budget) -> int:
    """Overlapping periods are less news each, and few users make few examples, so both get more folds."""
    planned = budget.folds
    if blend.holdout == "latest-period":
        planned *= OVERLAP
    elif blend.holdout == "random" and planned > PARTS:
        planned = int(np.clip(-(-ENOUGH_LISTS // len(first.queries)), PARTS, 2 * PARTS))
    enough = -(-budget.targets // max(len(first.discoveries_and_repeats.columns), 1))
    refitted = [member for member in blend.members if not member.incremental]
    heaviest = max(estimated_cost(member, data, budget.users) for member in refitted)
    return min(planned, enough, max(1, int(budget.cost / heaviest)))


def _held_out_lists(fold: Fold, examples: FoldExamples, copies: dict[str, list[Arrays]]) -> HeldOutLists:
    parts = [(copies[name], part) for name in examples if name in copies for part in examples[name]]
    rows = np.concatenate([part.rows for _, part in parts])
    items = np.concatenate([part.items for _, part in parts])
    ranked = parallel_map(lambda at, _: held_out_probabilities(*parts[at]), chunks(len(parts), 1), "Ranking")
    scores = np.concatenate(ranked)
    cells, order = Cells.from_pairs(rows, items, len(fold.queries))
    scores = scores[order]
    had = fold.queries.events.had.find(cells.rows, cells.columns) >= 0
    offered = fold.queries.barred(include_seen=True).find(cells.rows, cells.columns) < 0

    def best(marked: Array) -> Array:
        listed = marked & ~fold.train.withdrawn[cells.columns]
        return best_of(cells.keep(listed), scores[listed], LIST_LENGTH).numbers

    return HeldOutLists(best(offered & ~had), best(offered & had), best(offered))
