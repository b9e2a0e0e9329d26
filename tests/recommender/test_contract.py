"""What holds for every model. A model joins by having a name."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import likemind as lm
from likemind.kernels import pool
from likemind.models import MODELS, get_model
from tests import toy

ROWS = toy.ratings()
ITEMS = toy.catalog()["item"].to_list()
NAMES = sorted(MODELS)
every_model = pytest.mark.parametrize("name", NAMES)
personal_models = pytest.mark.parametrize("name", [name for name in NAMES if MODELS[name].personal])


def fit(name, data):
    return lm.fit(data, lm.Auto(effort="quick") if name == "auto" else name)


@cache
def fitted(name):
    return fit(name, toy.dataset(ROWS))


def history_of(user):
    return ROWS.filter(user=user).drop("user")


@every_model
@settings(max_examples=12)
@given(
    user=st.integers(0, 119),
    n=st.integers(1, 70),
    allow=st.none() | st.sets(st.sampled_from(ITEMS)),
    exclude=st.sets(st.sampled_from(ITEMS)),
    genres=st.sets(st.sampled_from(toy.GENRES)),
    include_seen=st.booleans(),
    variety=st.sampled_from([0, 0.7]),
)
def test_filters_act_before_the_cut(name, user, n, allow, exclude, genres, include_seen, variety):
    eligible = set(ITEMS if allow is None else allow) - exclude
    eligible -= set() if include_seen else set(history_of(f"u{user}")["item"])
    eligible = {item for item in eligible if not genres or toy.GENRES[toy.genre_of(item)] in genres}
    controls = {
        "allow": allow,
        "exclude": exclude,
        "genres": genres,
        "include_seen": include_seen,
        "variety": variety,
    }
    table = fitted(name).recommend(f"u{user}", n, **controls)
    assert set(table["item"]) <= eligible
    assert table["item"].n_unique() == table.height == min(n, len(eligible))
    assert table["rank"].to_list() == list(range(1, table.height + 1))


@every_model
def test_an_unknown_user_gets_the_labelled_fall_back_and_a_notice(name, caplog):
    table = fitted(name).recommend("nobody", 5)
    shared = "popular" if MODELS[name].personal else name
    assert table["item"].to_list() == fitted(shared).recommend("nobody", 5)["item"].to_list()
    assert set(table["source"]) == {shared}
    assert "Unknown user 'nobody'" in caplog.text


@every_model
def test_fall_back_rows_come_after_the_models_own(name):
    table = fitted(name).recommend("u0", 100)
    own = table.filter(source=name)
    assert own["rank"].to_list() == list(range(1, own.height + 1))
    assert own["score"].is_sorted(descending=True)
    assert own.height > 0
    assert set(table["source"]) <= {name, "popular", "content"}


@every_model
@pytest.mark.parametrize("variety", [0, 0.5])
def test_a_short_list_starts_a_long_one_alone_or_in_a_batch(name, variety):
    batch = fitted(name).recommend(n=20, variety=variety)
    toy.assert_same_lists(fitted(name).recommend(n=5, variety=variety), batch.filter(pl.col("rank") <= 5))
    for user in ("u0", "u77"):
        toy.assert_same_lists(fitted(name).recommend(user, 20, variety=variety), batch.filter(user=user))


@every_model
def test_a_known_user_is_just_a_history(name):
    toy.assert_same_lists(fitted(name).recommend("u9"), fitted(name).recommend(history=history_of("u9")))


@every_model
def test_results_do_not_depend_on_threads(name, monkeypatch):
    monkeypatch.setattr(pool.row_blocks, "__defaults__", (16, 1500))
    tables = []
    for threads in ("1", "3"):
        monkeypatch.setenv("LIKEMIND_THREADS", threads)
        tables.append(fit(name, toy.dataset(ROWS)).recommend())
    toy.assert_same_lists(*tables)


@every_model
def test_concurrent_calls_are_safe(name):
    users = [f"u{user}" for user in range(16)]
    recommender = replace(fitted(name), companions={})
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda user: recommender.recommend(user, 60), users))
    toy.assert_same_lists(pl.concat(answers), recommender.recommend(users, 60))


def test_saved_models_give_the_same_lists_in_another_process(tmp_path):
    for name in NAMES:
        fitted(name).save(tmp_path / name)
    script = (
        "import sys, likemind\nfor p in sys.argv[1:]: likemind.load(p).recommend().write_parquet(p + '.pq')"
    )
    subprocess.run([sys.executable, "-c", script, *NAMES], cwd=tmp_path, check=True)
    for name in NAMES:
        assert pl.read_parquet(tmp_path / f"{name}.pq").equals(fitted(name).recommend()), name
        assert lm.Recommender.load(tmp_path / name, mapped=True).recommend().equals(fitted(name).recommend())


@every_model
def test_only_the_callers_ids_appear(name, tmp_path):
    odd = ["9223372036854775807999", "007", "7", "NA", "a/b", "ゲーム", "-5", "@name"]
    renamed = {f"{side}{number}": text for side in "ui" for number, text in enumerate(odd)}
    rows = ROWS.with_columns(pl.col("user", "item").replace(renamed))
    fit(name, lm.read(rows, items=toy.catalog().with_columns(pl.col("item").replace(renamed)))).save(
        tmp_path / "m"
    )
    recommender = lm.load(tmp_path / "m")
    table = recommender.recommend(odd, 100, include_seen=True)
    assert table["user"].unique(maintain_order=True).to_list() == odd
    assert set(table["item"]) == {renamed.get(item, item) for item in ITEMS}
    assert recommender.recommend(7).equals(recommender.recommend(" 7"))
    assert recommender.recommend(7)["user"][0] == "7" != recommender.recommend("007")["user"][0]


EXTREMES = {
    "one user with one item": ROWS.head(1),
    "one item": ROWS.filter(item="i0"),
    "a user whose ratings are all 0": ROWS.head(200).with_columns(
        rating=pl.col("rating") * (pl.col("user") != "u0")
    ),
    "equal ratings": ROWS.head(60).with_columns(rating=3.0),
    "a long tail": ROWS.head(400).with_columns(plays=10 ** pl.col("rating")).drop("rating"),
    "unplayed games": ROWS.head(300).with_columns(hours=pl.col("rating") // 4).drop("rating"),
}


@every_model
@pytest.mark.parametrize("case", EXTREMES)
def test_scores_and_predictions_are_finite(name, case):
    data = toy.dataset(EXTREMES[case])
    if get_model(name).missing_requirement(data):
        with pytest.raises(lm.InputError, match="needs"):
            fit(name, data)
        return
    recommender = fit(name, data)
    lists = recommender.recommend(data.users.text[:3], explain=True)
    pairs = pl.DataFrame(
        {"user": [data.users.text[0]] * 3 + ["nobody"], "item": ["i0", "i61", "nothing", "i0"]}
    )
    numbers = [
        *lists["score"],
        *lists.get_column("prediction", default=[]),
        *recommender.predict(pairs)["prediction"],
    ]
    assert lists.height >= 10
    assert np.isfinite(numbers).all()


@personal_models
def test_planted_tastes_are_found(name):
    best = fitted(name).recommend(n=1)
    assert (
        np.mean([int(user[1:]) % 4 == toy.genre_of(item) for user, item in best["user", "item"].rows()])
        > 0.85
    )


@personal_models
def test_a_disliked_item_counts_for_less_and_is_never_the_reason(name):
    for liked, disliked in ((0, 1), (1, 0)):
        history = {
            f"i{genre * 15 + n}": stars for genre, stars in ((liked, 5), (disliked, 1)) for n in range(5)
        }
        table = fitted(name).recommend(history=history, n=62, explain=True)
        genres = np.array([toy.genre_of(item) for item in table["item"]])
        assert np.flatnonzero(genres == liked).mean() < np.flatnonzero(genres == disliked).mean()
        assert (
            not table["reason"]
            .str.contains(f"Title ({'|'.join(str(disliked * 15 + n) for n in range(5))})\\b")
            .any()
        )


@every_model
def test_rescaled_ratings_rank_alike(name):
    rows = ROWS.with_columns(rating=(pl.col("rating") - 1).replace(4, 5))
    five, one = (
        fit(name, toy.dataset(rows.with_columns(pl.col("rating") / top))).recommend() for top in (1, 5)
    )
    in_stars = (pl.col("source") != "popular") & MODELS[name].predicts
    toy.assert_same_lists(five, one.with_columns(pl.col("score") * pl.when(in_stars).then(5).otherwise(1)))


@every_model
def test_contributions_add_up_and_removing_the_cited_item_lowers_the_score(name):
    recommender, history = fitted(name), history_of("u2")
    for item, score, reason in recommender.recommend("u2", 4, explain=True)["item", "score", "reason"].rows():
        why = recommender.explain("u2", item)
        assert (why.reason, why.score) == (reason, pytest.approx(score, rel=1e-4))
        assert why.base + why.evidence["contribution"].sum() == pytest.approx(score, rel=1e-3)
        if "value" in why.evidence.columns and recommender.model.personal:
            first, stars = why.evidence["item", "value"].row(0)
            assert (re.search(rf"Title {first[1:]}\b", reason) is not None) == (stars >= 3)
            if not reason.startswith("Because"):
                continue
            rest = history.filter(pl.col("item") != first)
            assert rest.height == history.height - 1
            assert recommender.explain(item=item, history=rest).score < score


@every_model
def test_erased_users_are_never_evidence(name):
    recommender = fitted(name)
    erased = np.arange(1, 100, dtype=np.int32)
    recommender = replace(recommender, erased_users=erased)
    shown = recommender.similar_users("u0", 200)["user"].to_list()
    for item in recommender.recommend("u0", 3)["item"]:
        shown.extend(recommender.explain("u0", item).evidence.get_column("user", default=[]))
    assert shown
    assert all(int(user[1:]) >= 100 for user in shown)
