"""The model file: a safetensors container of plain arrays, with a JSON manifest. Nothing in it is run."""

import io
import json
import os
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from scipy.sparse import csr_array, issparse

from likemind.data.catalog import Catalog
from likemind.data.dataset import About, Dataset
from likemind.data.events import Events
from likemind.data.ids import Ids
from likemind.data.scale import Scale
from likemind.errors import InputError
from likemind.files import replacing
from likemind.kernels.arrays import Array
from likemind.models import Model, get_model
from likemind.models.fitted import FittedModel
from likemind.recommender.saving.migrations import PARTS_RENAMED, migrate

FORMAT = 2
SUFFIX = ".likemind"
_MAKE_ONE = "Make one with: likemind fit DATA -o MODEL"
_EVENT_ARRAYS = ("indptr", *Events.PER_ENTRY)


def write(path: str | os.PathLike[str], fields: dict[str, Any]) -> None:
    tensors, metadata = pack(**fields)
    with replacing(path, private=True) as draft:
        try:
            save_file(tensors, draft, metadata)
        except SafetensorError as error:
            raise OSError(str(error)) from error


def pack(
    data: Dataset, model: Model, quality: Any, **parts: FittedModel | None
) -> tuple[dict[str, Array], dict[str, str]]:
    """The tensors and the metadata of a model file."""
    tensors: dict[str, Array] = {}
    names: dict[int, str] = {}

    def put(value: Any) -> Any:
        """Move the arrays of a tree into `tensors`, each once, and leave their names in their place."""
        if isinstance(value, dict):
            return {"group": {key: put(part) for key, part in value.items()}}
        if isinstance(value, list):
            return {"names": value}
        if issparse(value):
            return {
                "sparse": [put(value.data), put(value.indices), put(value.indptr)],
                "shape": list(map(int, value.shape)),
            }
        if value is not None and id(value) not in names:
            names[id(value)] = f"{len(names):05d}"
            tensors[names[id(value)]] = np.ascontiguousarray(value)
        return None if value is None else names[id(value)]

    tables = {
        "user_table": data.users.text.to_frame("id"),
        "item_table": data.catalog.table.with_columns(id=data.items.text),
    }
    arrays: dict[str, Any] = {name: _table_bytes(table) for name, table in tables.items()}
    arrays |= _event_arrays(data.events)
    arrays |= {"anonymous": data.anonymous and _event_arrays(data.anonymous), "counts": data.counts}
    manifest = json.dumps(
        {
            "model": model.spec(),
            "quality": quality,
            "scale": asdict(data.scale),
            "about": asdict(data.about),
            "integers": [data.users.integers, data.items.integers],
            "data": put(arrays),
            "parts": {
                role: part and [part.model.spec(), put(part.arrays), put(part.known)]
                for role, part in parts.items()
            },
        }
    )
    return tensors, {"likemind": str(FORMAT), "manifest": manifest, "checksum": _checksum(manifest, tensors)}


