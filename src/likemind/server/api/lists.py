"""Lists as the API gives them."""

import asyncio
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from likemind.data.queries import Queries
from likemind.recommender import Recommender
from likemind.recommender.lists import Lists
from likemind.recommender.tables import optional_columns
from likemind.server.api.controls import ForUser, ListRequest

Row = dict[str, Any]

UNKNOWN_USER = "This user is unknown, so this is the fall-back list."

_open_batches: dict[tuple[Recommender, bytes], "_Batch"] = {}


class ListRows(NamedTuple):
    """The rows of each query's list, and the notices about the request's controls."""

    lists: list[list[Row]]
    notices: list[str]


def list_rows(recommender: Recommender, asked: ListRequest, queries: Queries) -> ListRows:
    """The rows of `Recommender.recommend`. A Polars table would cost more than the list itself."""
    data = recommender.data
    plan = recommender.plan(**asked.controls())
    whole = plan.lists(queries, asked.offset + asked.n)
    page = Lists(*(table[:, asked.offset :] for table in whole))
    optional = optional_columns(recommender, queries, plan.sources, page, asked.explain)
    columns = {name: iter(column) for name, column in optional.items()}
    titles = data.catalog.table["title"] if data.catalog.has("title") else None

    def row(rank: int, number: int, score: float, source: int) -> Row:
        item = data.items.text.item(number)
        fields = {"rank": rank, "item": item, "score": score, "source": plan.sources[source].name}
        if titles is not None:
            fields["title"] = titles.item(number) or item
        return fields | {name: next(column) for name, column in columns.items()}

    lists = []
    for numbers, scores, sources in zip(*(table.tolist() for table in page), strict=True):
        entries = zip(count(asked.offset + 1), numbers, scores, sources)
        lists.append([row(rank, number, *rest) for rank, number, *rest in entries if number >= 0])
    return ListRows(lists, plan.notices)


def notice_field(notices: list[str]) -> dict[str, str]:
    """An answer's `notice`, which is absent where there is nothing to say."""
    return {"notice": " ".join(notices)} if notices else {}


def user_lists(recommender: Recommender, asked: ListRequest, users: list[str]) -> dict[str, dict[str, Any]]:
    """The answer for each distinct user, by id."""
    lists, notices = list_rows(recommender, asked, recommender.queries_for(users).queries)
    answers = {}
    for user, rows in zip(dict.fromkeys(users), lists, strict=True):
        own_notices = notices if recommender.knows(user) else [UNKNOWN_USER, *notices]
        answers[user] = {"user": user, "items": rows, **notice_field(own_notices)}
    return answers


class _Batch:
    """Users who ask the same thing. The first to want an answer works out all of them."""

    def __init__(self, recommender: Recommender, asked: ListRequest) -> None:
        self.recommender = recommender
        self.asked = asked
        self.users: list[str] = []

    @cached_property
    def answers(self) -> dict[str, dict[str, Any]]:
        return user_lists(self.recommender, self.asked, self.users)


async def batched_user_list(recommender: Recommender, asked: ForUser, query: bytes) -> dict[str, Any]:
    """Requests that arrive together with the same query are scored as one block, for little more than one."""
    batch = _open_batches.setdefault((recommender, query), _Batch(recommender, asked))
    batch.users.append(asked.user)
    try:
        await asyncio.sleep(0)  # lets the requests that have already arrived join
    finally:
        _open_batches.pop((recommender, query), None)
    return batch.answers[asked.user]
