"""A blend reuses its unfiltered candidates only where the filters would give the same ones."""

import numpy as np

import likemind as lm
from likemind.data.cells import Cells
from likemind.data.queries import Queries
from likemind.models.core.scores import EVERY


def test_the_reference_stands_exactly_where_filters_leave_the_candidates_as_they_are():
    blend = lm.fit(lm.sample(players=300), lm.Blend(members="graph,item-knn", rounds=1, steps=1))
    query = Queries.of_users(blend.data.events, np.array([blend.data.histories.lengths.argmax()]))
    features = blend.ranker.model.ranking(blend.ranker.arrays, query).features
    reference = features.reference.numbers
    history = query.histories.cells
    known = blend.ranker.known
    best = reference[0, 0]
    outsider = np.setdiff1d(np.flatnonzero(known), np.append(reference, history.columns))[0]

    def barring(item):
        return history.joined(Cells.repeated(np.array([item]), 1)), known

    def forbidding(item):
        return history, known & (np.arange(len(known)) != item)

    for filters, stands in [
        (barring(outsider), True),
        (forbidding(outsider), True),
        (barring(best), False),
        (forbidding(best), False),
        ((Cells.empty(1), EVERY), False),
    ]:
        assert features.reference_stands(*filters) == stands
        assert np.array_equal(features.generate(*filters).numbers, reference) == stands
