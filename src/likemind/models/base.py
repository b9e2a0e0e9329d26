"""The model contract: a model is its settings, a way to fit, and a way to score a block of queries."""

import inspect
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from likemind.data.cells import Cells
from likemind.data.dataset import Dataset
from likemind.data.entries import Indices
from likemind.data.events import Events
from likemind.data.queries import Queries
from likemind.errors import InputError
from likemind.kernels.arrays import Array
from likemind.models.core.scores import Scores
from likemind.models.installed import GROUP, installed_models, load_installed, plain_name
from likemind.progress import log

Arrays = dict[str, Any]  # NumPy arrays, SciPy CSR arrays, and further such dictionaries

MODELS: dict[str, type[Model]] = {}

NANOSECOND = 1e-9  # in units of estimated cost, of which one is about a second on two cores
COST_PER_ENTRY = 30 * NANOSECOND  # to weigh and transpose the histories, which every model does


def setting(default: Any, help: str, *, search: tuple[Any, ...] = (), **limits: Any) -> Any:
    """Declare a model's setting, once, for Python, the command line, tuning and the model file.

    Args:
        default: The value if none is given. None leaves the choice to `Model.defaults`.
        help: What `likemind models` says of it.
        search: The values that tuning may try, in ascending order.
        **limits: Bounds on the value: `ge`, `gt`, `le` or `lt`.

    Returns:
        The value to assign to an annotated attribute of a model class.
    """
    return Field(default, description=help, json_schema_extra={"search": list(search)}, **limits)


@dataclass(frozen=True)
class Evidence:
    """One score taken apart: `base` plus a contribution from each of some items, users or genres.

    Attributes:
        by: What contributes.
        numbers: The number of each item, user or genre that contributes.
        contributions: What each adds to the score.
        base: The part of the score that belongs to none of them.
        columns: Further figures to show, with one element for each number.
        among: How many neighbors were asked, where users contribute.
    """

    by: Literal["items", "users", "genres"]
    numbers: Array
    contributions: Array
    base: float = 0.0
    columns: dict[str, Array] = field(default_factory=dict)
    among: int = 0


