"""Giving feedback, reading it, taking it back, and deleting a user.

The path of a write: `give_feedback` checks the rows, `Service.write` has the `Store` append them to its log,
and each worker's `Follower` reads them from there before it answers its next request.
"""

import math
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import AfterValidator, BaseModel, Field

from likemind.errors import InputError
from likemind.server import metrics
from likemind.server.api.schemas import MAX_BATCH, Id, Label, Pair, Value
from likemind.server.comparison.variants import was_served_to
from likemind.server.feedback.follower import Follower
from likemind.server.feedback.meaning import USE
from likemind.server.feedback.records import Erasure, Feedback, Undo
from likemind.server.service import service_of

router = APIRouter(prefix="/api", tags=["Feedback"])

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EARLIEST = datetime(1900, 1, 1, tzinfo=UTC)  # an earlier date is some language's empty one
CLOCK_MARGIN = timedelta(days=1)  # a local time that is sent without its zone may lie this far ahead


def _plausible(time: datetime) -> datetime:
    time = time if time.tzinfo else time.replace(tzinfo=UTC)
    if not EARLIEST <= time <= datetime.now(UTC) + CLOCK_MARGIN:
        raise ValueError(f"This is in the year {time.year}, and a time must lie between 1900 and now")
    return time


class FeedbackRow(Pair):
    kind: Label = Field(
        USE,
        pattern=r"^[^\x00]*$",
        description="`use`, `dismiss`, or an event type such as `view` or `purchase`.",
    )
    value: Value | None = Field(None, description="A rating or an amount. A use without one is a like.")
    time: Annotated[datetime, AfterValidator(_plausible)] | None = Field(
        None, description="When it happened: ISO 8601, or seconds or milliseconds since 1970. Default: now."
    )
    basket: Id | None = Field(None, description="The order that it is part of.")
    list_id: Id | None = Field(None, alias="list", description="The id of the list that led to it.")


class Stored(BaseModel):
    stored: int
    unknown_items: list[str] = Field(description="They count once they are added, or after the next refit.")
    unmeasured_lists: list[str] = Field([], description="Cited lists that were not served to the row's user.")


class History(BaseModel):
    history: dict[str, float | None] = Field(
        description="Each item's value, from the data and feedback together; null if the user gave none."
    )
    feedback: list[dict[str, Any]] = Field(description="Each row as it was posted, oldest first.")


@router.post("/feedback", response_model_exclude_defaults=True)
async def give_feedback(
    request: Request,
    response: Response,
    rows: Annotated[list[FeedbackRow], Body(max_length=MAX_BATCH)],
    idempotency_key: Annotated[str | None, Header(max_length=500, description="Makes a retry safe.")] = None,
) -> Stored:
    """Store all of the rows or none. The latest rating counts, and amounts add up."""
    service = service_of(request)
    feedback, answer = await run_in_threadpool(_checked_feedback, rows, service.follower)
    is_new = await service.write(feedback, idempotency_key)
    if rows and not is_new:
        response.headers["Idempotent-Replayed"] = "true"
    metrics.FEEDBACK.inc(len(rows))
    return answer


def _checked_feedback(rows: list[FeedbackRow], follower: Follower) -> tuple[list[Feedback], Stored]:
    """The rows as they are to be stored, and the answer to give once they are."""
    data = follower.recommender.data
    meaning = follower.histories.meaning
    numbers = follower.histories.find_items(data, [row.item for row in rows]).tolist()
    feedback = []
    unknown_items = []
    unmeasured_lists = []
    for place, (row, number) in enumerate(zip(rows, numbers, strict=True)):
        try:
            meaning.check(row.kind, row.value)
        except InputError as error:
            raise InputError(f"body.{place}.{error.message}") from None
        if number < 0:
            unknown_items.append(row.item)
        item = row.item if number < 0 else data.items.text[number]
        list_id = row.list_id
        if list_id and not was_served_to(list_id, row.user):
            unmeasured_lists.append(list_id)
            list_id = None
        time = None if row.time is None else 1000 * ((row.time - EPOCH) // timedelta(microseconds=1))
        feedback.append(Feedback(row.user, item, row.kind, row.value, time, row.basket, list_id))
    answer = Stored(
        stored=len(rows),
        unknown_items=list(dict.fromkeys(unknown_items)),
        unmeasured_lists=list(dict.fromkeys(unmeasured_lists)),
    )
    return follower.version.base.with_amounts_held(feedback, meaning), answer


@router.delete("/feedback", status_code=204)
async def take_feedback_back(request: Request, user: Id, item: Id) -> None:
    """Remove all of a user's feedback on an item. What the data itself says of the pair stays."""
    service = service_of(request)
    names = await run_in_threadpool(_names_of_item, service.follower, user, item)
    if not await service.write([Undo(user, name) for name in names]):
        raise HTTPException(404, f"The user {user!r} has no feedback on {item!r}, so nothing was taken back.")


def _names_of_item(follower: Follower, user: str, item: str) -> list[str]:
    """Feedback that came before its item is stored under the name that it was sent with."""
    names = list(dict.fromkeys([item, *(row.item for row in follower.feedback_of(user))]))
    numbers = follower.histories.find_items(follower.recommender.data, names)
    if numbers[0] < 0:
        return [item]
    return [name for name, number in zip(names, numbers, strict=True) if number == numbers[0]]


@router.get("/users/{user:id}/history")
def history(request: Request, user: Id) -> History:
    """All that is held about a user."""
    service = service_of(request)
    recommender = service.recommender
    feedback = service.feedback_of(user)
    if not feedback and not recommender.knows(user):
        raise HTTPException(404, f"There is no user {user!r}.")
    events = recommender.queries_for(user).queries.events
    items = recommender.data.items.text.gather(events.histories.items)
    # Where values are the weights of events, they are no figures of the user's to begin with.
    values = events.histories.values if events.scale.feedback == "events" else events.stated
    stated = [None if math.isnan(value) else value for value in values.tolist()]
    return History(history=dict(zip(items, stated, strict=True)), feedback=list(map(_as_posted, feedback)))


def _as_posted(row: Feedback) -> dict[str, Any]:
    time = None if row.time is None else EPOCH + timedelta(microseconds=row.time // 1000)
    optional = {"time": time, "basket": row.basket, "list": row.list_id}
    given = {name: value for name, value in optional.items() if value is not None}
    return {"item": row.item, "kind": row.kind, "value": row.value, **given}


@router.delete("/users/{user:id}", status_code=204)
async def delete_user(request: Request, user: Id) -> None:
    """Remove a user's feedback, stop showing or citing their history, and leave it out of later fits."""
    await service_of(request).write([Erasure(user)])
