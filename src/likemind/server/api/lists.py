"""Lists as the API gives them."""

import asyncio
from functools import cached_property
from itertools import count
from typing import Any

from likemind.recommender import Filters, UserQueries
from likemind.recommender.lists import Lists
from likemind.server.api.schemas import ForUser, Wishes
from likemind.server.feedback.live import Live

_gathering: dict[tuple[Live, bytes], "_Batch"] = {}


def list_rows(live: Live, wishes: Wishes, audience: UserQueries) -> list[list[dict[str, Any]]]:
    """The rows of `recommend`, for each user. A Polars table would cost more than the list itself."""
    data, controls, offset = live.data, Filters(**wishes.controls()), wishes.offset
    sources = live.sources(controls)
    whole = live.lists(audience, sources, min(offset + wishes.n, len(data.items)), controls)
    page = Lists(*(table[:, offset:] for table in whole))
    remarks = live.remarks(audience.queries, sources, page, wishes.explain)
    titles = data.catalog.table["title"] if data.catalog.has("title") else None
    columns = {name: iter(column) for name, column in remarks.items()}

    def row(rank: int, number: int, score: float, source: int) -> dict[str, Any]:
        item = data.items.text.item(number)
        fields = {"rank": rank, "item": item, "score": score, "source": sources[source].name}
        if titles is not None:
            fields["title"] = titles.item(number) or item
        return fields | {name: next(column) for name, column in columns.items()}

    lists = []
    for numbers, scores, places in zip(*(table.tolist() for table in page), strict=True):
        entries = [entry for entry in zip(count(offset + 1), numbers, scores, places) if entry[1] >= 0]
        lists.append([row(*entry) for entry in entries])
    return lists


def user_lists(live: Live, wishes: Wishes, users: list[str]) -> dict[str, dict[str, Any]]:
    notice = {"notice": "This user is unknown, so this is the fall-back list."}
    lists = zip(dict.fromkeys(users), list_rows(live, wishes, live.queries_for(users)), strict=True)
    return {
        user: {"user": user, "items": rows} | ({} if live.knows(user) else notice) for user, rows in lists
    }


class _Batch:
    def __init__(self, live: Live, wishes: Wishes) -> None:
        self.live, self.wishes, self.users = live, wishes, list[str]()

    @cached_property
    def answers(self) -> dict[str, dict[str, Any]]:
        return user_lists(self.live, self.wishes, self.users)


async def user_list(live: Live, wishes: ForUser, query: bytes) -> dict[str, Any]:
    """Requests that arrive together with the same query are scored as one block, for little more than one."""
    batch = _gathering.setdefault((live, query), _Batch(live, wishes))
    batch.users.append(wishes.user)
    try:
        await asyncio.sleep(0)
    finally:
        _gathering.pop((live, query), None)
    return batch.answers[wishes.user]
