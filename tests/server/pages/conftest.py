"""Apps in this process, for tests of what the server writes."""

from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

import likemind as lm
from likemind.server.app import create_app
from likemind.server.registry.startup import prepare
from likemind.server.settings import Settings


def open_site(folder, data, model=None):
    store = str(folder / "feedback.db")
    app = create_app(Settings(store, prepare(lm.read(data), model or lm.ItemKNN(), store)))
    return TestClient(app, base_url="http://127.0.0.1")


@pytest.fixture
def visit(tmp_path):
    """`visit(data, model)` gives a client of an app with a store of its own."""
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(open_site(tmp_path, *arguments))


@pytest.fixture(scope="module")
def visitor(games, tmp_path_factory):
    """A client of the sample players' site, shared by the tests that give no feedback."""
    with open_site(tmp_path_factory.mktemp("site"), games) as client:
        yield client
