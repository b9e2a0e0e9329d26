"""One refit, as its own process does it: read the data again, fit, test, and activate."""

import json
import logging
import os
import pickle
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Literal, NamedTuple

import psutil

from likemind.data.dataset import Dataset
from likemind.errors import InputError, spell
from likemind.progress import log
from likemind.server.feedback.follower import Follower
from likemind.server.feedback.items import overruled
from likemind.server.feedback.records import ItemChange, Record
from likemind.server.feedback.store import Store, StoreError
from likemind.server.registry import versions
from likemind.server.registry.building import TrainingData, build_version
from likemind.server.registry.source import DataSource, check_whole, content_digest, read_again
from likemind.server.registry.versions import ModelVersion
from likemind.server.settings import Settings
from likemind.tuning.refit import can_reuse
from likemind.tuning.refit_guard import harm_of_new_data

# Why a refit runs. A scheduled one may find nothing new, and a forced one skips the tests of the data and
# of the model. An erasure only takes deleted users out, so that it can neither be refused nor take long.
Reason = Literal["scheduled", "asked", "forced", "erasure"]


class Report(NamedTuple):
    """What the fitting process tells the server. See `Outcome` for the fields."""

    error: str | None = None
    warning: str | None = None
    signature: str | None = None
    cpu_seconds: float = 0.0


def refit(settings: Settings, store: Store, reason: Reason) -> Report:
    """Make and activate a version. The caller holds the model folder's fitting lock."""
    current = ModelVersion.open(versions.active(settings.folder))
    records = store.since(0)
    _compact(store, records)
    training = TrainingData.of(current.base.data, current.digest, records)
    if reason == "erasure":
        _publish(_without_erased_users(current, training), store)
        return Report()

    report = Report()
    if settings.source and settings.source.can_be_read_again:
        report = Report(signature=settings.source.signature())
        try:
            training = _with_data_read_again(training, settings.source, trust=reason == "forced")
        except InputError as error:
            cause = _without_options(error)
            report = report._replace(warning=f"The data was kept as it was last read. {cause}")
    if reason == "scheduled" and not _has_news(current, training):
        return report
    if reason != "forced" and (refusal := _refusal(current, training)):
        return report._replace(error=refusal)
    folder = settings.folder
    _publish(build_version(folder, training, current.asked, current.compared, current, "search"), store)
    return report


def _compact(store: Store, records: Sequence[Record]) -> None:
    """A daily feed of prices and stock would otherwise grow the store, and each refit, without end."""
    with suppress(StoreError):  # the next refit tries again
        store.delete(overruled(record for record in records if isinstance(record, ItemChange)))


def _without_erased_users(current: ModelVersion, training: TrainingData) -> ModelVersion:
    """It absorbs no new feedback, which would then get past the test of new data."""
    absorbed = [record for record in training.records if record.position <= current.absorbed.position]
    training = replace(training, records=absorbed)
    return build_version(current.path.parent, training, current.asked, current.compared, current, "reuse")


def _with_data_read_again(training: TrainingData, source: DataSource, *, trust: bool) -> TrainingData:
    def check(data: Dataset) -> None:
        # Deleted users count on neither side, as the export may or may not have dropped them too.
        if not trust:
            check_whole(replace(training, given=data).base.data, training.base.data)

    data = read_again(source, check)
    return replace(training, given=data, digest=content_digest(data))


def _has_news(current: ModelVersion, training: TrainingData) -> bool:
    has_new_records = bool(training.records) and training.records[-1].position > current.absorbed.position
    return current.is_provisional or has_new_records or training.digest != current.digest


def _refusal(current: ModelVersion, training: TrainingData) -> str | None:
    """Why the old model should stay. A stand-in never should."""
    data = training.merged.data
    if current.main.stage != "ready" or not can_reuse(current.recommender, data):
        return None
    comparison = harm_of_new_data(current.recommender, data)
    if comparison is None:
        return None
    return (
        f"The new data makes the model clearly worse on held-out rows: {comparison}. "
        "If the data is right, ask for POST /api/refit?force=true."
    )


def _without_options(error: InputError) -> str:
    """The API has no way to give a reading or fitting option, so advice about one is left out."""
    return spell(error.message, lambda name, value: None)


def _publish(version: ModelVersion, store: Store) -> None:
    version.write()
    Follower(ModelVersion.open(version.path), store).warm()  # one that cannot answer is never activated
    versions.activate(version.path)


def attempt(settings: Settings, reason: Reason) -> Report:
    """Like `refit`, but what can go wrong on any day is reported, and not raised."""
    try:
        with closing(Store(settings.store)) as store:
            return refit(settings, store, reason)
    except InputError as error:
        return Report(error=_without_options(error))
    except (StoreError, OSError, MemoryError) as error:
        return Report(error=str(error) or type(error).__name__)


def _end_with(server: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(server).wait()
    os._exit(1)


def main() -> None:
    """Take the settings and the reason from the server on standard input, and print a report."""
    threading.Thread(target=_end_with, args=[int(sys.argv[1])], daemon=True).start()
    settings, reason = pickle.load(sys.stdin.buffer)
    log.setLevel(logging.ERROR)  # notices about the data were given at the start, and may quote users' ids
    report = attempt(settings, reason)
    print(json.dumps(report._replace(cpu_seconds=time.process_time())))


if __name__ == "__main__":
    main()
