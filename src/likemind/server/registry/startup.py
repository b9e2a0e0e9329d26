"""Before serving: making sure that the store suits the data, and that a model lies beside it."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import closing
from importlib.metadata import version as release
from pathlib import Path
from typing import Any

from likemind.data.dataset import Dataset
from likemind.errors import InputError, option
from likemind.models import Auto, Model, get_model
from likemind.progress import log
from likemind.recommender import Recommender
from likemind.server.feedback.absorbed import Absorbed
from likemind.server.feedback.merge import BaseData
from likemind.server.feedback.store import Store, StoreError
from likemind.server.registry import folders, versions
from likemind.server.registry.building import TrainingData, build_version
from likemind.server.registry.fitting import Allowance, Fit, fit
from likemind.server.registry.source import DataSource, content_digest, is_same_data, short_hash
from likemind.server.registry.versions import ModelVersion


def prepare(
    data: Dataset,
    model: Model | Path,
    address: str,
    model_dir: Path | None = None,
    *,
    chosen: bool = True,
    source: DataSource | None = None,
    compare: Sequence[str] = (),
    quick: bool = False,
) -> Path:
    """Open the store, and fit a model version unless the active one is of this very data.

    Args:
        data: The data as it was read.
        model: The model to fit, or the model file that `data` came from.
        address: The store's file or URL.
        model_dir: Where to keep models, if not in the usual place.
        chosen: The user named the store. If not, it is refused when its feedback is about other data.
        source: Where the data came from. The model folder then stays the same as the data grows.
        compare: The names of further models to fit.
        quick: Let a quick model stand in for `auto`, which the service then fits in the background.

    Returns:
        The model folder.
    """
    if data.about.users_elsewhere:
        raise InputError("A model that a cluster summed holds no histories. Serve the data instead.")
    with closing(Store(address)) as store:
        try:
            store_id, latest = store.prepare()
            log.info("Feedback is stored in %s", store.place)
            home = _home(store, store_id, model_dir)
            if latest and not chosen:
                _check_same_data(data, home, store)
            digest = _file_digest(model) if isinstance(model, Path) else content_digest(data)
            folder = home / _folder_name(store_id, model, compare, source.identity() if source else digest)
            folders.make(folder)
            if _is_current(folder, digest, latest):
                return folder
            with folders.fitting_lock(folder):
                if _is_current(folder, digest, latest):  # another server has made it meanwhile
                    return folder
                allowance: Allowance = "stand-in" if quick else "search"
                if isinstance(model, Path):
                    version = _version_of_file(folder, model, digest, compare, allowance)
                else:
                    training = TrainingData.of(data, digest, store.since(0))
                    version = _fitted_version(folder, training, model, compare, allowance)
                version.write()
                versions.activate(version.path)
            return folder
        except (StoreError, OSError) as error:
            raise InputError(
                f"Cannot use the store {store.place} ({error}). Name another with {option('store')}."
            ) from None


def _home(store: Store, store_id: str, model_dir: Path | None) -> Path:
    default = folders.default_home(store.file, store_id)
    home = model_dir.expanduser().absolute() / store_id if model_dir else default
    folders.link_homes(home, default)
    return home


def _folder_name(store_id: str, model: Model | Path, compare: Sequence[str], origin: Any) -> str:
    spec = None if isinstance(model, Path) else model.spec()
    return short_hash(json.dumps([store_id, release("likemind"), spec, sorted(compare), origin]).encode())


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_current(folder: Path, digest: str, latest: int) -> bool:
    """A store that was restored from a backup may lack records that the model has absorbed."""
    version = versions.open_active(folder)
    if version is None:
        return False
    return version.digest == digest and max(version.absorbed.position, version.last_erasure) <= latest


def _check_same_data(data: Dataset, home: Path, store: Store) -> None:
    earlier = versions.last_served_data(home)
    if earlier is None or not len(earlier.events.items) or is_same_data(data, earlier):
        return
    raise InputError(
        f"{data.about.name} has little in common with the data that was last served from there, and the "
        f"store holds feedback on that. To keep the feedback, give {option('store', store.place)}. "
        f"To start afresh, give {option('store')} with a new file."
    )


def _fitted_version(
    folder: Path, training: TrainingData, model: Model, compare: Sequence[str], allowance: Allowance
) -> ModelVersion:
    if allowance == "search" or not isinstance(model, Auto):
        log.info("Fitting %s. Later starts reuse it.", model)
    earlier = _earlier_version(folder.parent, training.given, model)
    return build_version(folder, training, model, compare, earlier, allowance)


def _earlier_version(home: Path, data: Dataset, model: Model) -> ModelVersion | None:
    """The last fit of this model on this site's data, wherever that was read from."""
    for folder in folders.model_folders(home):
        version = versions.open_active(folder)
        if version is None or version.asked.spec() != model.spec():
            continue
        version = version.earlier or version
        if version.main.stage == "ready" and is_same_data(data, version.base.data):
            return version
    return None


def _version_of_file(
    folder: Path, file: Path, digest: str, compare: Sequence[str], allowance: Allowance
) -> ModelVersion:
    """It absorbs nothing, so that it gives the file's own lists until a refit."""
    recommender = Recommender.load(file)
    data = recommender.data
    compared = {name: fit(get_model(name), data, None, allowance, began_empty=False) for name in compare}
    path = versions.new_path(folder)
    return ModelVersion(path, Fit.of(recommender), BaseData(data), Absorbed(), digest, compared=compared)
