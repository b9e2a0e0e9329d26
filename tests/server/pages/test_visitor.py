"""The visitor's own page: picks, a library and its corrections, and a Steam profile."""

import html
import re
import zlib
from base64 import urlsafe_b64encode

import httpx2
import polars as pl
import pytest

import likemind as lm
from likemind.io.known import steam_store
from tests import steam_stand_in
from tests.server.pages.reading import cards, carried, press, section, text

SKYRIM = "The Elder Scrolls V: Skyrim"
FILMS = pl.DataFrame({"item": ["300", "7", "8"], "title": ["Quiz Show (1994)", "300 (2007)", "Heat (1995)"]})


@pytest.fixture
def client(visitor):
    return visitor


def upload(client, content):
    return client.post("/me", files={"file": ("library.csv", content)})


def test_a_typed_number_is_a_title_and_a_picked_id_stays_that_item(visit):
    client = visit(lm.read(pl.DataFrame({"user": list("aabb"), "item": ["300", "7", "7", "8"]}), items=FILMS))
    assert section(client.get("/me?add=300"), "picks") == "300 (2007)"
    assert section(client.get("/me?item=300&add=heat"), "picks") == "Quiz Show (1994) Heat (1995)"


def test_picks_are_not_said_to_have_hours_and_a_miss_offers_titles(client):
    page = client.get("/me", params={"item": ["portal 2", "Terrrarrium"]})
    assert "Because you like Portal 2." in text(page)
    assert "was not found. Did you mean: Terraria" in section(page, "unmatched")
    assert 'href="/me?item=Portal+2&amp;item=Terraria"' in page.text
    assert not re.search(r"\d h\b", text(page))


@pytest.mark.parametrize("view", ["neighbors", "genres"])
def test_each_view_follows_the_picks(client, view):
    pages = [client.get("/me", params={"item": item, "view": view}) for item in ("Portal 2", SKYRIM)]
    assert len(set(cards(pages[0])) - set(cards(pages[1]))) >= 2
    assert not any("Stand-in" in text(page) for page in pages)


def test_a_library_of_bare_titles_has_a_pie_and_no_hours(client):
    page = text(upload(client, b"Portal 2\nTerraria\nSpore\n"))
    assert "Games by genre" in page
    assert not re.search(r"\d h\b", page)


def test_a_watchlist_is_known_by_the_uploads_name(client):
    content = b"Date,Name,Year,Letterboxd URI\n2024-01-05,Portal 2,,u\n"
    page = text(client.post("/me", files={"file": ("watchlist-ada-2024-01-05.csv", content)}))
    assert "all on a wish list" in page
    assert "Because you" not in page


def test_each_match_can_be_accepted_changed_or_left_out(client):
    page = upload(client, b"game,hours\nskyrim,200\nTerrrarrium,30\nportal 2,9\nzzqq,1\n")
    assert f"skyrim → {SKYRIM} · 200 h" in section(page, "guessed")
    assert "in all 209 h" in text(page)

    page = press(client, page, "Terrrarrium is Terraria")
    page = press(client, page, f"Accept {SKYRIM}")
    page = press(client, page, "Leave out zzqq")
    assert (section(page, "unmatched"), section(page, "guessed")) == (None, None)
    assert "in all 239 h" in text(page)
    assert not {SKYRIM, "Terraria"} & set(cards(page))

    assert 'id="change"' in press(client, page, "Change portal 2").text
    wrong = client.post("/me?line=2&title=zzqq", data={"library": carried(page)})
    assert "There is no item 'zzqq'" in section(wrong, "matched")
    page = client.post("/me?line=2&title=spore", data={"library": carried(wrong)})
    assert "portal 2 → Spore · 9 h" in section(page, "matched")


def test_a_question_about_a_column_can_be_answered_and_corrections_outlast_it(client):
    page = upload(client, b"game,mine,theirs\nPortal 2,120,5\nTerrrarrium,600,7\n")
    page = press(client, page, "Terrrarrium is Terraria")
    assert "in all 720 h" in text(page)
    page = press(client, page, "theirs")
    assert "in all 12 h" in text(page)
    assert "in all 720 h" in text(press(client, page, "mine"))


def test_a_line_that_cannot_be_read_is_shown_and_the_rest_is_used(client):
    page = upload(client, b"game,hours\nPortal 2,3\nSpore,lots\nTerraria,4\n")
    assert "Line 3: Spore, lots" in section(page, "unread")
    assert "in all 7 h" in text(page)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"title,hours\nzzqq,3\n", "None of its games is in this data"),
        (b"user,title,hours\n1,Portal,3\n2,Portal,4\n", "several users"),
    ],
)
def test_a_bad_upload_names_its_cause_and_offers_another_try(client, content, cause):
    response = upload(client, content)
    assert cause in text(response, 422)
    assert not re.search("--|=", text(response, 422))
    assert 'type="file"' in response.text


def test_a_library_that_was_damaged_on_the_way_is_refused(client):
    endless = urlsafe_b64encode(zlib.compress(b" " * 40_000_000)).decode()
    for packed in ("{", carried(upload(client, b"Portal 2\nSpore\n"))[:40], endless):
        assert "did not arrive whole" in text(client.post("/me", data={"library": packed}), 422)


def test_an_upload_keeps_its_order_in_time_from_view_to_view(visit):
    steps = [(user, f"step {(user + at) % 12}", 10**9 + at) for user in range(60) for at in range(4)]
    client = visit(pl.DataFrame(steps, ["user", "item", "timestamp"], orient="row"), lm.Sequence())
    lists = []
    for early, late in ((1, 7), (7, 1)):
        first = upload(client, f"item,timestamp\nstep {early},1000000000\nstep {late},1100000000\n".encode())
        assert cards(client.post("/me", data={"library": carried(first)})) == cards(first)
        lists.append(cards(first))
    assert lists[0] != lists[1]


def test_a_steam_name_is_enough_where_there_is_a_key(client, monkeypatch):
    monkeypatch.delenv("LIKEMIND_STEAM_KEY", raising=False)
    assert 'name="steam"' not in client.get("/me").text
    with steam_stand_in.running(monkeypatch) as steam:
        assert 'name="steam"' in client.get("/me").text
        pages = [client.post("/me", data={"steam": name}) for name in ("ada", "shy")]
        steam.fault = lambda request: request.answer(500, request.path)
        pages.append(client.post("/me", data={"steam": "ada"}))
    public, private, down = pages
    assert "Dota 2 100 h" in section(public, "favorites")
    assert "Terraria" in section(public, "backlog")
    assert "private" in text(private, 422)
    assert "Try again" in text(down, 503)
    assert not any(steam_stand_in.KEY in page.text for page in pages)


def test_an_appid_gives_a_card_its_cover_and_its_store_link(visit, monkeypatch):
    items = pl.DataFrame({"item": ["Portal 2", "Braid"], "appid": ["620", None]})
    client = visit(lm.read(pl.DataFrame({"user": ["a", "b"], "item": ["Portal 2", "Braid"]}), items=items))
    with steam_stand_in.running(monkeypatch) as steam:
        steam.fault = lambda request: request.answer(200)
        for host in ("STORE", "COVERS"):
            monkeypatch.setattr(steam_store, host, f"http://127.0.0.1:{steam.server_port}")
        for address in re.findall(r'(?:src|href)="(http://127[^"]*)"', client.get("/search?q=portal").text):
            httpx2.get(html.unescape(address), trust_env=False).raise_for_status()
    assert steam.requests == ["/steam/apps/620/header.jpg", "/app/620/"]
