"""The store's tables. A change here needs a new VERSION, and a script in migrations/versions."""

from collections.abc import Sequence
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from likemind.server.feedback.records import Damaged, Erasure, Feedback, ItemChange, Record, Undo

VERSION = 2

# The column `kind` holds one of these, or else the event type of a row of feedback.
ITEM = "item"
UNDO = "undo"
ERASE = "erase"
RESERVED_KINDS = frozenset({ITEM, UNDO, ERASE})

metadata = sa.MetaData()

# One row. Writers queue at it, so that records become visible in the order of their positions.
state = sa.Table(
    "likemind_state",
    metadata,
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("latest", sa.BigInteger, nullable=False),
)

# The log. Its key, `time`, is a record's position.
events = sa.Table(
    "likemind_events",
    metadata,
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("user_id", sa.Text, index=True),
    sa.Column("item_id", sa.Text),
    sa.Column("value", sa.Double),
    sa.Column("details", sa.JSON(none_as_null=True)),
    sa.Column(
        "time", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
    ),
    sa.Column("event_time", sa.BigInteger),
    sa.Column("basket", sa.Text),
    sa.Column("list_id", sa.Text),
    sa.Column("in_data", sa.Double),
)
_cites_a_list = events.c.list_id.is_not(None)
sa.Index(
    "ix_likemind_events_list_id", events.c.list_id, sqlite_where=_cites_a_list, postgresql_where=_cites_a_list
)

# Idempotency keys, each with a digest of the feedback that came under it.
keys = sa.Table(
    "likemind_keys",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False, index=True),
)

# How many lists each user got from each variant of a comparison.
lists = sa.Table(
    "likemind_lists",
    metadata,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("variant", sa.Text, primary_key=True),
    sa.Column("served", sa.BigInteger, nullable=False),
)

_BLANK_ROW = dict.fromkeys(events.c.keys()) | {"user_id": "", "item_id": ""}

# What a sound row holds. SQLite takes any value in any column, and no database knows the shape of `details`.
_EXACT = ConfigDict(strict=True, allow_inf_nan=False)
_Whole = Annotated[int, Field(ge=-(2**63), lt=2**63)]
_FEEDBACK = TypeAdapter(
    tuple[str, str, str, float | None, int | None, str | None, str | None, float | None], config=_EXACT
)


class _Details(BaseModel):
    model_config = _EXACT

    title: str = ""
    genres: list[str] = []
    tags: list[str] = []
    description: str = ""
    link: str = ""
    image: str = ""
    properties: dict[str, bool | _Whole | float | str | list[str] | None] = {}
    hidden: bool = False
    added: bool = False


def to_row(record: Record, position: int) -> dict[str, Any]:
    """A record as a row of `events`."""
    columns: dict[str, Any]
    match record:
        case Feedback():
            columns = {
                "kind": record.kind,
                "user_id": record.user,
                "item_id": record.item,
                "value": record.value,
                "event_time": record.time,
                "basket": record.basket,
                "list_id": record.list_id,
                "in_data": record.in_data,
            }
        case ItemChange():
            columns = {"kind": ITEM, "item_id": record.item, "details": record.details}
        case Undo():
            columns = {"kind": UNDO, "user_id": record.user, "item_id": record.item}
        case Erasure():
            columns = {"kind": ERASE, "user_id": record.user}
    return _BLANK_ROW | columns | {"time": position}


def to_record(row: Sequence[Any]) -> Record:
    """The record that a row of `events` holds."""
    kind, user, item, value, details, position, event_time, basket, list_id, in_data = row
    if kind == ERASE and isinstance(user, str):
        return Erasure(user, position)
    try:
        fields = _FEEDBACK.validate_python((user, item, kind, value, event_time, basket, list_id, in_data))
        if kind == ITEM:
            _Details.model_validate(details)
            return ItemChange(item, details, position)
    except ValidationError:
        return Damaged(position)
    return Undo(user, item, position) if kind == UNDO else Feedback(*fields, position)