def read(path: str | os.PathLike[str], mapped: bool) -> dict[str, Any]:
    """The fields of a Recommender."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no model file {path}. {_MAKE_ONE}")
    try:
        with safe_open(file, "numpy") as container:
            metadata = container.metadata() or {}
            if int(metadata["likemind"]) > FORMAT:
                raise InputError(f"{path} was written by a newer likemind. Upgrade likemind to open it.")
            tensors = (
                _map(file)
                if mapped
                else {name: container.get_tensor(name) for name in container.offset_keys()}
            )
        if metadata["checksum"] != _checksum(metadata["manifest"], tensors):
            raise InputError(
                f"{path} is damaged: its checksum does not match. Fit it again, or restore a copy."
            )
        return _restore(int(metadata["likemind"]), json.loads(metadata["manifest"]), tensors)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (SafetensorError, KeyError, ValueError, TypeError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} is not a likemind model file, or it was cut short. {_MAKE_ONE}") from error


def is_model_file(path: str | os.PathLike[str]) -> bool:
    """Whether a file was meant as a model, even if it is damaged."""
    file = Path(path).expanduser()
    if file.suffix == SUFFIX or not file.is_file():
        return file.suffix == SUFFIX
    with file.open("rb") as start:
        return start.read(24)[8:] == b'{"__metadata__":'


def _restore(version: int, manifest: dict[str, Any], tensors: dict[str, Array]) -> dict[str, Any]:
    def get(node: Any) -> Any:
        if not isinstance(node, dict):
            return node and tensors[node]
        if "names" in node:
            return node["names"]
        if "group" in node:
            return {key: get(part) for key, part in node["group"].items()}
        return _checked(csr_array(tuple(map(get, node["sparse"])), shape=tuple(node["shape"])))

    arrays = get(manifest["data"])
    users, items = (pl.read_ipc(arrays[name].tobytes()) for name in ("user_table", "item_table"))
    scale = Scale(**manifest["scale"])
    anonymous = arrays.get("anonymous")
    data = Dataset(
        Ids(users["id"], manifest["integers"][0]),
        Ids(items["id"], manifest["integers"][1]),
        _restore_events(arrays, items.height, scale),
        Catalog.of(items.drop("id")),
        About(**manifest["about"]),
        anonymous and _restore_events(anonymous, items.height, scale),
        arrays["counts"],
    )
    stored = {PARTS_RENAMED.get(role, role): part for role, part in manifest["parts"].items()}
    parts: dict[str, FittedModel | None] = dict.fromkeys(stored)
    for role, part in stored.items():
        if part:
            spec, fitted = migrate(version, part[0], get(part[1]))
            parts[role] = FittedModel(get_model(**spec), fitted, get(part[2]))
    if stored["predictor"] == stored["ranker"]:
        parts["predictor"] = parts["ranker"]
    return {"data": data, "model": get_model(**manifest["model"]), "quality": manifest["quality"], **parts}


def _event_arrays(events: Events) -> dict[str, Array | None]:
    return {name: getattr(events, name) for name in _EVENT_ARRAYS}


def _restore_events(arrays: dict[str, Any], n_items: int, scale: Scale) -> Events:
    columns: dict[str, Any] = {name: arrays.get(name) for name in _EVENT_ARRAYS}
    events = Events(**columns, n_items=n_items, scale=scale)
    _checked(events.matrix(events.values, np.float64))
    return events


def _checked(matrix: csr_array) -> csr_array:
    """Kernels do not check bounds."""
    matrix.check_format(full_check=True)
    return matrix


def _table_bytes(table: pl.DataFrame) -> Array:
    buffer = io.BytesIO()
    table.write_ipc(buffer, compression="zstd", compat_level=pl.CompatLevel.oldest())
    return np.frombuffer(buffer.getvalue(), np.uint8)


def _checksum(manifest: str, tensors: dict[str, Array]) -> str:
    total = zlib.crc32(manifest.encode())
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{name}{tensor.dtype}{tensor.shape}".encode(), total)
        total = zlib.crc32(tensor.reshape(-1).view(np.uint8).data, total)
    return f"{total:08x}"


def _map(file: Path) -> dict[str, Array]:
    """Views of a container that has been validated. Copy-on-write pages are shared, yet look writable."""
    raw = np.asarray(np.memmap(file, np.uint8, "c"))
    start = 8 + int(raw[:8].view("<u8")[0])
    header = json.loads(raw[8:start].tobytes())
    del header["__metadata__"]
    return {
        name: raw[start:][slice(*entry["data_offsets"])].view(_dtype(entry["dtype"])).reshape(entry["shape"])
        for name, entry in header.items()
    }


def _dtype(code: str) -> str:
    return "?" if code == "BOOL" else f"<{code[0].lower()}{int(code[1:]) // 8}"
