"""Model versions. Each is a folder that never changes, and one atomic rename makes another the active one."""

import json
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import polars as pl

from likemind.data.dataset import Dataset
from likemind.errors import InputError
from likemind.files import replacing
from likemind.models import Model, Popular, get_model
from likemind.recommender import Recommender
from likemind.server.feedback.absorbed import Absorbed
from likemind.server.feedback.merge import BaseData
from likemind.server.registry import folders
from likemind.server.registry.fitting import Fit
from likemind.tuning.refit import TuningBasis

POINTER = "active"
FACTS_FILE = "facts.json"  # written last, so that a version which has it is whole
MODEL_FILE = "model.likemind"
BASE_FILE = "base.likemind"  # only where feedback makes the model's own data differ from the base data
BASE_FILE_OF_0_1 = "original.likemind"
EARLIER_FOLDER = "earlier"

# What opening a missing or damaged version can raise.
UNREADABLE = (InputError, OSError, ValueError, KeyError, TypeError, pl.exceptions.PolarsError)


@dataclass(frozen=True, eq=False)
class ModelVersion:
    """The models of one fit, with all that a start needs so as not to read their feedback again.

    Attributes:
        path: Its folder, which is named for the moment when it was made.
        main: The model that serves by default.
        base: The data without feedback.
        absorbed: What it remembers of the store's records.
        digest: That of the data as it was read.
        last_erasure: The position in the store of the latest erasure that it has carried out.
        compared: The models that a share of the users get, by name.
        earlier: While a quick model stands in, the version whose settings the next fit can reuse.
    """

    path: Path
    main: Fit
    base: BaseData
    absorbed: Absorbed
    digest: str = ""
    last_erasure: int = 0
    compared: Mapping[str, Fit] = field(default_factory=dict)
    earlier: ModelVersion | None = None

    @property
    def recommender(self) -> Recommender:
        """What serves by default."""
        return self.main.recommender

    @property
    def asked(self) -> Model:
        """The model that was asked for, also while another stands in for it."""
        return self.main.asked

    @property
    def challengers(self) -> dict[str, Recommender]:
        """The compared models by name. They share the main model's `data`."""
        return {name: fit.recommender for name, fit in self.compared.items()}

    @property
    def fits(self) -> list[Fit]:
        """The main model's, and then the compared ones'."""
        return [self.main, *self.compared.values()]

    @property
    def is_provisional(self) -> bool:
        """Whether a quick model stands in for one that can be fitted now."""
        return any(fit.stage == "quick" for fit in self.fits)

    @property
    def fitted(self) -> float:
        """When it was made, in seconds since 1970."""
        return int(self.path.name) / 1e9

    @classmethod
    def open(cls, path: Path) -> Self:
        """Map a version's files into memory, which all workers then share."""
        facts = json.loads((path / FACTS_FILE).read_bytes())
        main = _open_fit(path / MODEL_FILE, facts["main"])
        data = main.recommender.data
        compared = {}
        for place, (name, fit_facts) in enumerate(facts["compared"].items()):
            fit = _open_fit(path / _challenger_file(place), fit_facts)
            compared[name] = fit._replace(recommender=replace(fit.recommender, data=data))
        base = Recommender.load(path / BASE_FILE, mapped=True).data if facts["has_base_file"] else data
        earlier = cls.open(path / EARLIER_FOLDER) if facts["has_earlier"] else None
        absorbed = Absorbed.read(path)
        return cls(
            path, main, BaseData(base), absorbed, facts["digest"], facts["last_erasure"], compared, earlier
        )

    def write(self) -> None:
        """Write it to its `path`, which must not exist: the files of a version may be mapped."""
        path = self.path
        path.mkdir(0o700)
        self.recommender.save(path / MODEL_FILE)
        for place, fit in enumerate(self.compared.values()):
            fit.recommender.save(path / _challenger_file(place))
        has_base_file = self.base.data is not self.recommender.data
        if has_base_file:
            Recommender.fit(self.base.data, Popular()).save(path / BASE_FILE)
        if self.earlier:
            replace(self.earlier, path=path / EARLIER_FOLDER).write()
        self.absorbed.write(path)
        facts = {
            "main": _facts_of(self.main),
            "compared": {name: _facts_of(fit) for name, fit in self.compared.items()},
            "digest": self.digest,
            "last_erasure": self.last_erasure,
            "has_base_file": has_base_file,
            "has_earlier": self.earlier is not None,
        }
        with replacing(path / FACTS_FILE, private=True) as draft:
            draft.write_text(json.dumps(facts))


def _challenger_file(place: int) -> str:
    return f"challenger-{place}.likemind"


def _facts_of(fit: Fit) -> dict[str, Any]:
    return {"asked": fit.asked.spec(), "stage": fit.stage, "basis": fit.basis}


def _open_fit(file: Path, facts: dict[str, Any]) -> Fit:
    basis = facts["basis"] and TuningBasis(*facts["basis"])
    return Fit(get_model(**facts["asked"]), Recommender.load(file, mapped=True), facts["stage"], basis)


def new_path(folder: Path) -> Path:
    """The place for a version that is made now."""
    return folder / str(time.time_ns())


def active(folder: Path) -> Path:
    """The path of a model folder's active version."""
    return folder / (folder / POINTER).read_text()


def open_active(folder: Path) -> ModelVersion | None:
    """The active version, unless it is missing or damaged."""
    with suppress(*UNREADABLE):
        return ModelVersion.open(active(folder))
    return None


def is_on_disk(folder: Path) -> bool:
    """Whether the files of an active version are there."""
    with suppress(OSError):
        return all((active(folder) / name).exists() for name in (FACTS_FILE, MODEL_FILE))
    return False


def activate(path: Path) -> None:
    """Make a version the active one, and remove the others. The caller holds the fitting lock."""
    with replacing(path.parent / POINTER, private=True) as draft:
        draft.write_text(path.name)
    remove(inactive(path.parent))


def inactive(folder: Path) -> list[Path]:
    """The earlier versions, and those that are unfinished."""
    return list(set(folder.glob("[0-9]*")) - {active(folder)})


def remove(paths: Sequence[Path]) -> None:
    """A process that has a version mapped can still read it. On Windows it stays until none has."""
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)


def last_served_data(home: Path) -> Dataset | None:
    """The base data that was last served with a store, by any release."""
    for folder in folders.model_folders(home):
        for name in (BASE_FILE, BASE_FILE_OF_0_1, MODEL_FILE):
            with suppress(*UNREADABLE):
                return Recommender.load(active(folder) / name, mapped=True).data
    return None
