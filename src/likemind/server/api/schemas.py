"""The shapes and limits of the API's requests and answers."""

from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
)

from likemind.data.ids import id_text

MAX_N = 1000
MAX_BATCH = 10_000


def _as_text(value: Any) -> Any:
    if isinstance(value, float) and not abs(value) < 2**53:
        raise ValueError("This number has lost digits: send the id as a string")
    return id_text(value) if type(value) in (str, int, float) else value


_IdText = Annotated[str, StringConstraints(min_length=1, max_length=500, pattern=r"^[^\x00]*$")]
Id = Annotated[_IdText, BeforeValidator(_as_text, json_schema_input_type=_IdText | int)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Value = Annotated[float, Field(ge=-1e15, le=1e15, strict=True)]


class Strict(BaseModel):
    """A misspelled name is refused: ignoring it would give a wrong answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Pair(Strict):
    user: Id
    item: Id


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
    notice: str | None = Field(None, description="What was not as asked, such as an unknown user or item.")


class PersonalList(Items):
    list_id: str = Field(alias="list", description="For feedback to cite, so that the model is measured.")
    model: str = Field(description="The model that this user gets.")


class UserList(PersonalList):
    user: str


class HistoryList(PersonalList):
    unmatched: dict[str, list[str]] = Field(description="Each name that matched no item, with near misses.")
    guessed: dict[str, str] = Field(description="Each name whose match is a guess, with that item's id.")


class UserLists(BaseModel):
    lists: list[UserList]


class ListedUser(BaseModel):
    rank: int
    user: str
    score: float
    source: str


class Audience(BaseModel):
    users: list[ListedUser]


class Neighbor(ListedUser):
    shared: int = Field(description="How many items the two users have in common.")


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


class Matches(BaseModel):
    users: list[str]
    items: list[dict[str, str | None]]


class Problem(BaseModel):
    status: int
    message: str


class Failure(BaseModel):
    error: Problem
