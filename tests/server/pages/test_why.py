"""Why? speaks plainly, agrees with its card, and its arithmetic checks out."""

import html
import re
from math import exp, log

import numpy as np
import pytest

from tests import toy
from tests.server.pages.reading import cards, section, text


def first_card(client, address, view=""):
    """The text of a list's first card, and its Why? page."""
    page = client.get(address, params={"view": view})
    card = section(page, "list").partition(" predicted")[0]
    return card, client.get(address, params={"view": view, "why": cards(page)[0]})


def numbers(response, part):
    """The figures in each row of one part of the arithmetic."""
    rows = re.search(rf"(?s)<{part}>(.*?)</{part}>", response.text)[1].split("</tr>")[:-1]
    return [[number(cell) for cell in re.findall(r"<td>(.*?)</td>", row)] for row in rows]


def number(cell):
    return float(html.unescape(cell).replace("\N{MINUS SIGN}", "-").replace(",", ""))


def test_shares_of_the_players_own_games_come_first_and_make_a_whole(visitor):
    card, why = first_card(visitor, "/users/1")
    factors = section(why, "factors")
    game, hours = re.search(r"Because you played (.*?) for ([\d.,]+ h)", card).groups()
    assert f"in favor. {game} You played it for {hours} " in factors
    shares = list(map(int, re.findall(r"(\d+)%", factors)))
    assert sum(shares) == pytest.approx(100, abs=len(shares) / 2)
    assert not re.search("Score|Contribution", text(why).partition("The exact arithmetic")[0])


@pytest.mark.parametrize("view", ["", "neighbors", "genres"])
def test_the_cards_prediction_is_accounted_for_in_hours(visitor, view):
    card, why = first_card(visitor, "/users/1", view)
    predicted = re.search(r"([\d.,]+) h$", card)[1]
    estimate = section(why, "estimate")
    assert estimate.startswith(f"Why {predicted} h predicted")
    start, factor = re.search(r"([\d.,]+) h from .*?\N{MULTIPLICATION SIGN} ([\d.]+)", estimate).groups()
    assert number(start) * number(factor) == pytest.approx(number(predicted), rel=0.06)


def test_the_neighbor_table_can_be_worked_out_again_from_its_hours(visitor, games):
    _, why = first_card(visitor, "/users/1", "neighbors")
    contribution, hours, rating, mean, difference, similarity, weight = np.array(numbers(why, "tbody")).T
    (own_mean,), (score,) = numbers(why, "tfoot")
    low = games.scale.low
    assert f"rating = ln(hours ÷ {low:g})" in section(why, "arithmetic")
    assert rating == pytest.approx([log(one / low) for one in hours], abs=0.002)
    assert difference == pytest.approx(rating - mean, abs=0.002)
    assert weight == pytest.approx(similarity / np.abs(similarity).sum(), abs=0.005)
    assert contribution == pytest.approx(weight * difference, abs=0.005)
    assert own_mean + contribution.sum() == pytest.approx(score, abs=0.001 * len(hours))
    result = re.search(r"= ([\d.,]+) h$", section(why, "arithmetic"))[1]
    assert low * exp(score) == pytest.approx(number(result), rel=0.05)


def test_stars_add_up_to_the_cards_prediction(visit):
    card, why = first_card(visit(toy.dataset()), "/users/u1", "neighbors")
    start, change, result = re.search(
        r"your usual ([\d.]+) from these users (\S+) for you.*?= ([\d.]+)", section(why, "estimate")
    ).groups()
    assert card.endswith(f"{result} of 5")
    assert min(number(start) + number(change), 5) == pytest.approx(number(result), abs=0.11)


def test_no_hours_are_quoted_for_a_like(connect):
    client = connect("item-knn")
    client.post("/api/feedback", json=[{"user": "new", "item": "Portal 2"}])
    why = client.get("/users/new?why=Portal")
    assert "Portal 2 You like it 100%" in section(why, "factors")
    assert not re.search(r"\d h\b", text(why))
