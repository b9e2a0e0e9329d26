"""A Steam id is enough to fetch a library, and the key never shows."""

import time
import traceback

import pytest

import likemind as lm
from likemind.cli import main
from likemind.errors import InputError
from likemind.io.known import steam_api
from likemind.io.library import read_history
from tests import steam_stand_in
from tests.steam_stand_in import EMPTY, KEY, PRIVATE, PUBLIC

PLAYS = b"user,game,hours\n1,Portal 2,3\n1,Terraria,9\n2,Dota 2,1\n2,Portal 2,2\n2,Braid,4\n"


@pytest.fixture
def steam(monkeypatch):
    with steam_stand_in.running(monkeypatch) as server:
        yield server


@pytest.mark.parametrize(
    "who",
    [
        PUBLIC,
        f"https://steamcommunity.com/profiles/{PUBLIC}/games/?tab=all",
        " steamcommunity.com/id/ada/ ",
        "ada",
        "STEAM_0:0:11101",
        "[U:1:22202]",
    ],
)
def test_an_id_an_address_or_a_name_gives_the_library_with_its_free_games(steam, who):
    library = read_history(steam_api.fetch_library(who), lm.read(PLAYS))
    assert {line.name: line.value for line in library.lines} == {
        "Portal 2": 1.5,
        "Terraria": 0,
        "Dota 2": 100,
    }
    assert not library.unmatched


@pytest.mark.parametrize(
    ("who", "cause"),
    [(PRIVATE, "private.*Game details"), ("shy", "private"), (EMPTY, "no games"), ("nobody", "custom name")],
)
def test_a_profile_that_gives_no_games_is_explained(steam, who, cause):
    with pytest.raises(InputError, match=cause):
        steam_api.fetch_library(who)


@pytest.mark.parametrize("who", ["", "ada&key=1", "a b", "https://steamcommunity.com/groups/ada", "x" * 500])
def test_what_names_no_profile_is_refused_without_a_request(steam, who):
    with pytest.raises(InputError, match="no Steam id"):
        steam_api.fetch_library(who)
    assert steam.requests == []


def test_without_a_key_nothing_is_asked(steam, monkeypatch):
    monkeypatch.setenv(steam_api.KEY_VARIABLE, " ")
    assert not steam_api.is_enabled()
    with pytest.raises(InputError, match="LIKEMIND_STEAM_KEY"):
        steam_api.fetch_library(PUBLIC)
    assert steam.requests == []


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda request: request.answer(403, request.path), "refuses the key"),
        (lambda request: request.answer(503, request.path), "status 503"),
        (lambda request: request.answer(302, headers=[("Location", "/elsewhere")]), "status 302"),
        (lambda request: request.answer(200, request.path), "cannot be read"),
        (lambda request: request.answer(200, '{"response": 7}'), "cannot be read"),
        (lambda request: request.answer(200, '{"response": {}}' + " " * 2000), "cannot be read"),
        (lambda request: time.sleep(0.4), "in time"),
        (lambda request: None, "cannot be reached"),
    ],
    ids=["refused", "down", "redirect", "no JSON", "odd JSON", "too long", "slow", "hung up"],
)
def test_a_failure_is_explained_after_one_request_and_hides_the_key(steam, monkeypatch, caplog, fault, cause):
    steam.fault = fault
    monkeypatch.setattr(steam_api, "MAX_ANSWER_BYTES", 1000)
    if cause == "in time":
        monkeypatch.setattr(steam_api, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(steam_api.SteamUnavailableError, match=cause) as raised:
        steam_api.fetch_library(PUBLIC)
    assert len(steam.requests) == 1
    assert raised.value.__context__ is None
    assert KEY not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_after_a_rate_limit_steam_is_left_alone_for_the_time_it_names(steam):
    steam.fault = lambda request: request.answer(429, headers=[("Retry-After", "120")])
    for _ in range(2):
        with pytest.raises(steam_api.SteamUnavailableError, match=r"limiting requests. Try again in 1\d\d s"):
            steam_api.fetch_library("ada")
    assert len(steam.requests) == 1


def test_the_command_lists_for_a_profile(steam, tmp_path, capsys):
    lm.fit(lm.read(PLAYS), "item-knn").save(tmp_path / "model")
    with pytest.raises(SystemExit) as exit:
        main(["recommend", str(tmp_path / "model"), "--steam", "ada", "--format", "csv"])
    printed = capsys.readouterr()
    assert exit.value.code == 0, printed.err
    assert [row.split(",")[2] for row in printed.out.splitlines()[1:]] == ["Braid"]
