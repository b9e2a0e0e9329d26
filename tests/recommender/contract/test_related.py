"""What holds for every model given a context, or a history of items that nobody has used."""

from tests import toy
from tests.recommender.contract.fitted import every_model, fitted, personal_models


@every_model
def test_a_context_steers_the_list_and_is_never_listed(name):
    cart = ["i46", "i47"]
    table = fitted(name).recommend(["u0", "u1", "nobody"], 3, context=cart, explain=True)
    assert {toy.genre_of(item) for item in table["item"]} == {toy.genre_of("i46")}
    assert not set(cart) & set(table["item"])
    assert set(table["source"]) == {"context"}
    assert table["reason"].str.contains("Title 4[67]$").all()


@personal_models
def test_an_unused_item_leads_to_its_like(name):
    table = fitted(name).recommend(history={"i60": 5}, n=5)
    assert {toy.genre_of(item) for item in table["item"]} == {toy.genre_of("i60")}
    assert "popular" not in table["source"]
