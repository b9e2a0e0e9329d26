"""Where feedback goes when no store is named, and finding that store again when the data has moved."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from likemind.data.dataset import Dataset
from likemind.data.overlap import resemblance
from likemind.errors import InputError, option
from likemind.progress import log
from likemind.server.registry import folders, versions
from likemind.server.registry.source import SAME_DATA, DataSource, canonical_place

STORE_FILE = "feedback.db"
PLACE_FILE = "place"  # beside a store: where its data was last served from. Release 0.1 wrote none.
POINTER_FILE = "store"  # in the folder of data that has moved: the name of the folder that has its store
NO_DATA = "new-site"  # a site that starts from nothing goes by this name in the current folder
SURELY_SAME_DATA = 0.9  # the resemblance from which a store is taken over without asking


class _Candidate(NamedTuple):
    """Another store whose feedback may be about the data at hand."""

    file: Path
    place: str | None
    surely_moved: bool


def default_store(source: DataSource, data: Dataset, model_dir: Path | None = None) -> str:
    """The path of the store for this data, in the user's data folder.

    It is named after where the data begins, so that it outlasts new rows and new files.

    Raises:
        InputError: The data may have been served from elsewhere, and only the user can say so.
    """
    place = min(map(canonical_place, source.places or [source.items or NO_DATA]))
    folder = _folder_for(place, source.options.get("query"))
    file = _store_in(folder) or _moved_store(folder, data, model_dir) or folder / STORE_FILE
    with suppress(OSError):  # opening the store then fails, and says why
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if file.parent != folder:
            (folder / POINTER_FILE).write_text(file.parent.name, "utf-8")
        (file.parent / PLACE_FILE).write_text(place, "utf-8", "surrogateescape")
    return str(file)


def _folder_for(place: str, query: str | None) -> Path:
    name = re.sub(r"[^\w.-]+", "-", Path(place.partition("?")[0]).name)[:40]
    digest = hashlib.sha256(json.dumps([place, query]).encode()).hexdigest()
    return user_data_path("likemind") / f"{name}-{digest[:8]}"


def _store_in(folder: Path) -> Path | None:
    if moved_from := _text_of(folder / POINTER_FILE):
        folder = folder.with_name(moved_from)
    file = folder / STORE_FILE
    return file if file.exists() else None


def _moved_store(folder: Path, data: Dataset, model_dir: Path | None) -> Path | None:
    """Starting empty in silence would bring back the site's deleted users and hidden items."""
    candidates = list(_candidates(folder, data, model_dir))
    if not candidates:
        return None
    if len(candidates) == 1 and candidates[0].surely_moved:
        log.info("The data has moved from %s, and keeps its feedback.", candidates[0].place)
        return candidates[0].file
    choices = " or ".join(
        option("store", one.file) + (f" (served from {one.place})" if one.place else "") for one in candidates
    )
    raise InputError(
        "This site seems to have been served from another place, and has feedback there. "
        f"To keep it, with its deleted users and hidden items, give {choices}. "
        f"To start afresh, give {option('store')} with a new file."
    )


def _candidates(folder: Path, data: Dataset, model_dir: Path | None) -> Iterator[_Candidate]:
    for file in sorted(folder.parent.glob(f"*/{STORE_FILE}")):
        store_id = _id_if_it_has_feedback(file)
        if store_id is None:
            continue
        homes = [folders.default_home(file, store_id), *([model_dir / store_id] if model_dir else [])]
        served = next((found for home in homes if (found := versions.last_served_data(home))), None)
        share = None if served is None else resemblance(data, served)
        place = _text_of(file.parent / PLACE_FILE)
        is_gone = place is not None and _is_gone(place)
        if share is None:
            # With no data to compare, the name is all that there is to go by.
            has_same_name = _name_of(file.parent) == _name_of(folder)
            if has_same_name and (place is None or not Path(place).exists()):
                yield _Candidate(file, place, surely_moved=False)
        elif share >= SAME_DATA:
            yield _Candidate(file, place, surely_moved=is_gone and share >= SURELY_SAME_DATA)


def _name_of(folder: Path) -> str:
    return folder.name.rpartition("-")[0]


def _is_gone(place: str) -> bool:
    """Whether the data has left a path. Of a database or of standard input, nobody can tell."""
    path = Path(place)
    return path.is_absolute() and path.name != "-" and not path.exists()


def _id_if_it_has_feedback(file: Path) -> str | None:
    """Opening it as a `Store` would migrate it, and it may belong to another service."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(file)) as connection:
        query = "SELECT id FROM likemind_state WHERE EXISTS (SELECT 1 FROM likemind_events)"
        row = connection.execute(query).fetchone()
        return str(row[0]) if row else None
    return None


def _text_of(file: Path) -> str | None:
    with suppress(OSError):
        return file.read_text("utf-8", "surrogateescape")
    return None
