"""The shapes and limits of the API's requests and answers."""

from typing import Annotated, Any, Literal, Self

from fastapi.exceptions import RequestValidationError
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from likemind.data.ids import id_text
from likemind.io.library import MAX_ITEMS

MAX_N = 1000
MAX_OFFSET = 10_000
MAX_BATCH = 10_000
MAX_ROWS = 100_000  # in one answer
MAX_EXPLAINED = 2000


def _as_text(value: Any) -> Any:
    if isinstance(value, float) and not abs(value) < 2**53:
        raise ValueError("This number has lost digits: send the id as a string")
    return id_text(value) if type(value) in (str, int, float) else value


_IdText = Annotated[str, StringConstraints(min_length=1, max_length=500, pattern=r"^[^\x00]*$")]
Id = Annotated[_IdText, BeforeValidator(_as_text, json_schema_input_type=_IdText | int)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Line = Annotated[str, StringConstraints(max_length=2000)]
Value = Annotated[float, Field(ge=-1e15, le=1e15, strict=True)]


class Strict(BaseModel):
    """A misspelled name is refused: ignoring it would give a wrong answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Wishes(Strict):
    n: int = Field(10, ge=1, le=MAX_N, description="Items in each list.")
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="Items to skip, for later pages.")
    explain: bool = Field(False, description="Give a reason for each item.")
    allow: list[Id] | None = Field(None, max_length=MAX_ITEMS, description="Only these items.")
    exclude: list[Id] | None = Field(None, max_length=MAX_ITEMS, description="Never these items.")
    genres: list[Label] | None = Field(None, max_length=100, description="Only items with one of these.")
    exclude_genres: list[Label] | None = Field(None, max_length=100, description="No item with one of these.")
    include_seen: bool = Field(False, description="Also items that the user already has.")
    only_new: bool = Field(False, description="Only items that nobody has used yet.")
    variety: float = Field(0, ge=0, le=1, description="Fewer of one series, and genres like the user's own.")

    def controls(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set & _CONTROLS}

    def _lists(self) -> int:
        return 1

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self._lists() * (self.offset + self.n) > MAX_ROWS:
            raise ValueError(f"Users times (offset + n) may be {MAX_ROWS:,} at most")
        if self.explain and self._lists() * self.n > MAX_EXPLAINED:
            raise ValueError(f"With explain, users times n may be {MAX_EXPLAINED:,} at most")
        return self


_CONTROLS = Wishes.model_fields.keys() - {"n", "offset", "explain"}


class ForUser(Wishes):
    user: Id

    @classmethod
    def of(cls, path: dict[str, str], query: list[tuple[str, str]]) -> Self:
        given: dict[str, Any] = {}
        for name, value in query:
            if name in ("allow", "exclude", "genres", "exclude_genres"):
                given.setdefault(name, []).append(value)
            else:
                given[name] = value
        try:
            return cls.model_validate(given | path)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None

    @classmethod
    def as_query(cls) -> dict[str, Any]:
        """The fields as the parameters of an OpenAPI operation."""
        fields = cls.model_json_schema()["properties"]
        return {
            "parameters": [
                {
                    "name": name,
                    "in": "path" if name == "user" else "query",
                    "required": name == "user",
                    "description": schema.get("description", ""),
                    "schema": schema.get("anyOf", [schema])[0],
                }
                for name, schema in ({"user": fields["user"]} | fields).items()
            ]
        }


class ForHistory(Wishes):
    history: dict[Id, Value | None] | list[Id] = Field(
        max_length=MAX_ITEMS, description="Ids or titles, as a list or each with its value."
    )


class ForUsers(Wishes):
    users: list[Id] = Field(min_length=1, max_length=MAX_BATCH)

    def _lists(self) -> int:
        return len(self.users)


class Pair(Strict):
    user: Id
    item: Id


class FeedbackRow(Pair):
    value: Value | None = Field(
        None, description="A rating or an amount. Default: that of a typical liked item."
    )
    kind: Literal["use", "dismiss"] = "use"


class ItemRow(Strict):
    """What is left out stays as it was."""

    item: Id
    title: Line | None = None
    genres: list[Label] | None = Field(None, max_length=100)
    tags: list[Label] | None = Field(None, max_length=1000)
    description: str | None = Field(None, max_length=100_000)
    link: Line | None = None
    image: Line | None = None
    hidden: bool | None = Field(None, description="Withdraw the item from every list, or bring it back.")


class Listed(BaseModel):
    rank: int
    item: str
    score: float
    source: str = Field(description="The model that gave this row, which may be a fall-back.")
    title: str | None = None
    prediction: float | None = None
    reason: str | None = None


class Items(BaseModel):
    items: list[Listed]


class UserList(Items):
    user: str
    notice: str | None = None


class HistoryList(Items):
    unmatched: dict[str, list[str]] = Field(description="Each name that matched no item, with near misses.")


class UserLists(BaseModel):
    lists: list[UserList]


class Neighbor(BaseModel):
    rank: int
    user: str
    score: float
    source: str
    shared: int


class Neighbors(BaseModel):
    users: list[Neighbor]


class Prediction(BaseModel):
    user: str
    item: str
    prediction: float
    source: str


class Predictions(BaseModel):
    predictions: list[Prediction]


class Why(BaseModel):
    reason: str
    source: str
    score: float
    base: float
    evidence: list[dict[str, Any]] = Field(description="With `base`, the contributions add up to the score.")


class History(BaseModel):
    history: dict[str, float] = Field(
        description="The value of each item, from the data and feedback together."
    )
    feedback: list[dict[str, Any]] = Field(
        description="The item, kind and value of each event, oldest first."
    )


class Matches(BaseModel):
    users: list[str]
    items: list[dict[str, str | None]]


class Stored(BaseModel):
    stored: int
    unknown_items: list[str] = Field(description="They count once they are added, or after the next refit.")


class Refit(BaseModel):
    running: bool
    error: str | None = Field(description="Why the last refit failed, if it did.")
    model: str
    fitted: str = Field(description="When the model now serving was made.")


class Problem(BaseModel):
    status: int
    message: str


class Failure(BaseModel):
    error: Problem
