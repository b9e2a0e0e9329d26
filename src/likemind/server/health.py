"""What a service says of itself: which model is serving, and what needs an operator."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from likemind.models import Content
from likemind.server.registry.fitting import Stage
from likemind.server.registry.versions import ModelVersion

# Codes, as `/health` is open to all and a message could hold a path. The log and `/api/refit` say more.
Problem = Literal[
    "store-unreadable", "records-skipped", "writes-failing", "disk-full", "refit-failed", "data-not-read"
]

LEAST_FREE_BYTES = 1 << 20  # a batch of feedback, with its journal, may need this much


class Serving(NamedTuple):
    """The model that answers now.

    Attributes:
        model: Its name.
        stage: Whether it is the model that was asked for, or why another stands in.
        note: A sentence for visitors while another stands in.
    """

    model: str
    stage: Stage
    note: str | None

    @classmethod
    def of(cls, version: ModelVersion) -> Serving:
        model = version.recommender.model
        stage = version.main.stage
        note = None
        if stage == "quick":
            note = f"A quick model ({model.name}) is serving while {version.asked.name} is being fitted."
        elif stage == "no-history" and isinstance(model, Content):
            note = "There is little history to learn from yet, so lists go by the items' genres and text."
        elif stage == "no-history":
            note = "There is little history to learn from yet. Lists improve as feedback arrives."
        return cls(model.name, stage, note)


def disk_is_full(store_file: Path | None, version: Path) -> bool:
    """Whether there is no room for more feedback, or for a successor to this model version."""
    with suppress(OSError):
        if store_file and shutil.disk_usage(store_file.parent).free < LEAST_FREE_BYTES:
            return True
    with suppress(OSError):
        size = sum(file.stat().st_size for file in version.glob("*.*"))
        return shutil.disk_usage(version.parent).free < max(size, LEAST_FREE_BYTES)
    return False
