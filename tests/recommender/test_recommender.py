"""Lists, predictions and look-alikes, apart from any one model."""

import pickle
import weakref

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.recommender.lists import tables
from tests import toy


@pytest.fixture(scope="module")
def ease():
    return lm.fit(toy.dataset(), "ease")


def test_columns(ease):
    assert ease.recommend("u0").columns == ["user", "rank", "item", "score", "source", "title"]
    assert ease.using("bayes-mf").recommend("u0", explain=True).columns[5:] == [
        "title",
        "prediction",
        "reason",
    ]
    assert ease.recommend([]).height == 0


def test_integer_ids_come_back_as_integers():
    rows = toy.ratings().with_columns(pl.col("user", "item").str.slice(1).cast(pl.Int64))
    table = lm.fit(rows.to_pandas(), "graph").recommend(["7", 8])
    assert table["user"].unique(maintain_order=True).to_list() == [7, 8]
    assert table["item"].dtype == pl.Int64


def test_a_stream_adds_up_to_the_whole(ease, monkeypatch):
    whole = ease.recommend()
    monkeypatch.setattr(tables, "STREAMED_ROWS", 70)
    pieces = list(ease.stream())
    assert len(pieces) == 18
    assert pl.concat(pieces).equals(whole)


def test_a_recommender_that_has_answered_can_go_to_another_process_and_is_freed_at_once():
    recommender = lm.fit(toy.dataset(), "ease")
    lists = recommender.recommend("u0", 62)
    assert pickle.loads(pickle.dumps(recommender)).recommend("u0", 62).equals(lists)
    reference = weakref.ref(recommender)
    del recommender
    assert reference() is None


def test_predictions_keep_their_order_and_name_the_fall_back(ease):
    pairs = pl.DataFrame({"user": ["u1", "x", "u0", "u1", "x"], "item": ["i16", "i16", "y", "i16", "y"]})
    table = ease.using("bayes-mf").predict(pairs)
    assert table["user", "item"].equals(pairs)
    assert table["source"].to_list() == ["bayes-mf", "popular", "popular", "bayes-mf", "popular"]
    assert table["prediction"][0] > 4
    assert table["prediction"][4] == pytest.approx(toy.ratings()["rating"].mean())
    assert set(ease.predict(pairs)["source"]) == {"popular"}


def test_a_user_with_only_dislikes_is_scored_by_the_fall_back_as_in_their_list():
    hater = pl.DataFrame({"user": "hater", "item": ["i1"], "rating": 1.0, "timestamp": 1_600_000_000})
    recommender = lm.fit(pl.concat([toy.ratings(), hater], how="vertical_relaxed"), "ease")
    listed = recommender.recommend("hater")
    assert recommender.score(listed["user", "item"])["score", "source"].equals(listed["score", "source"])


def test_items_that_nobody_has_touched_are_ranked_by_content(ease):
    table = ease.recommend("u0", only_new=True)
    assert table["item", "source"].rows() == [("i60", "content"), ("i61", "content")]


def test_variety_follows_a_wide_taste(ease):
    history = {f"i{number}": 5 for number in (*range(6), 15, 16, 17, 30, 31, 32)}
    plain, varied = (ease.recommend(history=history, n=8, variety=amount)["item"] for amount in (0, 0.9))
    assert np.bincount([toy.genre_of(item) for item in varied]).tolist() == [4, 2, 2]
    assert sum(toy.genre_of(item) == 0 for item in plain) > 6


def test_variety_keeps_one_series_from_filling_a_list_even_without_genres():
    titles = ["The Siege", "Siege II", "Siege: Gold", "SIEGE 4", "Call of Ships", "Call of Trees"]
    rows = [(user, title) for place, title in enumerate(titles) for user in range(10 - place)]
    popular = lm.fit(pl.DataFrame(rows, ["user", "title"], orient="row"), "popular")
    plain, varied = (popular.recommend("new", 3, variety=amount)["item"].to_list() for amount in (0, 0.9))
    assert plain == titles[:3]
    assert varied == ["The Siege", "Call of Ships", "Call of Trees"]


def test_a_title_means_the_same_item_in_filters_and_pairs(ease, caplog):
    table = ease.recommend(history=["i0"], allow=["title 1", "i2", "i3", "Nothing"], exclude="Title 3")
    assert set(table["item"]) == {"i1", "i2"}
    assert "such as 'Nothing'" in caplog.text
    pairs = pl.DataFrame({"user": ["u0"] * 3, "item": ["title 1", "i1", "Title 1000"]})
    by_title, by_id, _ = ease.predict(pairs)["prediction"]
    assert by_title == by_id
    assert "Unknown item 'Title 1000'" in caplog.text


