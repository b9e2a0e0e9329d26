"""Reading, adding, changing and hiding items."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import (
    BaseModel,
    Field,
    StrictBool,
    StrictStr,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from likemind.data.dataset import Dataset
from likemind.errors import InputError
from likemind.server.api.answers import known_item
from likemind.server.api.schemas import MAX_BATCH, Id, Label, Strict
from likemind.server.feedback.names import find_items
from likemind.server.feedback.properties import PropertyTypes
from likemind.server.feedback.records import ItemChange
from likemind.server.service import service_of

router = APIRouter(prefix="/api", tags=["Items"])

Line = Annotated[str, StringConstraints(max_length=2000)]
Whole = Annotated[int, Field(strict=True, ge=-(2**63), lt=2**63)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Text = Annotated[StrictStr, StringConstraints(max_length=2000)]
Labels = Annotated[list[Label], Field(max_length=1000)]


def _with_one_message(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Pydantic would give a message for each of the types that the value is not."""
    try:
        return validate(value)
    except ValidationError:
        raise ValueError(
            "A property is a number, true or false, text of up to 2,000 characters, a list of text, or null"
        ) from None


Property = Annotated[StrictBool | Whole | Number | Text | Labels | None, WrapValidator(_with_one_message)]


class ItemRow(Strict):
    """What is left out stays as it was."""

    item: Id = Field(description="An id, or the title of an item that is there.")
    title: Line | None = None
    genres: list[Label] | None = Field(None, max_length=100)
    tags: Labels | None = None
    description: str | None = Field(None, max_length=100_000)
    link: Line | None = None
    image: Line | None = None
    properties: dict[Label, Property] | None = Field(
        None, description="Such as price and stock, for rules. Those not named stay, and null clears one."
    )
    hidden: bool | None = Field(None, description="Withdraw the item from every list, or bring it back.")


class Item(BaseModel):
    item: str
    title: str | None
    genres: list[str] | None
    tags: list[str] | None
    description: str | None
    link: str | None
    image: str | None
    properties: dict[str, Any] = Field(description="Every property of the catalog; null where unknown.")
    hidden: bool


@router.post("/items", status_code=204)
async def put_items(request: Request, rows: Annotated[list[ItemRow], Body(max_length=MAX_BATCH)]) -> None:
    """Add items, change what is known of them, or hide them. All of the rows are stored, or none."""
    service = service_of(request)
    changes = await run_in_threadpool(_changes, rows, service.recommender.data)
    await service.write(changes)


@router.get("/items/{item:id}")
def get_item(request: Request, item: Id) -> Item:
    """What is known of an item, which may be named by its title."""
    recommender = service_of(request).recommender
    data = recommender.data
    (number,) = data.items.find([known_item(recommender, item)]).tolist()
    known = data.catalog.table.row(number, named=True)
    return Item(
        item=data.items.text[number],
        properties={name: known[name] for name in data.catalog.properties},
        hidden=recommender.hidden is not None and bool(recommender.hidden[number]),
        **{name: known[name] for name in ("title", "genres", "tags", "description", "link", "image")},
    )


def _changes(rows: list[ItemRow], data: Dataset) -> list[ItemChange]:
    """Check the rows, and put each under the id of the item that it means."""
    types = PropertyTypes(data.catalog)
    added: dict[str, str] = {}  # by earlier rows of this request: the id for each id and title
    changes = []
    for place, (row, item) in enumerate(zip(rows, _items_meant(rows, data), strict=True)):
        details = row.model_dump(exclude={"item", "properties"}, exclude_none=True)
        if row.properties:
            details["properties"] = _checked(row.properties, types, place)
        if item is None and not row.title:
            item = added.get(row.item)
        if item is None:
            if row.hidden is not None and not row.title:
                raise HTTPException(404, f"body.{place}.item: {_no_such_item(data, row.item)}")
            item = row.item
            details["added"] = True
            added |= {row.title or item: item, item: item}
        changes.append(ItemChange(item, details))
    return changes


def _items_meant(rows: list[ItemRow], data: Dataset) -> list[str | None]:
    """The id of the known item that each row is about, or None."""
    numbers = find_items(data, [row.item for row in rows])
    # A row that brings another title, under a name that only resembles a known one, adds an item: the
    # product "heat", called "Heat lamp", is not the film.
    titled = [place for place, row in enumerate(rows) if row.title and numbers[place] >= 0]
    for place in titled:
        row = rows[place]
        number = int(numbers[place])
        is_exact = row.item in (data.items.text[number], data.catalog.table["title"][number])
        if not is_exact and row.hidden is None and find_items(data, [str(row.title)])[0] != number:
            numbers[place] = -1
    return [data.items.text[number] if number >= 0 else None for number in numbers.tolist()]


def _checked(properties: dict[str, Any], types: PropertyTypes, place: int) -> dict[str, Any]:
    try:
        return {types.admit(name, value): value for name, value in properties.items()}
    except InputError as error:
        raise InputError(f"body.{place}.properties: {error.message}") from None


def _no_such_item(data: Dataset, name: str) -> str:
    near = [data.items.text[int(number)] for number in data.titles.suggest(name, 3)]
    titles = data.catalog.table["title"].gather(data.items.find(near))
    choices = [
        f"{title!r} (id {item})" if title else repr(item) for item, title in zip(near, titles, strict=True)
    ]
    advice = f" Did you mean {' or '.join(choices)}?" if choices else ""
    return f"No one item has the id or title {name!r}, so nothing was stored.{advice}"
