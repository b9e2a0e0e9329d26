"""What the API's routes share in making an answer: JSON, rows, notices, and ids that must exist."""

from typing import Any

import polars as pl
from fastapi import HTTPException, Response
from pydantic_core import to_json

from likemind.controls import declared
from likemind.errors import InputError, spell
from likemind.recommender import Recommender

# The options that a client can give. Advice about any other is for whoever runs the server.
_FIELDS = frozenset({*declared(), "n", "offset", "explain", "by", "users", "history"})


def json_answer(**answer: Any) -> Response:
    """Sent as it is: checking each row against the schema would cost more than making it."""
    return Response(to_json(answer), media_type="application/json")


def table_rows(table: pl.DataFrame) -> list[dict[str, Any]]:
    """A table's rows. Ids are always strings, since JavaScript rounds long numbers."""
    return table.cast({name: pl.String for name in ("user", "item") if name in table}).to_dicts()


def for_client(message: str) -> str:
    """An error or a notice with its options spelled as the API's fields."""
    return spell(message, _as_field)


def _as_field(name: str, value: str | None) -> str | None:
    if name not in _FIELDS:
        return None
    return name if value is None else f"{name}={'true' if value == 'True' else value}"


def notice_field(notices: list[str]) -> dict[str, str]:
    """An answer's `notice`, which is absent where there is nothing to say."""
    return {"notice": " ".join(map(for_client, notices))} if notices else {}


def known_user(recommender: Recommender, user: str) -> str:
    """The user's id, or a 404."""
    if not recommender.knows(user):
        raise HTTPException(404, f"There is no user {user!r}.")
    return user


def known_item(recommender: Recommender, name: str) -> str:
    """The id of the item with this id or title, or a 404."""
    try:
        number = recommender.data.titles.require(name, hidden=recommender.hidden)
    except InputError as error:
        raise HTTPException(404, for_client(error.message)) from None
    return str(recommender.data.items.text[number])
