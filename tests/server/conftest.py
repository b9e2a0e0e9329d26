"""Fixtures that start real servers."""

import os
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

import likemind as lm
from likemind.models import get_model
from likemind.server.app import create_app
from likemind.server.registry.startup import prepare
from likemind.server.settings import Settings
from tests.server.calls import tidy
from tests.server.running import Postgres, Server


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """`serve(DATA, *options)` starts `likemind serve` with a temporary store, and returns its URL."""
    with ExitStack() as stack:

        def start(*arguments):
            server = Server(tmp_path_factory.mktemp("home"), *arguments)
            stack.callback(server.stop)
            return server.ready().url

        yield start


@pytest.fixture
def launch(tmp_path):
    """Like `serve`, but it returns the Server at once, and a test's servers share one data folder."""
    with ExitStack() as stack:

        def start(*arguments, **options):
            server = Server(tmp_path / "home", *arguments, **options)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture(scope="session")
def postgres():
    if Postgres.BIN is None:
        reason = "no PostgreSQL in /usr/lib/postgresql: install Debian's package postgresql"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    cluster = Postgres()
    yield cluster
    cluster.remove()


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """The address of an empty store of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "store" / "feedback.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="session")
def games():
    return lm.sample(players=200)


@pytest.fixture(scope="session")
def plays(games, tmp_path_factory):
    """The same players as a file of user, item and hours."""
    path = tmp_path_factory.mktemp("data") / "plays.csv"
    tidy(games).rename({"value": "hours"}).write_csv(path)
    return path


@pytest.fixture
def connect(games, tmp_path):
    """A client of an app in this process. Apps made with the same arguments share a store and a model."""
    with ExitStack() as stack:

        def start(model="user-knn", data=games, store=str(tmp_path / "feedback.db"), **settings):
            folder = prepare(
                data, get_model(model), store, tmp_path / "models", compare=list(settings.get("compare", ()))
            )
            app = create_app(Settings(store, folder, **settings))
            return stack.enter_context(TestClient(app, "http://localhost"))

        yield start


@pytest.fixture
def client(connect):
    return connect()
