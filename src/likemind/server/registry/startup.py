"""Before serving: making sure that the store suits the data, and that a model lies beside it."""

import hashlib
import json
from contextlib import closing, suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import polars as pl
from platformdirs import user_data_path

from likemind.data.dataset import Dataset
from likemind.errors import InputError
from likemind.models import Model
from likemind.progress import log
from likemind.recommender import Recommender
from likemind.server.feedback.merge import BaseData
from likemind.server.feedback.store import Store, StoreError
from likemind.server.registry import refit, versions
from likemind.server.registry.versions import ModelVersion

_DAMAGED = (InputError, OSError, ValueError, KeyError, pl.exceptions.PolarsError)


def prepare(
    data: Dataset, model: Model | Path, address: str, models: Path | None = None, *, chosen: bool = True
) -> Path:
    """The folder of the active model for this data, which is fitted, or copied from a file, if there is none.

    Unless the store was `chosen` by the caller, it is refused if its feedback is about other data.
    """
    if data.about.users_elsewhere:
        raise InputError("A model that a cluster summed holds no histories. Serve the data instead.")
    with closing(Store(address)) as store:
        try:
            name, latest = store.prepare()
            log.info("Feedback is stored in %s", store.place)
            beside = Path(f"{store.file}.models") if store.file else user_data_path("likemind") / name
            parent = models.expanduser().absolute() / name if models else beside
            folder = parent / _fingerprint(data, model, name)
            if latest and not chosen:
                _check_same_data(data, folder, store)
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if not _usable(folder, latest):
                with refit.lock(folder):
                    if not _usable(folder, latest):  # another server may have made it meanwhile
                        versions.activate(_make(data, model, folder, store))
            versions.mark_in_use(folder)
        except (StoreError, OSError) as error:
            raise InputError(
                f"Cannot use the store {store.place} ({error}). --store names another."
            ) from None
    return folder


def _make(data: Dataset, model: Model | Path, folder: Path, store: Store) -> Path:
    if isinstance(model, Path):
        recommender = Recommender.load(model)
        return versions.write(folder, recommender, BaseData(recommender.data), [])
    log.info("Fitting %s. Later starts reuse it.", model)
    return versions.fit(folder, BaseData(data), model, store.since(0))


def _usable(folder: Path, latest: int) -> bool:
    """A store that was restored from a backup may lack events that the model has absorbed."""
    with suppress(*_DAMAGED):
        return ModelVersion.open(versions.active(folder)).absorbed.position <= latest
    return False


def _check_same_data(data: Dataset, folder: Path, store: Store) -> None:
    """A file that has grown or been corrected still has most of its pairs. Another data set does not."""
    used = versions.folders_by_use(folder.parent)
    last = max(used, key=used.__getitem__, default=folder)
    if last == folder:
        return
    try:
        earlier = ModelVersion.open(versions.active(last)).base.data
    except _DAMAGED:
        return
    shared = _pairs(earlier).join(_pairs(data), on=["user", "item"], how="semi").height
    if 2 * shared < min(len(earlier.events.items), len(data.events.items)):
        raise InputError(
            f"{data.about.name} has little in common with the data that was last served from there, and the "
            f"store holds feedback on that. To keep the feedback, give --store {store.place}. "
            "To start afresh, give --store with a new file."
        )


def _pairs(data: Dataset) -> pl.DataFrame:
    histories = data.histories
    return pl.DataFrame({"user": data.users.text[histories.rows], "item": data.items.text[histories.items]})


def _fingerprint(data: Dataset, model: Model | Path, store: str) -> str:
    if isinstance(model, Path):
        with model.open("rb") as file:
            return _hash(store.encode(), hashlib.file_digest(file, "sha256").digest())
    return _hash(json.dumps([store, version("likemind"), model.spec(), _digest(data)]).encode())


def _digest(data: Dataset) -> str:
    """Of the data as it was read, so that folders, item tables and databases need no rules of their own."""
    events = data.events
    tables = data.users.text.to_frame("id"), data.catalog.table.with_columns(id=data.items.text)
    arrays = events.indptr, *(getattr(events, name) for name in events.PER_ENTRY)
    return _hash(
        json.dumps([asdict(data.scale), asdict(data.about)], sort_keys=True).encode(),
        *(table.write_ndjson().encode() for table in tables),
        *(array.data for array in arrays if array is not None),
    )


def _hash(*parts: bytes | memoryview) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:16]
