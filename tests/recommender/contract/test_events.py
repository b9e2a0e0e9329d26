"""What purchases, returns, views and impressions mean under every model."""

import polars as pl

from tests import toy
from tests.recommender.contract.fitted import ROWS, every_model, fit

EVENTS = {  # what each user did with the item i40
    "buyer": ["purchase"],
    "returner": ["purchase", "return"],
    "viewer": ["view"],
    "shown": ["impression"],
}


@every_model
def test_what_was_only_shown_or_viewed_can_be_listed_and_a_return_never(name):
    others = ROWS.head(60).select("user", "item", "timestamp", event=pl.lit("purchase"))
    rows = [(user, "i40", 1_600_000_100, event) for user, events in EVENTS.items() for event in events]
    recommender = fit(name, toy.dataset(pl.concat([others, pl.DataFrame(rows, others.schema, orient="row")])))

    def offered_to(**controls):
        return set(recommender.recommend(list(EVENTS), 62, **controls).filter(item="i40")["user"])

    assert offered_to() == {"viewer", "shown"}
    assert offered_to(include_seen=True) == {"viewer", "shown", "buyer"}
    assert offered_to(only_seen=True) == {"buyer"}
