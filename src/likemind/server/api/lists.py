"""Lists as the API gives them."""

import asyncio
from functools import cached_property
from itertools import count
from typing import Any

from likemind.data.queries import Queries
from likemind.recommender import Recommender
from likemind.recommender.lists.plan import ListPlan
from likemind.recommender.lists.sources import Lists
from likemind.recommender.lists.tables import optional_columns
from likemind.server.api.answers import notice_field
from likemind.server.api.controls import ForUser, ListRequest, Page

Row = dict[str, Any]

UNKNOWN_USER = "This user is unknown, so this is the fall-back list."
UNKNOWN_USER_OWNS_NOTHING = "This user is unknown, and so has no items of their own."

_open_batches: dict[tuple[Recommender, bytes], _Batch] = {}


def list_rows(recommender: Recommender, plan: ListPlan, queries: Queries, asked: Page) -> list[list[Row]]:
    """The rows of `Recommender.recommend` for each query. A Polars table would cost more than the list."""
    data = recommender.data
    whole = plan.lists(queries, asked.offset + asked.n)
    page = Lists(*(table[:, asked.offset :] for table in whole))
    optional = {}
    if isinstance(asked, ListRequest):  # only somebody's list has predictions and reasons
        optional = optional_columns(recommender, queries, plan.sources, page, asked.explain)
    columns = {name: iter(column) for name, column in optional.items()}
    ids = data.items.text
    titles = data.catalog.table["title"] if data.catalog.has("title") else None
    source_names = [source.name for source in plan.sources]

    def row(rank: int, number: int, score: float, source: int) -> Row:
        fields = {"rank": rank, "item": ids.item(number), "score": score, "source": source_names[source]}
        if titles is not None:
            fields["title"] = titles.item(number) or fields["item"]
        for name, column in columns.items():
            fields[name] = next(column)
        return fields

    lists = []
    for numbers, scores, sources in zip(*(table.tolist() for table in page), strict=True):
        entries = zip(count(asked.offset + 1), numbers, scores, sources)
        lists.append([row(*entry) for entry in entries if entry[1] >= 0])
    return lists


def user_lists(recommender: Recommender, asked: ListRequest, users: list[str]) -> dict[str, dict[str, Any]]:
    """The answer for each distinct user, by id."""
    plan = recommender.plan(**asked.controls())
    lists = list_rows(recommender, plan, recommender.queries_for(users).queries, asked)
    unknown = UNKNOWN_USER_OWNS_NOTHING if plan.controls["only_seen"] else UNKNOWN_USER
    answers = {}
    for user, rows in zip(dict.fromkeys(users), lists, strict=True):
        notices = plan.notices if recommender.knows(user) else [unknown, *plan.notices]
        answers[user] = {"user": user, "items": rows, **notice_field(notices)}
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
