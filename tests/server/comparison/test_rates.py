"""With simulated visitors, a real difference is found, and equal models seldom differ."""

import numpy as np
import pytest

from likemind.server.comparison.rates import Sums, compare, rate_of
from likemind.server.comparison.variants import Variants, was_served_to

RUNS = 1000


def visitors(random, users, rate):
    """A few visitors ask for most of the lists, and some click far more than others."""
    lists = np.ceil(random.lognormal(0.7, 1.1, users))
    hits = random.binomial(lists.astype(int), random.beta(0.7, 0.7 / rate - 0.7, users))
    return Sums(users, lists.sum(), hits.sum(), (hits > 0).sum(), lists @ lists, hits @ hits, lists @ hits)


def verdicts(challengers, challenger_rate, mains, main_rate):
    random = np.random.default_rng(0)
    pairs = [
        (visitors(random, challengers, challenger_rate), visitors(random, mains, main_rate))
        for _ in range(RUNS)
    ]
    return np.array([compare(*pair)[0] for pair in pairs])


@pytest.mark.parametrize(
    ("challengers", "mains", "rate"), [(500, 500, 0.1), (100, 900, 0.1), (300, 2700, 0.02)]
)
def test_equal_models_are_called_different_in_about_one_run_of_twenty(challengers, mains, rate):
    found = verdicts(challengers, rate, mains, rate)
    assert np.mean(found == "too early") < 0.01
    assert 0.03 < np.isin(found, ["better", "worse"]).mean() < 0.07


def test_a_real_difference_is_found():
    found = verdicts(500, 0.06, 1500, 0.1)
    assert np.mean(found == "worse") > 0.9
    assert "better" not in found


def test_an_interval_holds_the_true_rate_in_about_nineteen_runs_of_twenty():
    random = np.random.default_rng(0)
    estimates = [rate_of(visitors(random, 500, 0.1)) for _ in range(RUNS)]
    assert 0.925 < np.mean([low <= 0.1 <= high for _, low, high in estimates]) < 0.975


def test_one_eager_visitor_decides_nothing():
    random = np.random.default_rng(0)
    bot = Sums(1, 5000, 5000, 1, 5000**2, 5000**2, 5000**2)
    challenger = Sums._make(np.add(visitors(random, 500, 0.1), bot))
    assert compare(challenger, visitors(random, 500, 0.1))[0] == "no clear difference"


def test_few_users_or_few_hits_are_too_early():
    random = np.random.default_rng(0)
    assert compare(visitors(random, 20, 0.9), visitors(random, 2000, 0.1)) == ("too early", None)
    assert compare(visitors(random, 200, 0.001), visitors(random, 200, 0.001)) == ("too early", None)
    assert compare(Sums(), Sums()) == ("too early", None)
    assert rate_of(Sums()) is None
    assert rate_of(Sums(users=40, lists=80, lists_squared=160)).high > 0


def test_users_are_divided_by_the_shares_and_keep_their_model_when_a_share_grows():
    def users_of(model, **shares):
        variants = Variants("auto", shares)
        return {user for user in range(10_000) if variants.of_user(str(user)).model == model}

    assert len(users_of("popular", popular=0.1)) == pytest.approx(1000, abs=100)
    assert users_of("popular", popular=0.1) < users_of("popular", popular=0.2)
    assert len(users_of("auto", popular=0.1, ease=0.3)) == pytest.approx(6000, abs=200)


def test_a_list_id_names_its_user():
    variant = Variants("auto", {}).main
    one, other = variant.new_list_id("ada"), variant.new_list_id("ada")
    assert one != other
    assert was_served_to(one, "ada")
    assert not any(was_served_to(*pair) for pair in [(one, "bob"), (one[1:], "ada"), ("x", "ada")])
