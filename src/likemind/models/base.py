"""The model contract: a model is its settings, a way to fit, and a way to score histories."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.histories import Histories
from likemind.data.queries import Queries
from likemind.errors import InputError
from likemind.kernels.arrays import Array
from likemind.models.core.scores import Scores

Arrays = dict[str, Any]  # NumPy arrays, SciPy CSR arrays, and further such dictionaries

MODELS: dict[str, type["Model"]] = {}


def setting(default: Any, help: str, *, search: tuple[Any, ...] = (), **limits: Any) -> Any:
    """Declare a setting for Python, the CLI, tuning and the model file. `search` lists values to try."""
    return Field(default, description=help, json_schema_extra={"search": list(search)}, **limits)


@dataclass(frozen=True)
class Evidence:
    """One score taken apart: `base` plus a contribution from each of some items, users or genres."""

    by: Literal["items", "users", "genres"]
    numbers: Array
    contributions: Array
    base: float = 0.0
    columns: dict[str, Array] = field(default_factory=dict)  # further figures, one for each number
    among: int = 0  # how many neighbors were asked
    cited: int = -1  # the liked item that did most, checked by scoring the history without it


class Model(BaseModel):
    """Subclasses with a `name` are known to the CLI, the model file and the contract tests."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    name: ClassVar[str]
    predicts: ClassVar[bool] = False  # its scores are ratings
    personal: ClassVar[bool] = True  # it has nothing to say about an empty history
    new_items: ClassVar[bool] = False  # it can score items that nobody has used
    by_items: ClassVar[bool] = False  # its evidence is a contribution from every entry of the history

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            problem = error.errors()[0]
            key = problem["loc"][0]
            if problem["type"] == "extra_forbidden":
                known = ", ".join(type(self).model_fields) or "none"
                raise InputError(f"{self.name} has no setting {key!r}. Its settings: {known}.") from None
            raise InputError(
                f"{self.name} cannot take {key}={problem['input']!r}: {problem['msg']}."
            ) from None

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "name" in vars(cls):
            MODELS[cls.name] = cls

    def __str__(self) -> str:
        given = ", ".join(f"{key}={value}" for key, value in self.model_dump(exclude_defaults=True).items())
        return f"{self.name}({given})" if given else self.name

    def fit(self, data: Dataset) -> Arrays:
        raise NotImplementedError

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        raise NotImplementedError

    def predict(self, arrays: Arrays, queries: Queries, wanted: Cells) -> Array:
        """Ratings, or -inf where there is no opinion."""
        if self.predicts:
            return self.score(arrays, queries).at(wanted)
        return np.full(len(wanted.columns), -np.inf, np.float32)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """Take apart one history's score for each item. By default nothing in it is personal."""
        scores = self.score(arrays, query).at(Cells.repeated(items, 1))
        return [Evidence("items", np.empty(0, np.int32), np.empty(0), float(score)) for score in scores]

    def resolve_defaults(self, data: Dataset) -> Self:
        """This model with each setting that is None chosen from the data."""
        unset = {key: value for key, value in self.defaults(data).items() if getattr(self, key) is None}
        return self.with_params(**unset) if unset else self

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """Values for the settings that follow the data."""
        return {}

    def memory(self, data: Dataset) -> float:
        """Roughly how many bytes fitting needs, beyond a few copies of the data."""
        return 0

    def missing_requirement(self, data: Dataset) -> str | None:
        """What this model needs that the data does not have."""
        return None

    @classmethod
    def search_space(cls) -> dict[str, list[Any]]:
        """The values to try for each setting that can be tuned."""
        extras: dict[str, Any] = {name: field.json_schema_extra for name, field in cls.model_fields.items()}
        return {name: extra["search"] for name, extra in extras.items() if extra and extra["search"]}

    def spec(self) -> dict[str, Any]:
        """Plain data from which `get_model` makes this model again."""
        return {"model": self.name, **self.model_dump(mode="json")}

    def with_params(self, **changes: Any) -> Self:
        return type(self)(**dict(self) | changes)


class Counting(Model):
    """A model that needs only sums over users, so that groups of users can be tallied apart."""

    def accumulate(self, histories: Histories, span: slice) -> Arrays:
        """What these users add, for a span of the items."""
        raise NotImplementedError

    def finalize(self, tally: Arrays, span: slice) -> Arrays:
        """The fitted arrays' rows for that span, from all users' tallies added up."""
        raise NotImplementedError

    def spans(self, data: Dataset) -> list[slice]:
        return [slice(0, len(data.items))]

    def fit(self, data: Dataset) -> Arrays:
        whole = slice(0, len(data.items))
        return self.finalize(self.accumulate(data.histories, whole), whole)


def get_model(model: Model | str, **settings: object) -> Model:
    """The model of this name. One that is already a model passes through."""
    if isinstance(model, Model):
        return model
    model = getattr(model, "name", model)  # a class where its instance was meant
    kind = MODELS.get(str(model).strip().lower().replace("_", "-"))
    if kind is None:
        raise InputError(f"There is no model {model!r}. The models: {', '.join(sorted(MODELS))}.")
    return kind(**settings)
