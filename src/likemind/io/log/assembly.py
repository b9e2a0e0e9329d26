"""A log's numbered events become a Dataset, on the scale that their values show."""

from dataclasses import replace

import numpy as np

from likemind.data.dataset import About, Dataset
from likemind.data.events import Events, Kind
from likemind.data.scale import Scale
from likemind.errors import InputError
from likemind.io.infer.feedback import Meaning
from likemind.io.log.interactions import Interactions
from likemind.progress import log


def assemble(interactions: Interactions, about: About) -> Dataset:
    """Sort the events into a data set, whose scale `with_scale` has yet to find."""
    return Dataset.from_rows(
        interactions.users,
        interactions.items,
        interactions.rows,
        Scale(interactions.meaning.feedback, 1, 1, 1),
        interactions.catalog,
        about,
        interactions.anonymous,
    )


def with_scale(data: Dataset, meaning: Meaning) -> Dataset:
    """The data on the scale that its values show, once repeats are merged."""
    about = data.about
    n_returns = 0 if data.events.kinds is None else int(data.events.of_kind(Kind.RETURN).sum())
    if not len(data.histories.items):
        cause = " left once returns have canceled purchases" if n_returns else ": no item is used or liked"
        raise InputError(f"{about.name} has no interactions{cause}.")
    if n_returns:
        log.info(f"Returns, which cancel purchases: {n_returns:,}.")
    elif meaning.is_ownership and data.events.times is None and data.events.baskets is None:
        # A purchase and its plays then say no more than their sum, which is cheaper to keep and to serve.
        data = replace(data, events=Events.from_histories(data.histories))

    are_ratings = meaning.feedback == "ratings"
    unit = meaning.unit or ("stars" if are_ratings and about.domain == "films" else "")
    scale = Scale.of(meaning.feedback, data.histories.values, unit, meaning.rating_range)
    if not np.isfinite(scale.high - scale.low):
        raise InputError(f"{about.name} has values too large to compute with.")
    return data.rescaled(scale)
