"""Making a model version from the base data and the store's records."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from likemind.data.dataset import Dataset
from likemind.models import Model, get_model
from likemind.server.feedback.absorbed import Absorbed
from likemind.server.feedback.gaps import Redated, without_gap
from likemind.server.feedback.merge import BaseData
from likemind.server.feedback.records import Erasure, Record
from likemind.server.registry import versions
from likemind.server.registry.fitting import Allowance, Fit, fit
from likemind.server.registry.versions import ModelVersion


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What a version is fitted on.

    Attributes:
        given: The data as it was read. It may still hold users who have been deleted.
        digest: Its digest.
        records: The store's records to absorb.
        erasures: All of the store's erasures, absorbed or not.
    """

    given: Dataset
    digest: str
    records: Sequence[Record]
    erasures: Sequence[Erasure]

    @classmethod
    def of(cls, given: Dataset, digest: str, records: Sequence[Record]) -> TrainingData:
        """The data with all of these records."""
        return cls(given, digest, records, [record for record in records if isinstance(record, Erasure)])

    @cached_property
    def base(self) -> BaseData:
        """The given data less the deleted users."""
        return BaseData(self.given).without(erasure.user for erasure in self.erasures)

    @cached_property
    def merged(self) -> Redated:
        """The base data with the records' items and feedback, as a fit is to see them."""
        return without_gap(self.base.plus(self.records), self.base.data)


def build_version(
    folder: Path,
    training: TrainingData,
    asked: Model,
    compare: Iterable[str],
    earlier: ModelVersion | None,
    allowance: Allowance,
) -> ModelVersion:
    """Fit a version's models. Nothing is written yet.

    Args:
        folder: The model folder.
        training: What to fit on.
        asked: The main model.
        compare: The names of the models that a share of the users get.
        earlier: A version of the same main model on this site's earlier data.
        allowance: How much work `auto` may do.
    """
    if earlier and earlier.earlier:
        earlier = earlier.earlier  # a quick stand-in has no settings of its own to pass on
    data, redated_users = training.merged
    began_empty = not len(training.base.data.events.items)

    def fit_one(model: Model, earlier_fit: Fit | None) -> Fit:
        return fit(model, data, earlier_fit, allowance, began_empty=began_empty)

    main = fit_one(asked, earlier.main if earlier else None)
    compared = {
        name: fit_one(get_model(name), earlier.compared.get(name) if earlier else None) for name in compare
    }
    return ModelVersion(
        versions.new_path(folder),
        main,
        training.base,
        Absorbed.of(training.records, data, redated_users),
        training.digest,
        max((erasure.position for erasure in training.erasures), default=0),
        compared,
        earlier if allowance == "stand-in" and main.stage == "quick" else None,
    )
