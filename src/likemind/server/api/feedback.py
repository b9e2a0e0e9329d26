"""The API's writes: feedback, items and deleted users."""

from typing import Annotated

from fastapi import APIRouter, Body, Header, Request

from likemind.data.dataset import Dataset
from likemind.data.scale import Scale
from likemind.errors import InputError
from likemind.server import metrics
from likemind.server.api import schemas as s
from likemind.server.feedback.store import Event
from likemind.server.service import service_of

router = APIRouter(prefix="/api", tags=["Tell"])


def _check_value(place: int, row: s.FeedbackRow, scale: Scale) -> None:
    if row.value is None:
        return
    if row.kind == "dismiss":
        raise InputError(f"body.{place}.value: A dismissal takes no value.")
    if scale.feedback == "ratings" and not scale.low <= row.value <= scale.high:
        raise InputError(f"body.{place}.value: Ratings here run from {scale.low:g} to {scale.high:g}.")
    if scale.feedback != "ratings" and row.value < 0:
        raise InputError(f"body.{place}.value: An amount cannot be negative. DELETE takes feedback back.")


def _ids(data: Dataset, names: list[str]) -> list[str]:
    """The id of each name that is certain to mean an item. Others stay, as their items may be yet to come."""
    items = data.titles.match(names, guess=False).items.tolist()
    return [data.items.text[item] if item >= 0 else name for name, item in zip(names, items, strict=True)]


@router.post("/feedback")
async def give_feedback(
    request: Request,
    rows: Annotated[list[s.FeedbackRow], Body(max_length=s.MAX_BATCH)],
    idempotency_key: Annotated[str | None, Header(max_length=500, description="Makes a retry safe.")] = None,
) -> s.Stored:
    """Store all of the rows or none. The latest rating counts, and amounts add up."""
    service = service_of(request)
    data = service.recommender.data
    for place, row in enumerate(rows):
        _check_value(place, row, data.scale)
    ids = _ids(data, [row.item for row in rows])
    events = [Event(row.kind, row.user, item, row.value) for row, item in zip(rows, ids, strict=True)]
    await service.write(events, idempotency_key)
    metrics.FEEDBACK.inc(len(rows))
    items = list(dict.fromkeys(ids))
    unknown = [item for item, number in zip(items, data.items.find(items), strict=True) if number < 0]
    return s.Stored(stored=len(rows), unknown_items=unknown)


@router.delete("/feedback", status_code=204)
async def take_feedback_back(request: Request, user: s.Id, item: s.Id) -> None:
    """Remove all of a user's feedback on an item. What the data itself says of the pair stays."""
    service = service_of(request)
    names = dict.fromkeys([item, *_ids(service.recommender.data, [item])])
    await service.write([Event("undo", user, name) for name in names])


@router.delete("/users/{user:id}", status_code=204)
async def delete_user(request: Request, user: s.Id) -> None:
    """Remove a user's feedback, stop showing or citing their history, and leave it out of later fits."""
    await service_of(request).write([Event("erase", user)])


@router.post("/items", status_code=204)
async def put_items(request: Request, rows: Annotated[list[s.ItemRow], Body(max_length=s.MAX_BATCH)]) -> None:
    """Add items, change what is known of them, or hide them."""
    service, events = service_of(request), []
    for row, known in zip(rows, _ids(service.recommender.data, [row.item for row in rows]), strict=True):
        details = row.model_dump(exclude={"item"}, exclude_none=True)
        events.append(
            Event("item", item=known if details.keys() == {"hidden"} else row.item, details=details)
        )
    await service.write(events)
