"""The routes that read from the recommender. Each is one call on it, as in Python and on the pages."""

from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from likemind.io.library import read_history
from likemind.recommender.lists.trending import nobody, trending_plan
from likemind.recommender.search import search
from likemind.recommender.similar_items import SimilarItems
from likemind.server import metrics
from likemind.server.api import schemas as s
from likemind.server.api.answers import json_answer, known_item, known_user, notice_field, table_rows
from likemind.server.api.controls import ForAudience, ForHistory, ForSimilar, ForUser, ForUsers, ItemsRequest
from likemind.server.api.lists import batched_user_list, list_rows, user_lists
from likemind.server.comparison.variants import Variant
from likemind.server.service import Service, service_of

router = APIRouter(prefix="/api", tags=["Recommendations"])
Count = Annotated[int, Query(ge=1, le=s.MAX_N)]


@router.get(
    "/users/{user:id}/recommendations", response_model=s.UserList, openapi_extra=ForUser.as_parameters()
)
async def recommend(request: Request) -> Response:
    """A user's list, with all of their feedback so far. An unknown user gets the fall-back list."""
    # The hot path: FastAPI's reading of ten parameters, or a turn in a thread, costs more than a list.
    asked = ForUser.from_url(request)
    service = service_of(request)
    variant = service.variants.of_user(asked.user)
    recommender = service.recommender_of(variant)
    if asked.may_be_slow:
        (answer,) = (await run_in_threadpool(user_lists, recommender, asked, [asked.user])).values()
    else:
        answer = await batched_user_list(recommender, asked, request.scope["query_string"])
    metrics.count_lists([answer["items"]], recommender.model.name)
    return json_answer(**_counted(service, variant, answer))


def _counted(service: Service, variant: Variant, answer: dict[str, Any]) -> dict[str, Any]:
    """Count a user's list for its model, and give it the id that feedback can cite."""
    service.counter.count(answer["user"], variant)
    return answer | {"list": variant.new_list_id(answer["user"]), "model": variant.model}


@router.post("/recommendations", response_model=s.HistoryList)
def recommend_for_history(request: Request, asked: ForHistory) -> Response:
    """A list for a history or a context that comes with the request. Nothing is stored."""
    service = service_of(request)
    recommender = service.recommender
    library = read_history(asked.history, recommender.data, hidden=recommender.hidden)
    plan = recommender.plan(**asked.controls())
    (rows,) = list_rows(recommender, plan, recommender.queries_for(history=library.events).queries, asked)
    metrics.count_lists([rows], recommender.model.name)
    guessed = {name: recommender.data.items.text[item] for name, item in library.guesses.items()}
    main = service.variants.main
    answer = {"list": main.new_list_id(""), "model": main.model, "items": rows}
    return json_answer(**answer, unmatched=library.unmatched, guessed=guessed, **notice_field(plan.notices))


@router.post("/recommendations/batch", response_model=s.UserLists)
def recommend_for_many(request: Request, asked: ForUsers) -> Response:
    """One list for each user, in the order given."""
    service = service_of(request)
    variants = {user: service.variants.of_user(user) for user in asked.users}
    answers: dict[str, dict[str, Any]] = {}
    for variant in set(variants.values()):
        recommender = service.recommender_of(variant)
        theirs = user_lists(recommender, asked, [user for user in variants if variants[user] == variant])
        metrics.count_lists([answer["items"] for answer in theirs.values()], recommender.model.name)
        answers |= theirs
    return json_answer(
        lists=[_counted(service, variant, answers[user]) for user, variant in variants.items()]
    )


@router.get("/trending", response_model=s.Items, openapi_extra=ItemsRequest.as_parameters())
def trending(request: Request) -> Response:
    """What was used most lately, as of the last fit. Without times in the data, the most popular items."""
    asked = ItemsRequest.from_url(request)
    recommender = service_of(request).recommender
    plan = trending_plan(recommender, asked.controls())
    (rows,) = list_rows(recommender, plan, nobody(recommender.data).queries, asked)
    return json_answer(items=rows, **notice_field(plan.notices))


@router.get("/items/{item:id}/audience", response_model=s.Audience, openapi_extra=ForAudience.as_parameters())
def audience(request: Request) -> Response:
    """The users who are most likely to want an item, and who do not have it. Every user is scored."""
    asked = ForAudience.from_url(request)
    recommender = service_of(request).recommender
    item = known_item(recommender, asked.item)
    table = recommender.audience_for(item, asked.offset + asked.n, include_seen=asked.include_seen)
    return json_answer(users=table_rows(table.slice(asked.offset)))


@router.post("/predictions", response_model=s.Predictions)
def predict(
    request: Request, pairs: Annotated[list[s.Pair], Body(min_length=1, max_length=s.MAX_BATCH)]
) -> Response:
    """The rating or amount expected for each pair, in the data's own unit."""
    table = pl.DataFrame({"user": [pair.user for pair in pairs], "item": [pair.item for pair in pairs]})
    return json_answer(predictions=table_rows(service_of(request).recommender.predict(table)))


@router.get("/users/{user:id}/explanation", response_model=s.Why)
def explain(request: Request, user: s.Id, item: s.Id) -> Response:
    """Why an item has its score for a user."""
    service = service_of(request)
    recommender = service.recommender_of(service.variants.of_user(user))
    why = recommender.explain(user, known_item(recommender, item))
    return json_answer(**vars(why) | {"evidence": table_rows(why.evidence)})


@router.get("/users/{user:id}/similar", response_model=s.Neighbors)
def similar_users(request: Request, user: s.Id, n: Count = 10) -> Response:
    """Users with much the same history."""
    recommender = service_of(request).recommender
    asked = recommender.queries_for(known_user(recommender, user))
    return json_answer(
        users=table_rows(recommender.similar_users(asked, n)) if len(asked.histories.items) else []
    )


@router.get("/items/{item:id}/similar", response_model=s.Items, openapi_extra=ForSimilar.as_parameters())
def similar_items(request: Request) -> Response:
    """The items most like an item, by who used them and by their genres, tags and text."""
    asked = ForSimilar.from_url(request)
    recommender = service_of(request).recommender
    seeds = recommender.data.items.find([known_item(recommender, asked.item)])
    similar = SimilarItems.of(recommender, asked.controls())
    table = similar.table(seeds, asked.offset + asked.n).slice(asked.offset).drop("similar_to")
    return json_answer(items=table_rows(table), **notice_field(similar.notices))


@router.get("/search", response_model=s.Matches)
def find(request: Request, q: Annotated[str, Query(max_length=500)], n: Count = 10) -> Response:
    """Users and items that match a few typed letters."""
    return json_answer(**search(service_of(request).recommender, q, n))
