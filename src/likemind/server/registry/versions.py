"""The active model, kept in a folder beside the store and replaced by one atomic rename."""

import json
import os
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from likemind import api
from likemind.files import replacing
from likemind.models import Model, Popular
from likemind.recommender import Recommender
from likemind.server.feedback.absorbed import Absorbed
from likemind.server.feedback.merge import BaseData
from likemind.server.feedback.records import Erasure, Record

POINTER = "active"
IDLE_SECONDS = 600


@dataclass(frozen=True, eq=False)
class ModelVersion:
    """One fit, with what it must remember of the events that it absorbed: they are not read at start-up."""

    path: Path
    recommender: Recommender
    base: BaseData
    absorbed: Absorbed

    @classmethod
    def open(cls, path: Path) -> Self:
        facts = json.loads((path / "facts.json").read_bytes())
        model = source = Recommender.load(path / "model.likemind", mapped=True)
        if facts["merged"]:
            source = Recommender.load(path / "base.likemind", mapped=True)
        return cls(path, model, BaseData(source.data), Absorbed.read(path))

    @property
    def fitted(self) -> float:
        """When it was made, in seconds since 1970."""
        return int(self.path.name) / 1e9


def active(folder: Path) -> Path:
    return folder / (folder / POINTER).read_text()


def fit(folder: Path, base: BaseData, model: Model, events: Sequence[Record]) -> Path:
    """Write a version that has absorbed the events, which are all that the store holds."""
    base = base.without(event.user for event in events if isinstance(event, Erasure))
    return write(folder, api.fit(base.plus(events), model), base, events)


def write(folder: Path, recommender: Recommender, base: BaseData, events: Sequence[Record]) -> Path:
    # Always a new name: the files of other versions may be memory-mapped.
    path = folder / str(time.time_ns())
    path.mkdir()
    recommender.save(path / "model.likemind")
    if merged := recommender.data is not base.data:
        Recommender.fit(base.data, Popular()).save(path / "base.likemind")
    Absorbed.of(events, recommender.data).write(path)
    with replacing(path / "facts.json") as draft:
        draft.write_text(json.dumps({"merged": merged}))
    return path


def activate(path: Path) -> None:
    with replacing(path.parent / POINTER) as draft:
        draft.write_text(path.name)
    sweep(path.parent)
    for folder, used in folders_by_use(path.parent.parent).items():
        if used < time.time() - IDLE_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


def sweep(folder: Path) -> None:
    """Remove earlier versions and unfinished ones. A process that has one mapped can still read it."""
    for path in set(folder.glob("[0-9]*")) - {active(folder)}:
        shutil.rmtree(path, ignore_errors=True)


def mark_in_use(folder: Path) -> None:
    os.utime(folder / POINTER)


def folders_by_use(parent: Path) -> dict[Path, float]:
    """The model folders of one store, one for each file and settings, and when each was last served."""
    pointers = parent.glob(f"{'[0-9a-f]' * 16}/{POINTER}")
    return {pointer.parent: pointer.stat().st_mtime for pointer in pointers}
