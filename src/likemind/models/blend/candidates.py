"""Candidate generation: the few items of the catalog that the blend's network gets to rank."""

from collections.abc import Sequence

import numpy as np

from likemind.data.cells import Cells
from likemind.kernels.arrays import Array, contiguous
from likemind.kernels.products import cells_top
from likemind.kernels.select import workspace
from likemind.models.base import Model
from likemind.models.core.scores import Scores, Top

FROM_FIRST = 80  # the first member's best items
WITH_SECOND = 100  # and the second member's, up to so many in all
FROM_FURTHER = 40  # more from each member that sees what those two cannot: the trend, or the order of uses
OWN_ITEMS = 200  # of a longer history, only the most often and most lately used are ranked


def plan_generators(members: Sequence[Model]) -> Array:
    """One row for each member that generates candidates: its place, and how many there are after its turn."""
    generators = [(0, FROM_FIRST), (min(1, len(members) - 1), WITH_SECOND)]
    for place, member in enumerate(members[2:], 2):
        if member.incremental or not member.personal:
            generators.append((place, generators[-1][1] + FROM_FURTHER))
    return np.array(generators)


def generate(generators: Array, members: Sequence[Scores], barred: Cells, allowed: Array) -> Top:
    """Each row's candidates, with the score that their generator gave them."""
    (first, count), *others = generators.tolist()
    candidates: Top = members[first].top(count, barred, allowed)
    for place, total in others:
        candidates = candidates.extended(members[place].top(total, barred, allowed), total)
    return candidates


def best_of(cells: Cells, scores: Array, n: int) -> Top:
    """Each row's n cells with the highest scores. Ties go to the lower item number."""
    top = Top.blank(len(cells.indptr) - 1, n)
    with workspace(cells.lengths.max(initial=0), n) as space:
        cells_top(cells.pattern, contiguous(scores), space, top)
    return top
