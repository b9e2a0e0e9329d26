"""What a search measured on held-out data, as `Recommender.quality` holds it and as `fit` reports it."""

from typing import Any

import numpy as np

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import DAY
from likemind.data.splits import Fold, Holdout, period_length
from likemind.errors import option
from likemind.evaluation.metrics import ndcg
from likemind.evaluation.validator import LIST_LENGTH
from likemind.kernels.arrays import Array
from likemind.models import Model
from likemind.models.blend.candidates import best_of
from likemind.progress import log
from likemind.tuning.blending import HeldOutLists

Quality = dict[str, Any]

COMMON_REPEATS = 0.05  # of all uses. From there on, a list with none leaves out much of what users take
MOST_USED = "most used"  # the simple rule beside which repeats are measured: each user's own, by count


def list_quality(chosen: Model, scores: dict[str, Array], data: Dataset, holdout: Holdout) -> Quality:
    """From each model's nDCG for each user."""
    held_out = (
        "each user's latest basket" if holdout == "last-basket" else "a random fifth of each user's items"
    )
    if holdout == "latest-period":
        held_out = f"the latest {period_length(data.events) / DAY:.3g} days"
    return {
        "chosen": f"Lists come from {chosen}.",
        "users": len(scores["popular"]),
        "held_out": held_out,
        "ndcg": {name: _mean(values) for name, values in scores.items()},
        "hit_rate": {name: _mean(values > 0) for name, values in scores.items()},
    }


def repeat_quality(name: str, fold: Fold, lists: HeldOutLists) -> Quality:
    """Repeats measured apart (`ndcg`), and ranked together with discoveries (`together`)."""
    events = fold.queries.events
    histories = events.histories
    counts = np.bincount(events.history_entries[events.uses] + 1, minlength=len(histories.items) + 1)[1:]
    most_used = best_of(histories.cells, counts, LIST_LENGTH).numbers

    def mean_ndcg(relevant: Cells, numbers: Array) -> float:
        return _mean(ndcg(relevant.hits(numbers), relevant.lengths)[relevant.lengths > 0])

    both = fold.discoveries_and_repeats
    return {
        "share": len(fold.repeats.columns) / len(both.columns),
        "users": int(np.count_nonzero(fold.repeats.lengths)),
        "ndcg": {
            name: mean_ndcg(fold.repeats, lists.only_seen),
            MOST_USED: mean_ndcg(fold.repeats, most_used),
        },
        "together": {name: mean_ndcg(both, lists.include_seen), MOST_USED: mean_ndcg(both, most_used)},
    }


def rmse(squared_errors: Array) -> float:
    return float(np.sqrt(squared_errors.mean()))


def report(quality: Quality, name: str) -> None:
    """Tell the caller what was chosen, and how it did beside the baselines."""

    def beside(label: str, scores: dict[str, float], baseline: str) -> str:
        return f"{label} {scores[name]:.4f} ({baseline} {scores[baseline]:.4f})"

    label = f"nDCG@{LIST_LENGTH}"
    repeats = quality.get("repeats")
    figures = [beside(f"{label} for discoveries" if repeats else label, quality["ndcg"], "popular")]
    if repeats:
        figures.append(beside("for repeats", repeats["ndcg"], MOST_USED))
        figures.append(beside("for both together", repeats["together"], MOST_USED))
    if "rmse" in quality:
        figures.append(beside("RMSE", quality["rmse"], "popular"))
    tested = f"On {quality['held_out']}, held out from {quality['users']:,} users"
    log.info(f"{quality['chosen']} {tested}: {', '.join(figures)}.")


def announce_repeats(data: Dataset) -> None:
    """Where users often take an item again, say that the default list has none of those."""
    share = data.events.repeat_share
    if share >= COMMON_REPEATS:
        log.info(
            f"{share:.0%} of all uses are repeats of a user's own items, which the default list leaves out. "
            f"Ask with {option('include_seen', True)} for repeats and discoveries together, "
            f"or with {option('only_seen', True)} for repeats alone."
        )


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else 0.0
