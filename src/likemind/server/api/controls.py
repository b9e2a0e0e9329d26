"""The requests for lists. Their fields are built from the one declaration of the controls."""

from typing import TYPE_CHECKING, Annotated, Any, Self

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError, create_model, model_validator

from likemind.controls import Control, Genres, ItemControls, Items, ListControls, SimilarControls, declared
from likemind.io.library import MAX_ITEMS
from likemind.server.api.schemas import MAX_BATCH, MAX_N, Id, Label, Strict, Value

MAX_OFFSET = 10_000
MAX_ROWS = 100_000  # in one answer
MAX_EXPLAINED = 2000
MAX_GENRES = 100

_CONTROLS = frozenset(declared(ListControls) | declared(SimilarControls))
_REPEATABLE = frozenset(name for name, control in declared(ListControls).items() if control.is_list)


class Page(Strict):
    """A stretch of a ranked list."""

    n: int = Field(10, ge=1, le=MAX_N, description="Entries in each list.")
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="Entries to skip, for later pages.")

    def controls(self) -> dict[str, Any]:
        """The controls that the request gave, as `Recommender` takes them."""
        return {name: getattr(self, name) for name in self.model_fields_set & _CONTROLS}

    @classmethod
    def from_url(cls, request: Request) -> Self:
        """Read a request's path and query. FastAPI's own reading of so many fields costs more than a list."""
        given: dict[str, Any] = {}
        for name, value in request.query_params.multi_items():
            if name in _REPEATABLE:
                given.setdefault(name, []).append(value)
            else:
                given[name] = value
        try:
            return cls.model_validate(given | request.path_params)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None

    @classmethod
    def as_parameters(cls) -> dict[str, Any]:
        """The fields as a route's `openapi_extra`. The required ones are those of the path."""
        schemas = cls.model_json_schema()["properties"]
        parameters = [
            {
                "name": name,
                "in": "path" if field.is_required() else "query",
                "required": field.is_required(),
                "description": field.description or "",
                "schema": schemas[name].get("anyOf", [schemas[name]])[0],
            }
            for name, field in cls.model_fields.items()
        ]
        return {"parameters": sorted(parameters, key=lambda parameter: not parameter["required"])}


def _field(control: Control) -> tuple[Any, Any]:
    """A control as a pydantic field."""
    kind = control.kind
    limits: dict[str, Any] = {}
    if kind == Items:
        kind = Annotated[list[Id], Field(max_length=MAX_ITEMS)] | None
    elif kind == Genres:
        kind = Annotated[list[Label], Field(max_length=MAX_GENRES)] | None
    elif kind in (int, float):
        limits = {"ge": 0, "le": control.most}
    elif kind is not bool:
        limits = {"max_length": control.most}
    return kind, Field(control.default, description=control.help, **limits)


def _page_with(group: type[ItemControls]) -> type[Page]:
    fields: dict[str, Any] = {name: _field(control) for name, control in declared(group).items()}
    return create_model(group.__name__, __base__=Page, **fields)


if TYPE_CHECKING:  # a type checker cannot follow a base class that is built at run time
    ItemsRequest = Page
    _PageWithListControls = Page
    _PageWithSimilarControls = Page
else:
    ItemsRequest = _page_with(ItemControls)
    _PageWithListControls = _page_with(ListControls)
    _PageWithSimilarControls = _page_with(SimilarControls)


class ListRequest(_PageWithListControls):
    """What every request for somebody's list may say."""

    explain: bool = Field(False, description="Give a reason for each item.")

    @property
    def may_be_slow(self) -> bool:
        """Whether to answer in a thread. Reasons take a while, and so may a context or a rule that is new."""
        return not self.model_fields_set.isdisjoint(("explain", "context", "where", "promote"))

    def _count_lists(self) -> int:
        return 1

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self._count_lists() * (self.offset + self.n) > MAX_ROWS:
            raise ValueError(f"Users times (offset + n) may be {MAX_ROWS:,} at most")
        if self.explain and self._count_lists() * self.n > MAX_EXPLAINED:
            raise ValueError(f"With explain, users times n may be {MAX_EXPLAINED:,} at most")
        return self


class ForUser(ListRequest):
    user: Id


class ForSimilar(_PageWithSimilarControls):
    item: Id


class ForAudience(Page):
    item: Id
    include_seen: bool = Field(False, description="Also users who already have the item.")


class ForHistory(ListRequest):
    history: dict[Id, Value | None] | list[Id] = Field(
        [], max_length=MAX_ITEMS, description="Ids or titles, as a list or each with its value."
    )

    @model_validator(mode="after")
    def _check_somebody(self) -> Self:
        if self.model_fields_set.isdisjoint(("history", "context")):
            raise ValueError("Give a history, a context, or both")
        return self


class ForUsers(ListRequest):
    users: list[Id] = Field(min_length=1, max_length=MAX_BATCH)

    def _count_lists(self) -> int:
        return len(self.users)
