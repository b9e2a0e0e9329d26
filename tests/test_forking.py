"""A forked child lists items for known users, and is refused at once where Polars would hang."""

import multiprocessing

import pytest

import likemind as lm
from likemind import forking
from tests import toy


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_lists_for_everyone_with_titles_where_there_are_any():
    recommender = lm.fit(toy.ratings(), "item-knn", items=toy.catalog()[::2])
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    process = context.Process(target=lambda: answers.put(recommender.recommend()["title"].to_list()))
    process.start()
    try:
        titles = answers.get(timeout=30)
    finally:
        process.kill()
    assert titles == recommender.recommend()["title"].to_list()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_never_hangs(monkeypatch):
    monkeypatch.setattr(forking, "PROBE_SECONDS", 0.2)
    recommender = lm.fit(lm.sample(players=100), "item-knn")
    context = multiprocessing.get_context("fork")
    answers = context.Queue()

    def child():
        answers.put(recommender.recommend(1)["item"].to_list())
        for call in (
            lambda: recommender.recommend(history={"portal 2": 30}),
            lambda: recommender.recommend(1, genres="RPG"),
            lambda: recommender.similar_items("Portal 2"),
            lambda: recommender.recommend(1, context=["portal"]),
        ):
            with pytest.raises(lm.InputError) as refusal:
                call()
            answers.put(str(refusal.value))

    process = context.Process(target=child, daemon=True)
    process.start()
    try:
        items, *refusals = (answers.get(timeout=30) for _ in range(5))
    finally:
        process.kill()
    assert items == recommender.recommend(1)["item"].to_list()
    assert all("forked" in refusal and "spawn" in refusal for refusal in refusals)
