"""When a service refits without being asked."""

from dataclasses import dataclass
from typing import NamedTuple

from likemind.kernels.pool import threads
from likemind.server.registry.outcome import Outcome

DEFAULT_SHARE = 0.2  # of the processor
ENOUGH_SHARE = 0.01  # of the model's interactions: fewer new ones barely move anyone else's list
ENOUGH_ROWS = 10  # on a site so small that the share is less
SHORTEST_WAIT = 5  # seconds, so that a burst of writes is taken as one
LONGEST_WAIT = 3600  # seconds, after which anything new is enough
QUERY_WAIT = 600  # seconds between queries of a database, which cannot show that it has changed
FIRST_RETRY = 15  # seconds after a failure, and twice as long after each further one


class Backlog(NamedTuple):
    """What has happened since the serving model was fitted.

    Attributes:
        rows: The rows of feedback and of items that were posted.
        model_size: How many interactions the model was fitted on.
        files_changed: The data's files are not as they were last read.
        changes_unseen: The data comes from a database server, and may have changed.
    """

    rows: int
    model_size: int
    files_changed: bool = False
    changes_unseen: bool = False


@dataclass(frozen=True)
class Schedule:
    """The rules for refits that learn. Erasing a user and the first tuning wait for none of them.

    Attributes:
        share: The most of the machine's processor time that refits may take. 0 leaves them to the API.
        every: Seconds between refits, in place of waiting until enough is new.
    """

    share: float = DEFAULT_SHARE
    every: float | None = None

    def is_due(self, backlog: Backlog, last: Outcome, now: float) -> bool:
        """Whether to refit now, given how the last refit went."""
        waited = now - last.ended
        if not self.share or waited < max(self.rest_after(last), retry_wait(last)):
            return False
        anything_new = bool(backlog.rows) or backlog.files_changed
        if self.every is not None:
            return waited >= self.every and (anything_new or backlog.changes_unseen)
        if backlog.files_changed or backlog.rows >= max(ENOUGH_ROWS, ENOUGH_SHARE * backlog.model_size):
            return waited >= SHORTEST_WAIT
        return (anything_new and waited >= LONGEST_WAIT) or (backlog.changes_unseen and waited >= QUERY_WAIT)

    def rest_after(self, last: Outcome) -> float:
        """The seconds of rest that bring a refit's use of the processor down to the share."""
        return last.cpu_seconds / (self.share * threads()) - last.seconds


def retry_wait(last: Outcome) -> float:
    """The seconds to wait after a refit that failed, or whose model was refused."""
    return min(FIRST_RETRY * 2 ** min(last.failures - 1, 20), LONGEST_WAIT) if last.failures else 0
