"""How the last refit went, shared by all workers through a file in the model folder."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from likemind.files import PRIVATE

FILE = "last-refit.json"
FILE_BYTES = 8192  # always, so that writing over it needs no new room on a full disk
LONGEST_MESSAGE = 300  # characters: two of them fit the file even where each is escaped


@dataclass(frozen=True)
class Outcome:
    """The end of a refit, or of the server's start.

    Attributes:
        ended: When, in seconds since 1970.
        seconds: How long it took.
        cpu_seconds: The processor time that counts against the schedule's share.
        error: Why the old model is still serving.
        warning: Why the data was not read again.
        failures: How many refits in a row have ended in an error.
        was_erasure: It only took deleted users out.
        signature: That of the data's files when they were last read.
    """

    ended: float = 0.0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    error: str | None = None
    warning: str | None = None
    failures: int = 0
    was_erasure: bool = False
    signature: str | None = None

    @classmethod
    def read(cls, folder: Path) -> Outcome:
        """The recorded outcome, or a blank one."""
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads((folder / FILE).read_bytes()))
        return cls()

    def write(self, folder: Path) -> None:
        """Record it, if that is at all possible."""
        fields = {
            name: value[:LONGEST_MESSAGE] if isinstance(value, str) else value
            for name, value in asdict(self).items()
        }
        with suppress(OSError):
            (folder / FILE).touch(PRIVATE)
            with (folder / FILE).open("r+b") as file:
                file.write(json.dumps(fields).encode().ljust(FILE_BYTES))
