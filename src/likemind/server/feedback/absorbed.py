"""What a model version remembers of the records that it was fitted with, which no start reads again."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from likemind.data.dataset import Dataset
from likemind.files import replacing
from likemind.server.feedback.items import hidden_after
from likemind.server.feedback.merge import has_a_purchase
from likemind.server.feedback.names import find_items, is_placeholder
from likemind.server.feedback.records import Feedback, ItemChange, Record

FILE = "absorbed.json"


@dataclass(frozen=True)
class Absorbed:
    """The part of the records' effect that the version's data does not hold.

    Attributes:
        position: That of the last record, or 0.
        hidden: The ids of the items that are withdrawn.
        purchases_posted: Whether any of the feedback was a purchase.
        waiting_users: Those whose feedback the data does not hold as it was posted: its item is not there
            yet, or it was given another time. Their histories are merged afresh, as a live user's are.
    """

    position: int = 0
    hidden: frozenset[str] = frozenset()
    purchases_posted: bool = False
    waiting_users: frozenset[str] = frozenset()

    @classmethod
    def of(cls, records: Sequence[Record], data: Dataset, redated_users: Iterable[str] = ()) -> Self:
        """Summarize all records of a store.

        Args:
            records: The records, in order.
            data: What `BaseData.plus` made of them.
            redated_users: Those whose events `without_gap` has moved.
        """
        feedback = [record for record in records if isinstance(record, Feedback)]
        changes = [record for record in records if isinstance(record, ItemChange)]
        return cls(
            position=records[-1].position if records else 0,
            hidden=hidden_after(frozenset(), changes),
            purchases_posted=has_a_purchase(feedback),
            waiting_users=frozenset(_waiting_users(feedback, data)).union(redated_users),
        )

    def write(self, folder: Path) -> None:
        """Save it in a version's folder."""
        with replacing(folder / FILE, private=True) as draft:
            draft.write_text(json.dumps(vars(self), default=sorted))

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Load it from a version's folder."""
        saved = json.loads((folder / FILE).read_bytes())
        return cls(
            position=saved["position"],
            hidden=frozenset(saved["hidden"]),
            purchases_posted=saved["purchases_posted"],
            waiting_users=frozenset(saved["waiting_users"]),
        )


def _waiting_users(feedback: Sequence[Feedback], data: Dataset) -> Iterable[str]:
    numbers = find_items(data, [row.item for row in feedback])
    for row, number in zip(feedback, numbers.tolist(), strict=True):
        if number < 0 and not is_placeholder(row.item):
            yield row.user
