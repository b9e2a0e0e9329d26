"""Every call that guesses what a title means says what it took, in a warning, which shows by default."""

import pytest

import likemind as lm

CALLS = {
    "similar": lambda rec, name: rec.similar_items(name),
    "audience": lambda rec, name: rec.audience_for(name),
    "explain": lambda rec, name: rec.explain(1, name),
    "context": lambda rec, name: rec.recommend(context=[name]),
    "history": lambda rec, name: rec.recommend(history=[name]),
}


@pytest.fixture(scope="module")
def rec():
    return lm.fit(lm.sample(players=100), "graph")


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_guess_is_announced_and_a_whole_title_is_not(rec, call, caplog):
    call(rec, "portal 2")
    assert "Took" not in caplog.text
    call(rec, "skyrim")
    assert "Took 'skyrim' as 'The Elder Scrolls V: Skyrim'." in caplog.text