def test_similar_items_and_users(ease):
    assert {toy.genre_of(item) for item in ease.similar_items("Title 20")["item"]} == {1}
    assert "i20" not in ease.similar_items("i20", 100)["item"]
    assert set(ease.similar_items("i60", 3)["source"]) == {"content"}
    user, shared = ease.similar_users("u2")["user", "shared"].row(0)
    assert int(user[1:]) % 4 == 2
    assert (
        shared == toy.ratings().filter(pl.col("user").is_in(["u2", user]))["item"].is_duplicated().sum() / 2
    )


def test_one_title_is_a_history_and_a_mistyped_file_is_not(ease):
    assert ease.recommend(history="title 3").equals(ease.recommend(history=["i3"]))
    with pytest.raises(lm.InputError, match="Cannot read"):
        ease.recommend(history="title 3.csv")


def test_an_explanation_shows_in_a_notebook_with_whole_titles_that_stay_text():
    items = toy.catalog().with_columns(title="<b>A title that is longer than a cell</b> " + pl.col("item"))
    why = lm.fit(toy.ratings(), "ease", items=items).explain(history=["i1", "i2"], item="i3")
    assert repr(why).startswith(why.reason)
    assert all(title in repr(why) for title in why.evidence["title"])
    assert "<table" in why._repr_html_()
    assert "<b>" not in why._repr_html_()


def test_an_empty_list_of_similar_items_says_why(ease, caplog):
    assert ease.similar_items("i60", by="behavior").is_empty()
    assert "anything in common with 'i60'" in caplog.text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rec: rec.explain("u0"), "item= takes one id or title, not None"),
        (lambda rec: rec.audience_for(["i1", "i2"]), "item= takes one id or title"),
        (lambda rec: rec.explain(item="i1"), "one user, or a history"),
        (lambda rec: rec.similar_users("nobody"), "no user 'nobody'"),
        (lambda rec: rec.similar_users(history=[]), "history is empty"),
        (lambda rec: lm.fit(rec.data, "als", factors=3), r"Give the model as ALS\(factors=3\)"),
    ],
)
def test_other_bad_calls_name_their_cause(ease, call, message):
    with pytest.raises(lm.InputError, match=message):
        call(ease)


def test_what_does_not_match_in_a_history_is_named(ease, caplog):
    assert ease.recommend(history=["Title 3", "Mitle 44"]).height == 10
    assert "No item matches 'Mitle 44'. Did you mean 'Title 44'" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "n must be"),
        ({"n": 2.5}, "n must be"),
        ({"variety": 2}, "from 0 to 1"),
        ({"variety": "0.5"}, "from 0 to 1"),
        ({"allow": toy.catalog()}, "single column"),
        ({"genres": "Opera"}, "no genre 'Opera'.*Drama"),
        ({"genre": "Drama"}, "Unknown option 'genre'"),
        ({"history": ["i1"]}, "not both"),
        ({"exclude": {"u0": ["i1"]}}, "exclude= takes one list.*not a mapping"),
        ({"exclude": [("u0", "i1")]}, "exclude= takes a flat list"),
        ({"only_seen": "no"}, "true or false"),
        ({"per_series": -1}, "whole number from 0"),
        ({"per_series": 1.5}, "whole number from 0"),
        ({"where": 3}, "takes text"),
        ({"promote_share": 0.5}, "needs a rule"),
    ],
)
def test_bad_requests_name_their_cause(ease, options, message):
    with pytest.raises(lm.InputError, match=message):
        ease.recommend("u0", **options)


def test_every_steam_player_gets_ten_games_that_they_lack_and_someone_played(real_data):
    file = real_data / "steam/steam-200k.csv"
    rows = pl.read_csv(
        file, has_header=False, new_columns=["user", "item", "event", "hours", "zero"], infer_schema=False
    )
    rows = rows.with_columns(pl.col("item").str.strip_chars())
    data = lm.read(file)
    for model in ("user-knn", "user-pearson", "content-ridge"):
        table = lm.fit(data, model).recommend()
        assert table.height == 123_930
        assert table.join(rows, on=["user", "item"]).is_empty()
        assert set(table["item"]) <= set(rows.filter(event="play")["item"])
