"""Another tool's lists stand beside ours, on an exported split."""

import polars as pl
import pytest

import likemind as lm
from likemind.cli import main
from tests import toy

ROWS = toy.ratings().drop("timestamp")


def ease(train, users, n):
    return lm.fit(train, "ease").recommend(users, n)


def test_a_function_that_does_as_we_do_scores_as_we_do():
    table = lm.evaluate(ROWS, "ease", lists={"theirs": ease}, split="k-fold", folds=2)
    assert table["model"].to_list() == ["popular", "ease", "theirs"]
    assert table["ndcg"][2] == pytest.approx(table["ndcg"][1])
    assert table["beats"][2] == "popular"


@pytest.mark.parametrize("order", ["rank", "score"])
def test_a_file_made_from_the_exported_split_scores_as_we_do(order, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.write_csv("all.csv")

    def run(line):
        with pytest.raises(SystemExit, match="0"):
            main(line.split())

    run("split all.csv --seed 3 -o parts")
    ease("parts/train.csv", None, 10).select("user", "item", order).sample(
        fraction=1, shuffle=True, seed=0
    ).write_csv("theirs.csv")
    run("evaluate all.csv --seed 3 --model ease --lists theirs=theirs.csv -n 10 -n 3 -o result.csv")
    table = pl.read_csv("result.csv")
    assert table["ndcg", "ndcg@3"].row(2) == pytest.approx(table["ndcg", "ndcg@3"].row(1))


@pytest.mark.parametrize(
    ("types", "rated"),
    [(["view", "cart", "purchase"], False), (["view", "like"], False), (["view", "purchase", "rate"], True)],
)
def test_an_exported_split_keeps_what_each_event_means(types, rated):
    rows = toy.ratings().with_columns(
        event=pl.lit(pl.Series(types)).gather(pl.int_range(pl.len()) % len(types))
    )
    rows = rows.with_columns(pl.when(event="rate").then("rating")) if rated else rows.drop("rating")
    ((train, test),) = lm.split(rows)
    meaning = ["user", "item", "event", "rating"] if rated else ["user", "item", "event"]
    assert set(pl.concat([train, test]).select(meaning).rows()) == set(rows.select(meaning).rows())


@pytest.mark.parametrize("unit", ["hours", "seconds", "milliseconds"])
def test_an_exported_split_keeps_its_unit_of_time(unit):
    ((train, _),) = lm.split(toy.ratings().rename({"rating": unit}))
    assert lm.read(train).scale.unit == unit


def test_further_cut_offs_equal_runs_of_their_own():
    together = lm.evaluate(ROWS, "ease", n=[5, 20])
    assert together["ndcg"].to_list() == pytest.approx(lm.evaluate(ROWS, "ease", n=5)["ndcg"].to_list())
    assert together["recall@20"].to_list() == pytest.approx(
        lm.evaluate(ROWS, "ease", n=20)["recall"].to_list()
    )


def test_an_unknown_item_keeps_its_place_and_a_missing_user_scores_nothing(caplog):
    train = pl.DataFrame({"user": list("abc"), "item": list("xxy")})
    test = pl.DataFrame({"user": list("ab"), "item": list("yy")})
    theirs = pl.DataFrame({"user": list("aa"), "item": ["unheard", "y"]})
    assert lm.evaluate(train, [], test=test, lists={"theirs": theirs})["mrr"][1] == 0.25
    assert "lack 1 of 2 test users" in caplog.text
    assert "their user has" not in caplog.text


def test_lists_of_what_users_already_have_are_named(caplog):
    lm.evaluate(ROWS, [], lists={"theirs": ROWS.select("user", "item")})
    assert "places to items that their user has in the training data" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lists": {"popular": ROWS}}, "name of a model"),
        ({"lists": {"theirs": ROWS}, "folds": 2}, "one training set"),
        ({"lists": {"theirs": ROWS.with_columns(user=pl.lit("nobody"))}}, "none of the test set's users"),
    ],
)
def test_lists_that_cannot_be_measured_fairly_are_refused(options, message):
    with pytest.raises(lm.InputError, match=message):
        lm.evaluate(ROWS, [], **options)
