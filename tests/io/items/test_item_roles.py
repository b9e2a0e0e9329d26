"""Which columns and rows of an item table are used, and how that is reported."""

import pytest

from likemind.errors import InputError
from likemind.io.items.without_log import read_catalog
from likemind.io.reading import inspect, read

LOG = b"user,item,rating\n1,10,4\n2,10,3\n1,20,5\n"
FOREIGN = b"codice,nome,tipo,prezzo\n10,Tazza,Casa,3\n20,Penna,Ufficio,1\n"


def titles(data):
    return data.catalog.table["title"].to_list()


def test_bad_rows_are_set_aside_and_the_rest_is_used():
    items = b"id,title\n10,Up\n20,Fly, The\n,\n10,Again\n20,Heat\n"
    [match] = inspect(LOG, items)["catalog"]
    assert {group["reason"]: group["lines"] for group in match["set_aside"]} == {
        "malformed row": [3],
        "repeated id": [5],
    }
    assert titles(read(LOG, items)) == ["Up", "Heat"]


@pytest.mark.parametrize(
    "items",
    [
        b"show_ids,name,episodes\n10,Up,20\n20,Heat,10\n",
        b"id,sku,name\n1,10,Up\n2,20,Heat\n",
        b"name,ref\nUp,10\nHeat,20\n",
        b"nr,name\n10,Up\n20,Heat\n",
    ],
)
def test_the_id_column_is_the_one_that_holds_the_logs_ids(items):
    assert titles(read(LOG, items)) == ["Up", "Heat"]


def test_a_table_that_gives_no_titles_names_the_option(caplog):
    read(LOG, FOREIGN)
    [warning] = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert "nome" in warning
    assert "items_col='title=NAME'" in warning


@pytest.mark.parametrize(
    "given", [{"title": "nome", "genres": "tipo"}, ["title=nome", "genres=3"], "title=NOME, genres=tipo"]
)
def test_the_caller_names_any_role(given):
    [match] = inspect(LOG, FOREIGN, items_col=given)["catalog"]
    assert match["columns"] == {"id": "codice", "title": "nome", "genres": "tipo"}
    assert match["properties"] == {"tipo": "text", "prezzo": "whole number"}


@pytest.mark.parametrize(
    ("items", "given", "message"),
    [
        (FOREIGN, "colour=nome", "ROLE=NAME"),
        (FOREIGN, "title=absent", "not one of the columns.*'nome'"),
        (None, "title=nome", "needs an item table"),
    ],
)
def test_a_role_or_column_that_is_not_there_is_refused(items, given, message):
    with pytest.raises(InputError, match=message):
        read(LOG, items, items_col=given)


def test_a_site_with_no_history_takes_the_same_options(write):
    data = read_catalog(str(write(FOREIGN)), scale="1-10", items_col="title=nome")
    assert (titles(data), data.scale.low, data.scale.high, len(data.users)) == (["Tazza", "Penna"], 1, 10, 0)


def test_a_header_of_unknown_words_is_told_by_the_logs_item_column():
    data = read(b"kunde,artikel\nann,a\n", b"artikel,bezeichnung\na,Tasse\n", header="yes", user_col="kunde")
    assert (data.items.text.to_list(), data.catalog.properties) == (["a"], ["bezeichnung"])
