"""What one server needs to know, in a form that its workers and its refits can be handed."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    store: str = field(repr=False)  # a SQLite file or a PostgreSQL URL
    folder: Path  # where the active model is kept
    token: str | None = field(default=None, repr=False)  # without one, only loopback names are answered
    refit_every: float | None = None  # seconds
