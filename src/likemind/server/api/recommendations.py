"""The API's questions. Each is one call on the live recommender, as in Python and on the pages."""

from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Body, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json

from likemind.errors import InputError
from likemind.io.library import read_history
from likemind.recommender import Recommender
from likemind.recommender.search import search
from likemind.server import metrics
from likemind.server.api import schemas as s
from likemind.server.api.controls import ForHistory, ForUser, ForUsers
from likemind.server.api.lists import batched_user_list, list_rows, notice_field, user_lists
from likemind.server.service import service_of

router = APIRouter(prefix="/api", tags=["Ask"])
Count = Annotated[int, Query(ge=1, le=s.MAX_N)]


def _json(**answer: Any) -> Response:
    """Sent as it is: checking each row against the schema would cost more than making it."""
    return Response(to_json(answer), media_type="application/json")


def _rows(table: pl.DataFrame) -> list[dict[str, Any]]:
    """Ids are always strings, since JavaScript rounds long numbers."""
    return table.cast({name: pl.String for name in ("user", "item") if name in table}).to_dicts()


def _known_user(live: Recommender, user: str) -> str:
    if not live.knows(user):
        raise HTTPException(404, f"There is no user {user!r}.")
    return user


def _known_item(live: Recommender, item: str) -> str:
    try:
        return str(live.data.items.text[live.data.titles.require(item, hidden=live.hidden)])
    except InputError as error:
        raise HTTPException(404, str(error)) from None


@router.get(
    "/users/{user:id}/recommendations", response_model=s.UserList, openapi_extra=ForUser.as_parameters()
)
async def recommend(request: Request) -> Response:
    """A user's list, with all of their feedback so far. An unknown user gets the fall-back list."""
    # The hot path: FastAPI's reading of ten parameters, or a turn in a thread, costs more than a list.
    asked = ForUser.from_url(request)
    live = service_of(request).recommender
    if asked.explain:
        (answer,) = (await run_in_threadpool(user_lists, live, asked, [asked.user])).values()
    else:
        answer = await batched_user_list(live, asked, request.scope["query_string"])
    metrics.count_lists([answer["items"]], live.model.name)
    return _json(**answer)


@router.post("/recommendations", response_model=s.HistoryList)
def recommend_for_history(request: Request, asked: ForHistory) -> Response:
    """A list for a history that comes with the request. Nothing is stored."""
    live = service_of(request).recommender
    library = read_history(asked.history, live.data, hidden=live.hidden)
    (rows,), notices = list_rows(live, asked, live.queries_for(history=library.events).queries)
    metrics.count_lists([rows], live.model.name)
    guessed = {name: live.data.items.text[item] for name, item in library.guesses.items()}
    return _json(items=rows, unmatched=library.unmatched, guessed=guessed, **notice_field(notices))


@router.post("/recommendations/batch", response_model=s.UserLists)
def recommend_for_many(request: Request, asked: ForUsers) -> Response:
    """One list for each user, in the order given."""
    live = service_of(request).recommender
    lists = list(user_lists(live, asked, asked.users).values())
    metrics.count_lists([one["items"] for one in lists], live.model.name)
    return _json(lists=lists)


@router.post("/predictions", response_model=s.Predictions)
def predict(
    request: Request, pairs: Annotated[list[s.Pair], Body(min_length=1, max_length=s.MAX_BATCH)]
) -> Response:
    """The rating or amount expected for each pair, in the data's own unit."""
    table = pl.DataFrame({"user": [pair.user for pair in pairs], "item": [pair.item for pair in pairs]})
    return _json(predictions=_rows(service_of(request).recommender.predict(table)))


@router.get("/users/{user:id}/explanation", response_model=s.Why)
def explain(request: Request, user: s.Id, item: s.Id) -> Response:
    """Why an item has its score for a user."""
    live = service_of(request).recommender
    why = live.explain(user, _known_item(live, item))
    return _json(**vars(why) | {"evidence": _rows(why.evidence)})


@router.get("/users/{user:id}/similar", response_model=s.Neighbors)
def similar_users(request: Request, user: s.Id, n: Count = 10) -> Response:
    """Users with much the same history."""
    live = service_of(request).recommender
    audience = live.queries_for(_known_user(live, user))
    return _json(users=_rows(live.similar_users(audience, n)) if len(audience.histories.items) else [])


@router.get("/items/{item:id}/similar", response_model=s.Items)
def similar_items(request: Request, item: s.Id, n: Count = 10) -> Response:
    """Items with much the same audience, and then ones with like genres and text."""
    live = service_of(request).recommender
    return _json(items=_rows(live.similar_items(_known_item(live, item), n)))


@router.get("/search", response_model=s.Matches)
def find(request: Request, q: Annotated[str, Query(max_length=500)], n: Count = 10) -> Response:
    """Users and items that match a few typed letters."""
    return _json(**search(service_of(request).recommender, q, n))
