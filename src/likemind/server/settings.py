"""What one server needs to know, in a form that its workers and its refits can be handed."""

from dataclasses import dataclass, field
from pathlib import Path

from likemind.server.registry.schedule import Schedule
from likemind.server.registry.source import DataSource


@dataclass(frozen=True)
class Settings:
    """The settings of `likemind serve`, once its start has found the store and the model folder.

    Attributes:
        store: A SQLite file or a PostgreSQL URL.
        folder: The model folder.
        token: The secret that requests must bring. Without one, only loopback names are answered.
        source: What a refit reads again. With None, it fits on the data that the model folder holds.
        schedule: When to refit. With None, nothing happens in the background: only the API starts a refit.
        compare: The share of the users who get each further model, by the model's name.
    """

    store: str = field(repr=False)
    folder: Path
    token: str | None = field(default=None, repr=False)
    source: DataSource | None = None
    schedule: Schedule | None = None
    compare: dict[str, float] = field(default_factory=dict)
