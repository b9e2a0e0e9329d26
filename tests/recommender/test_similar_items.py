"""Similar items: by behavior, by content, and by both."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import likemind as lm
from tests import department_store, toy


@pytest.fixture(scope="module")
def films():
    return lm.fit(toy.dataset(), "popular")


def with_sequel(*ratings):
    """The toy films with "Winter Tale", and its sequel, which has only the given ratings."""
    titles = {"Title 20": "Winter Tale"}
    sequel = pl.DataFrame({"item": ["sequel"], "title": ["Winter Tale II"], "genres": ["Drama"]})
    items = pl.concat([toy.catalog().with_columns(pl.col("title").replace(titles)), sequel])
    rows = toy.ratings()
    more = pl.DataFrame(
        [(user, item, 5.0, 1_600_000_000) for user, item in ratings], rows.schema, orient="row"
    )
    return lm.fit(lm.read(pl.concat([rows, more]), items=items), "popular")


def test_one_rating_does_not_turn_an_items_neighbors_into_that_users_other_items():
    unrated = with_sequel().similar_items("sequel", 5)
    rated = with_sequel(("u0", "sequel"), ("u0", "i61")).similar_items("sequel", 5)
    for table in (unrated, rated):
        assert table["item"][0] == "i20"
        assert {toy.genre_of(item) for item in table["item"]} == {1}
    assert set(unrated["source"]) == {"content"}


def test_the_source_says_what_a_row_rests_on(films):
    assert set(films.similar_items("i20")["source"]) == {"both"}
    for by in ("behavior", "content"):
        assert set(films.similar_items("i20", by=by)["source"]) == {by}
    assert films.similar_items("i60", by="behavior").is_empty()
    undescribed = lm.fit(toy.ratings(), "popular")
    assert set(undescribed.similar_items("i20")["source"]) == {"behavior"}
    with pytest.raises(lm.InputError, match="no genres, tags or text"):
        undescribed.similar_items("i20", by="content")


def test_an_item_that_everybody_has_is_no_neighbor():
    rows = toy.ratings().select("user", "item")
    everybody = rows.select("user").unique().with_columns(item=pl.lit("hit"))
    neighbors = lm.fit(pl.concat([rows, everybody]), "popular").similar_items("i20")
    assert {toy.genre_of(item) for item in neighbors["item"] if item != "hit"} == {1}
    assert "hit" not in neighbors["item"]


def test_having_come_out_in_the_same_month_counts_for_less():
    """Both others share the same users with the seed, but only one of them also shares its month."""
    random = np.random.default_rng(0)
    day = 86_400
    rows = [
        (user, f"old{item}", int(random.integers(1000)) * day)
        for user in range(200)
        for item in random.choice(50, 8, replace=False)
    ]
    for user in range(12):
        rows += [
            (user, "seed", 990 * day),
            (user, "a-release", 991 * day),
            (user, "classic", 80 * user * day),
        ]
    table = pl.DataFrame(rows, ["user", "item", "timestamp"], orient="row")
    recommender = lm.fit(table.with_columns(pl.col("timestamp") + 1_500_000_000), "popular")
    scores = dict(recommender.similar_items("seed", 60)["item", "score"].rows())
    assert scores["classic"] > 3 * scores["a-release"]


def test_with_baskets_behavior_is_bought_together():
    recommender = lm.fit(department_store.dataset(), "popular")
    neighbors = recommender.similar_items("tea0", 100, by="behavior")["item"]
    assert neighbors[0] == "candles0"
    # Customers who buy tea also buy garden goods, but never in one order.
    assert {department_store.department_of(item) for item in neighbors[1:]} == {"Tea"}


def test_baskets_without_a_customer_count():
    guests = [
        (None, item, f"guest{order}", department_store.START)
        for order in range(12)
        for item in ("toys1", "books1")
    ]
    recommender = lm.fit(department_store.dataset(*guests), "popular")
    assert recommender.similar_items("toys1", 1, by="behavior")["item"].to_list() == ["books1"]


def test_an_add_on_is_no_neighbor():
    rows = toy.ratings().select("user", "item", hours="rating")
    add_ons = rows.filter(item="i20").with_columns(item=pl.lit("add-on"), hours=0.0)
    recommender = lm.fit(pl.concat([rows, add_ons]), "popular")
    everything = recommender.similar_items(n=100)
    assert "add-on" not in {*everything["item"], *everything["similar_to"]}


def test_erased_users_link_nothing(films):
    raters = films.data.users.find(toy.ratings().filter(item="i20")["user"])
    assert replace(films, erased_users=raters).similar_items("i20", by="behavior").is_empty()


@pytest.mark.parametrize("by", ["both", "behavior", "content"])
def test_all_items_get_what_each_gets_alone(films, by):
    everything = films.similar_items(n=8, by=by)
    assert everything.columns == ["similar_to", "rank", "item", "score", "source", "title"]
    assert (everything["similar_to"] != everything["item"]).all()
    for item in ("i3", "i47", "i61"):
        alone = films.similar_items(item, 20, by=by).head(8)
        assert everything.filter(similar_to=item).drop("similar_to").equals(alone)
    assert films.similar_items(["i47", "Title 3"], 1)["similar_to"].to_list() == ["i47", "i3"]


def test_filters_act_before_the_cut(films):
    first = films.similar_items("i20", 1)["item"][0]
    assert first not in films.similar_items("i20", exclude=first)["item"]
    racing = films.similar_items("i20", 5, genres="Racing")["item"]
    assert [toy.genre_of(item) for item in racing] == [3] * 5
    assert films.similar_items("i20", where="title = 'Title 50'")["item"].to_list() == ["i50"]
    assert set(films.similar_items("i3", only_new=True)["item"]) == {"i60", "i61"}
    assert "i50" in films.similar_items("i20", 5, promote="title = 'Title 50'")["item"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"by": "taste"}, "one of both, behavior, content"), ({"include_seen": True}, "Unknown option")],
)
def test_bad_requests_name_their_cause(films, options, message):
    with pytest.raises(lm.InputError, match=message):
        films.similar_items("i20", **options)


def test_childrens_films_lead_to_no_horror(real_data):
    recommender = lm.fit(lm.read(real_data / "ml-latest-small"), "popular")
    data = recommender.data
    genres = data.catalog.table["genres"].list
    ids = data.items.as_given
    neighbors = recommender.similar_items(
        ids.filter(genres.contains("Animation") & genres.contains("Children"))
    )
    frightened = neighbors.filter(pl.col("item").is_in(ids.filter(genres.contains("Horror")).implode()))
    assert frightened["similar_to"].n_unique() < 0.03 * neighbors["similar_to"].n_unique()
