"""Services in this process that refit as `likemind serve` does, without the wait for a process to start."""

import asyncio
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from likemind.models import get_model
from likemind.server import service
from likemind.server.app import create_app
from likemind.server.registry import folders, refit, refitter, schedule
from likemind.server.registry.outcome import Outcome
from likemind.server.registry.schedule import Schedule
from likemind.server.registry.source import DataSource
from likemind.server.registry.startup import prepare
from likemind.server.settings import Settings
from tests import toy


class Sites:
    """Starts one service at a time on one store. Starting another stops the one before."""

    def __init__(self, folder):
        self.folder = folder
        self.store = folder / "kept" / "feedback.db"
        self._running = ExitStack()

    def start(self, *places, model="user-knn", share=0, compare=None, model_dir=None, **reading):
        self.stop()
        source = DataSource.of(list(map(str, places)), reading)
        compare = compare or {}
        store = str(self.store)
        folder = prepare(
            source.read(),
            get_model(model),
            store,
            model_dir,
            source=source,
            compare=list(compare),
            quick=True,
        )
        Outcome(ended=time.time(), signature=source.signature()).write(folder)
        settings = Settings(store, folder, None, source, Schedule(share), compare)
        return self._running.enter_context(TestClient(create_app(settings), "http://localhost"))

    def stop(self):
        self._running.close()


@pytest.fixture
def sites(tmp_path, monkeypatch):
    async def in_a_thread(settings, reason):
        return await asyncio.to_thread(refit.attempt, settings, reason)

    monkeypatch.setattr(refitter, "_in_own_process", in_a_thread)
    monkeypatch.setattr(refitter, "FILE_CHECK_SECONDS", 0)
    monkeypatch.setattr(service, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(service, "gc", SimpleNamespace(collect=lambda: None))  # slow, with a test run's heap
    monkeypatch.setattr(schedule, "SHORTEST_WAIT", 0)
    monkeypatch.setattr(folders, "GRACE_SECONDS", 0)
    monkeypatch.setattr("likemind.server.registry.source.WRITER_PAUSE", 0)
    sites = Sites(tmp_path)
    yield sites
    sites.stop()


@pytest.fixture
def ratings_file(tmp_path):
    """The toy ratings, in a folder of their own."""
    path = tmp_path / "data" / "ratings.csv"
    path.parent.mkdir()
    toy.ratings().write_csv(path)
    return path


@pytest.fixture
def items_file(tmp_path):
    path = tmp_path / "items.csv"
    toy.catalog().write_csv(path)
    return str(path)