class Model(BaseModel):
    """A model's settings, and how it learns and scores. What it has learned is kept apart, as named arrays.

    A subclass sets `name`, declares its settings with `setting`, and implements `fit` and `score`. It then
    has filters, fall-backs, tuning and a model file. It sees users and items only as numbers from 0.

    Attributes:
        name: Its name on the command line and in a model file.
        predicts: Whether its scores are predicted ratings.
        personal: Whether its scores depend on the history. If so, an empty history gets the fall-back.
        new_items: Whether it can score items that nobody has used.
        incremental: Whether a fit is so slow that a blend's folds should each `refit` the one before.
        ordered: Whether its scores depend on the order of the history.
        by_items: Whether its evidence is a contribution from every entry of the history.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    name: ClassVar[str]
    predicts: ClassVar[bool] = False
    personal: ClassVar[bool] = True
    new_items: ClassVar[bool] = False
    incremental: ClassVar[bool] = False
    ordered: ClassVar[bool] = False
    by_items: ClassVar[bool] = False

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
            MODELS[plain_name(cls.name)] = cls
        if cls.model_fields:
            # So that `help()` shows what each setting means, from its one declaration.
            settings = [f"    {name}: {field.description or ''}" for name, field in cls.model_fields.items()]
            cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or ""), "", "Args:", *settings])

    def __str__(self) -> str:
        given = ", ".join(f"{key}={value}" for key, value in self.model_dump(exclude_defaults=True).items())
        return f"{self.name}({given})" if given else self.name

    def fit(self, data: Dataset) -> Arrays:
        """Learn from a data set. Every setting has its value by now.

        Args:
            data: The training data.

        Returns:
            All that `score` needs: NumPy arrays and SciPy CSR arrays by name. The model file stores them.
        """
        raise NotImplementedError

    def refit(self, arrays: Arrays, data: Dataset, earlier_items: Indices) -> Arrays:
        """Learn from newer data, reusing an earlier fit where that saves work. By default it is `fit`.

        Args:
            arrays: What the earlier fit gave. They may still be serving, and must not be changed.
            data: All of the training data, old and new. Its users and items are numbered afresh.
            earlier_items: For each item of `data`, its number in `arrays`, or -1 if it had none.

        Returns:
            As `fit` does.
        """
        return self.fit(data)

    def score(self, arrays: Arrays, queries: Queries) -> Scores:
        """Score every item for a block of queries. Several threads may call this at once.

        Args:
            arrays: What `fit` gave.
            queries: One row a list. The histories hold only items that the model knows.

        Returns:
            Scores that are worked out on demand, such as the two sides of a product. Higher is better.
        """
        raise NotImplementedError

    def predict(self, arrays: Arrays, queries: Queries, wanted: Cells) -> Array:
        """Predict ratings. By default they are the scores, if the model `predicts`.

        Args:
            arrays: What `fit` gave.
            queries: One row a user.
            wanted: The items to predict for each row.

        Returns:
            A rating for each wanted cell, or -inf where the model has no opinion.
        """
        if self.predicts:
            return self.score(arrays, queries).at(wanted)
        return np.full(len(wanted.columns), -np.inf, np.float32)

    def explain(self, arrays: Arrays, query: Queries, items: Array) -> list[Evidence]:
        """Take one query's scores apart. By default the whole score is the base.

        Args:
            arrays: What `fit` gave.
            query: A block of one row.
            items: The numbers of the items to explain.

        Returns:
            For each item, evidence that adds up to its score.
        """
        scores = self.score(arrays, query).at(Cells.repeated(items, 1))
        return [Evidence("items", np.empty(0, np.int32), np.empty(0), float(score)) for score in scores]

    def defaults(self, data: Dataset) -> dict[str, Any]:
        """Choose values for the settings whose default is None.

        Args:
            data: The training data.

        Returns:
            Values by the settings' names. Values that the caller gave take precedence.
        """
        return {}

    def missing_requirement(self, data: Dataset) -> str | None:
        """Check that the data has what the model needs.

        Args:
            data: The training data.

        Returns:
            What the data lacks, in words that follow "NAME needs", or None if the model can be fitted.
        """
        return None

    def memory(self, data: Dataset) -> float:
        """Estimate the memory of `fit`, so that one that cannot fit is refused. The defaults are resolved.

        Args:
            data: The training data.

        Returns:
            The bytes needed, beyond a few copies of the data.
        """
        return 0

    def cost(self, data: Dataset, n_queries: int) -> float:
        """Estimate the work of one fit and of scoring some queries. The defaults are resolved.

        Tuning spends its budget by this estimate and never by the clock, so that its choices repeat.

        Args:
            data: The training data.
            n_queries: How many of its users will be scored.

        Returns:
            The cost, in units of about a second on two cores.
        """
        return COST_PER_ENTRY * len(data.histories.items)

    def variants(self, data: Dataset) -> list[Model]:
        """Offer a blend other settings of this tuned model.

        Args:
            data: The training data.

        Returns:
            Models that are weaker alone, but would tell a blend something new. By default there are none.
        """
        return []

    def search_shortcuts(self) -> dict[str, Any]:
        """Make the trials of a search cheaper.

        Returns:
            Values by name under which a fit is far cheaper, while the other settings compare much the same.
        """
        return {}

    def idle_settings(self, data: Dataset) -> set[str]:
        """Tell tuning which settings to skip.

        Args:
            data: The training data.

        Returns:
            The names of the settings that change nothing on this data.
        """
        return set()

    def resolve_defaults(self, data: Dataset) -> Self:
        """Apply `defaults`.

        Args:
            data: The training data.

        Returns:
            This model with each setting that is None chosen from the data.
        """
        unset = {key: value for key, value in self.defaults(data).items() if getattr(self, key) is None}
        return self.with_params(**unset) if unset else self

    def with_params(self, **changes: Any) -> Self:
        """Copy the model with other settings.

        Args:
            **changes: New values for some settings.

        Returns:
            A model of the same class. This one does not change.
        """
        return type(self)(**dict(self) | changes)

    @classmethod
    def search_space(cls) -> dict[str, list[Any]]:
        """Tell what tuning may vary.

        Returns:
            The values to try, by name, for each setting that declares a `search`.
        """
        extras: dict[str, Any] = {name: field.json_schema_extra for name, field in cls.model_fields.items()}
        return {name: extra["search"] for name, extra in extras.items() if extra and extra["search"]}

    def spec(self) -> dict[str, Any]:
        """Describe the model in plain values that JSON can hold.

        Returns:
            Its name under `model`, and its settings. `get_model(**spec)` makes it again.
        """
        return {"model": self.name, **self.model_dump(mode="json")}


class Counting(Model):
    """A model that needs only sums over users, so that groups of users can be counted on separate workers."""

    def accumulate(self, events: Events, span: slice) -> Arrays:
        """Count what a group of users contributes.

        Args:
            events: The group's log, with the items numbered as in the whole data.
            span: The items whose rows of the fitted arrays are being made.

        Returns:
            Sums by name, which are added to those of the other groups.
        """
        raise NotImplementedError

    def finalize(self, sums: Arrays, span: slice) -> Arrays:
        """Turn all users' sums into fitted arrays.

        Args:
            sums: What `accumulate` gave, added up over all groups. They may be overwritten.
            span: The items that they are for.

        Returns:
            The fitted arrays' rows for that span.
        """
        raise NotImplementedError

    def spans(self, data: Dataset) -> list[slice]:
        """Cut the items into spans whose sums fit in memory.

        Args:
            data: The training data.

        Returns:
            Consecutive spans that cover the items. By default there is one.
        """
        return [slice(0, len(data.items))]

    def fit(self, data: Dataset) -> Arrays:
        whole = slice(0, len(data.items))
        return self.finalize(self.accumulate(data.events, whole), whole)


def get_model(model: Model | str, **settings: object) -> Model:
    """Make a model by name.

    Args:
        model: A name such as "ease", also of an installed package's model. A model itself passes through.
        **settings: Values for its settings.

    Returns:
        The model, not yet fitted.
    """
    if isinstance(model, Model):
        return model
    model = getattr(model, "name", model)  # a class where its instance was meant
    name = plain_name(model)
    if name not in MODELS:
        installed = installed_models()
        if name not in installed:
            raise InputError(
                f"There is no model {model!r}. The models: {', '.join(sorted({*MODELS, *installed}))}. "
                f"Another package adds one through an entry point of the group {GROUP}."
            )
        load_installed(installed[name])
    return MODELS[name](**settings)


def all_models() -> dict[str, type[Model]]:
    """Every model by name, with those of installed packages. One that cannot be imported gets a warning."""
    for entry in installed_models().values():
        try:
            load_installed(entry)
        except InputError as error:
            log.warning("%s", error.message)
    return dict(sorted(MODELS.items()))
