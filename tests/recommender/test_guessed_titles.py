"""Every call that guesses what a title means says what it took."""

import logging

import pytest

import likemind as lm

CALLS = {
    "similar": lambda rec, name: rec.similar_items(name),
    "audience": lambda rec, name: rec.audience_for(name),
    "explain": lambda rec, name: rec.explain(1, name),
    "context": lambda rec, name: rec.recommend(context=[name]),
}


@pytest.fixture(scope="module")
def rec():
    return lm.fit(lm.sample(players=100), "graph")


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_guess_is_announced_and_a_whole_title_is_not(rec, call, caplog):
    caplog.set_level(logging.INFO, "likemind")
    call(rec, "portal 2")
    assert "Took" not in caplog.text
    call(rec, "skyrim")
    assert "Took 'skyrim' as 'The Elder Scrolls V: Skyrim'." in caplog.text
