"""The API's questions. Each is one call on the live recommender, as in Python and on the pages."""

from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from pydantic_core import to_json

from likemind.data.library import find_item, read_history
from likemind.errors import InputError
from likemind.server import metrics
from likemind.server import schemas as s
from likemind.server.live import Live
from likemind.server.search import search
from likemind.server.service import Service

router = APIRouter(prefix="/api", tags=["Ask"])
Count = Annotated[int, Query(ge=1, le=s.MAX_N)]


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def _json(**answer: Any) -> Response:
    """Sent as it is: checking each row against the schema would cost more than making it."""
    return Response(to_json(answer), media_type="application/json")


def _rows(table: pl.DataFrame) -> list[dict[str, Any]]:
    """Ids are always strings, since JavaScript rounds long numbers."""
    names = table.columns
    columns = [
        list(map(str, column)) if column.name in ("user", "item") else column.to_list() for column in table
    ]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _lists(
    live: Live, wishes: s.Wishes, users: list[str] | None, history: Any = None
) -> dict[str, list[Any]]:
    table = live.recommend(
        users, wishes.offset + wishes.n, history=history, explain=wishes.explain, **wishes.controls()
    )
    lists: dict[str, list[Any]] = {user: [] for user in users or ["you"]}
    for row in _rows(table.filter(pl.col("rank") > wishes.offset) if wishes.offset else table):
        lists[row.pop("user")].append(row)
    for rows in lists.values():
        metrics.count_list(fell_back=any(row["source"] != live.model.name for row in rows))
    return lists


def _user_lists(live: Live, wishes: s.Wishes, users: list[str]) -> list[dict[str, Any]]:
    notice = {"notice": "This user is unknown, so this is the fall-back list."}
    return [
        {"user": user, "items": rows} | ({} if live.knows(user) else notice)
        for user, rows in _lists(live, wishes, users).items()
    ]


def _known_user(live: Live, user: str) -> str:
    if not live.knows(user):
        raise HTTPException(404, f"There is no user {user!r}.")
    return user


def _known_item(live: Live, item: str) -> str:
    try:
        return str(live.data.items.text[find_item(live.data, item)])
    except InputError as error:
        raise HTTPException(404, str(error)) from None


@router.get("/users/{user:path}/recommendations", response_model=s.UserList)
def recommend(request: Request, user: s.Id, wishes: Annotated[s.Wishes, Query()]) -> Response:
    """A user's list, with all of their feedback so far. An unknown user gets the fall-back list."""
    return _json(**_user_lists(service_of(request).recommender, wishes, [user])[0])


@router.post("/recommendations", response_model=s.HistoryList)
def recommend_for_history(request: Request, wishes: s.ForHistory) -> Response:
    """A list for a history that comes with the request. Nothing is stored."""
    live = service_of(request).recommender
    library = read_history(wishes.history, live.data)
    (rows,) = _lists(live, wishes, None, library.histories).values()
    return _json(items=rows, unmatched=library.unmatched)


@router.post("/recommendations/batch", response_model=s.UserLists)
def recommend_for_many(request: Request, wishes: s.ForUsers) -> Response:
    """One list for each user, in the order given."""
    return _json(lists=_user_lists(service_of(request).recommender, wishes, wishes.users))


@router.post("/predictions", response_model=s.Predictions)
def predict(
    request: Request, pairs: Annotated[list[s.Pair], Body(min_length=1, max_length=s.MAX_BATCH)]
) -> Response:
    """The rating or amount expected for each pair, in the data's own unit."""
    table = pl.DataFrame({"user": [pair.user for pair in pairs], "item": [pair.item for pair in pairs]})
    return _json(predictions=_rows(service_of(request).recommender.predict(table)))


@router.get("/users/{user:path}/explanation", response_model=s.Why)
def explain(request: Request, user: s.Id, item: s.Id) -> Response:
    """Why an item has its score for a user."""
    live = service_of(request).recommender
    why = live.explain(user, _known_item(live, item))
    return _json(**vars(why) | {"evidence": _rows(why.evidence)})


@router.get("/users/{user:path}/similar", response_model=s.Neighbors)
def similar_users(request: Request, user: s.Id, n: Count = 10) -> Response:
    """Users with much the same history."""
    live = service_of(request).recommender
    audience = live.audience(_known_user(live, user))
    return _json(users=_rows(live.similar_users(audience, n)) if len(audience.histories.items) else [])


@router.get("/users/{user:path}/history", response_model=s.History)
def history(request: Request, user: s.Id) -> Response:
    """All that is held about a user."""
    service = service_of(request)
    live = service.recommender
    mine = live.audience(_known_user(live, user)).histories
    values = dict(zip(live.data.items.text.gather(mine.items), mine.values.tolist(), strict=True))
    return _json(history=values, feedback=[event._asdict() for event in service.feedback_of(user)])


@router.get("/items/{item:path}/similar", response_model=s.Items)
def similar_items(request: Request, item: s.Id, n: Count = 10) -> Response:
    """Items with much the same audience, and then ones with like genres and text."""
    live = service_of(request).recommender
    return _json(items=_rows(live.similar_items(_known_item(live, item), n)))


@router.get("/search", response_model=s.Matches)
def find(request: Request, q: Annotated[str, Query(max_length=500)], n: Count = 10) -> Response:
    """Users and items that match a few typed letters."""
    return _json(**search(service_of(request).recommender, q, n))
