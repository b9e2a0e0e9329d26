"""Apps in this process, for tests of what the server writes."""

from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

import likemind as lm
from likemind.server.app import create_app
from likemind.server.registry.startup import prepare
from likemind.server.settings import Settings


@pytest.fixture
def visit(tmp_path):
    """`visit(data, model)` gives a client of an app in this process."""
    with ExitStack() as stack:

        def start(data, model=None):
            store = str(tmp_path / "feedback.db")
            app = create_app(Settings(store, prepare(lm.read(data), model or lm.ItemKNN(), store)))
            return stack.enter_context(TestClient(app, base_url="http://127.0.0.1"))

        yield start
