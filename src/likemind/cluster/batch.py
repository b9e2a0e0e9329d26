"""Lists for everyone as partitioned Parquet, made on the workers. A rerun resumes."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import polars as pl

from likemind.cluster.connection import Cluster
from likemind.cluster.partitions import Partitions, aligned
from likemind.controls import as_list, declared
from likemind.data.dataset import Dataset
from likemind.data.queries import Queries
from likemind.errors import InputError
from likemind.files import write_parquet
from likemind.progress import log, progress
from likemind.recommender import Recommender, UserQueries

PART_USERS = 20_000


def write_lists(
    cluster: Cluster,
    recommender: Recommender,
    folder: str | os.PathLike[str],
    partitions: Partitions | None,
    options: dict[str, Any],
) -> list[Path]:
    """The folder must be at the same path here and on the workers."""
    collections = {name for name, control in declared().items() if control.is_list}
    options = {
        name: sorted(map(str, as_list(value, name))) if name in collections and value is not None else value
        for name, value in options.items()
    }
    recommender.recommend([], **options)  # bad options fail here, before any work
    if partitions is None:
        everyone = recommender.queries_for()
        starts = range(0, len(everyone.users), PART_USERS)
        jobs: list[Any] = [slice(start, start + PART_USERS) for start in starts]
        origin: Any = PART_USERS
    else:
        # The hash that deals users into groups is the same only within one version of Polars.
        jobs, origin = partitions.groups(cluster), [partitions.fingerprint, partitions.count, pl.__version__]
    target = Path(folder).expanduser().resolve()
    _claim(target, [recommender.checksum, origin, options])
    parts = [target / f"part-{number:05d}.parquet" for number in range(len(jobs))]
    left = [(part, job) for part, job in zip(parts, jobs, strict=True) if not part.exists()]
    if len(left) < len(parts):
        log.info("Resuming: %d of %d parts are done.", len(parts) - len(left), len(parts))
    with progress("Recommending", len(left)) as advance:
        for _ in cluster.map(_write_part, (recommender, options), left) if left else ():
            advance(1)
    for draft in target.glob(".*.part"):  # of workers that died
        draft.unlink(missing_ok=True)
    if not all(part.exists() for part in parts):
        raise InputError(
            f"The workers' parts did not appear in {folder}: it must be a folder that all share."
        )
    return parts


def _claim(folder: Path, job: Any) -> None:
    """A folder holds the parts of one model, one set of users and one set of options."""
    fingerprint = hashlib.sha256(json.dumps(job, sort_keys=True).encode()).hexdigest()
    mark = folder / f"_job-{fingerprint}"  # an empty folder, which no Parquet reader trips over
    try:
        folder.mkdir(exist_ok=True)
        if not any(folder.iterdir()):
            mark.mkdir()
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror}.") from None
    if not mark.exists():
        raise InputError(
            f"{folder} holds other files, or lists from another model or other options. Name a new folder."
        )


def _write_part(shared: tuple[Recommender, dict[str, Any]], job: tuple[Path, slice | Dataset | None]) -> None:
    (recommender, options), (part, users) = shared, job
    if isinstance(users, slice):
        audience = recommender.queries_for().slice(users.start, users.stop)
    elif users is None:
        audience = recommender.queries_for([])
    else:
        data = recommender.data
        queries = Queries(aligned(users, data).events, data.users.find(users.users.text))
        audience = UserQueries(users.users, queries)
    write_parquet(recommender.stream(audience, **options), part)
