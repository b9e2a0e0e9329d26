"""The caller's ids, and the numbers that stand for them inside."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.histories import Indices


def id_text(value: object) -> str:
    """One id as text: 7, 7.0 and " 7 " are the same id, and "007" is another."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip()


@dataclass(frozen=True, eq=False)
class Ids:
    """Distinct ids as text. An id's position is its number."""

    text: pl.Series
    integers: bool = False  # the caller's table held integers, so result tables do too

    def __len__(self) -> int:
        return len(self.text)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.text.to_list(), range(len(self.text)), strict=True))

    def find(self, ids: Iterable[object]) -> Indices:
        """The number of each id, or -1 where it is unknown."""
        return np.fromiter((self._numbers.get(id_text(one), -1) for one in ids), np.int32)

    def take(self, numbers: NDArray[np.integer]) -> "Ids":
        return Ids(self.text[numbers], self.integers)

    @cached_property
    def as_given(self) -> pl.Series:
        """The ids in the type that the caller used, where all of them fit it."""
        if self.integers:
            numbers = self.text.cast(pl.Int64, strict=False)
            if numbers.cast(pl.String).equals(self.text):
                return numbers
        return self.text
