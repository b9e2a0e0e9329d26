"""Lists for everyone as partitioned Parquet, made on the workers. A rerun resumes."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import polars as pl

from likemind.cluster.connection import Cluster
from likemind.cluster.partitions import Partitions, renumbered_like
from likemind.controls import as_list, declared
from likemind.data.dataset import Dataset
from likemind.data.ids import id_text
from likemind.data.queries import Queries
from likemind.errors import InputError
from likemind.files import discard_abandoned_drafts, write_parquet
from likemind.progress import log, progress
from likemind.recommender import Recommender, UserQueries

PART_USERS = 20_000  # in one task and one file


def write_lists(
    cluster: Cluster,
    recommender: Recommender,
    folder: str | os.PathLike[str],
    partitions: Partitions | None,
    options: dict[str, Any],
) -> list[Path]:
    """Write the parts that a folder lacks.

    Args:
        cluster: Where to make them.
        recommender: It reaches each worker once.
        folder: It must be at the same path here and on the workers.
        partitions: The users' histories. None stands for the recommender's own users.
        options: Those of `Recommender.recommend`.

    Returns:
        The paths of all the parts.
    """
    options = _canonical(options)
    recommender.recommend([], **options)  # bad options fail here, before any work
    if partitions is None:
        n_users = len(recommender.queries_for().users)
        groups: list[Any] = [slice(start, start + PART_USERS) for start in range(0, n_users, PART_USERS)]
        grouping: Any = PART_USERS
    else:
        groups = partitions.user_groups(cluster)
        # The hash that groups the users is the same only within one version of Polars.
        grouping = [partitions.fingerprint, partitions.n_groups, pl.__version__]
    target = Path(folder).expanduser().resolve()
    _claim_folder(target, job=[recommender.checksum, grouping, options])
    parts = [target / f"part-{number:05d}.parquet" for number in range(len(groups))]
    tasks = [(part, group) for part, group in zip(parts, groups, strict=True) if not part.exists()]
    if len(tasks) < len(parts):
        log.info("Resuming: %d of %d parts are done.", len(parts) - len(tasks), len(parts))
    if tasks:
        with progress("Recommending", len(tasks)) as advance:
            for _ in cluster.map(_write_part, (recommender, options), tasks):
                advance(1)
    discard_abandoned_drafts(target)  # of workers that died
    if not all(part.exists() for part in parts):
        raise InputError(
            f"The workers' parts did not appear in {folder}: it must be a folder that all share."
        )
    return parts


def _canonical(options: dict[str, Any]) -> dict[str, Any]:
    """The options with each collection as sorted text, so that equal jobs have equal fingerprints."""
    canonical = dict(options)
    for name, control in declared().items():
        if control.is_list and options.get(name) is not None:
            canonical[name] = sorted(map(id_text, as_list(options[name], name)))
    return canonical


def _claim_folder(folder: Path, job: Any) -> None:
    """A folder holds the parts of one model, one set of users and one set of options."""
    fingerprint = hashlib.sha256(json.dumps(job, sort_keys=True, default=str).encode()).hexdigest()
    marker = folder / f"_job-{fingerprint}"  # an empty folder, which no Parquet reader trips over
    try:
        folder.mkdir(exist_ok=True)
        if not any(folder.iterdir()):
            marker.mkdir()
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror}.") from None
    if not marker.exists():
        raise InputError(
            f"{folder} holds other files, or lists from another model or other options. Name a new folder."
        )


def _write_part(
    shared: tuple[Recommender, dict[str, Any]], task: tuple[Path, slice | Dataset | None]
) -> None:
    """A group is a slice of the recommender's own users, or users from the partitions, or empty."""
    recommender, options = shared
    part, group = task
    if isinstance(group, slice):
        asked = recommender.queries_for().slice(group.start, group.stop)
    elif group is None:
        asked = recommender.queries_for([])
    else:
        data = recommender.data
        queries = Queries(renumbered_like(group, data).events, data.users.find(group.users.text))
        asked = UserQueries(group.users, queries)
    write_parquet(recommender.stream(asked, **options), part)
