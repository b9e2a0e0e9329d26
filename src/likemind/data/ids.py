"""The caller's ids, and the numbers that stand for them inside."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from likemind.data.entries import Indices
from likemind.kernels.pool import chunks

MANY_IDS = 1_000  # from which, with a tenth of all ids more, Polars finds them sooner than a dictionary


def id_text(value: object) -> str:
    """One id as text: 7, 7.0 and " 7 " are the same id, and "007" is another. Accents are composed."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value).strip())


@dataclass(frozen=True, eq=False)
class Ids:
    """Distinct ids as text. An id's position is its number."""

    text: pl.Series
    integers: bool = False  # the caller's table held integers, so result tables do too

    def __len__(self) -> int:
        return len(self.text)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        ids = self.text.to_list()
        if not unicodedata.is_normalized("NFC", " ".join(ids)):  # as in an older model file
            ids = list(map(id_text, ids))
        return dict(zip(ids, range(len(self.text)), strict=True))

    def find(self, ids: Iterable[object]) -> Indices:
        """The number of each id, or -1 where it is unknown."""
        if isinstance(ids, pl.Series) and ids.dtype == pl.String and len(ids) > MANY_IDS + len(self) // 10:
            numbers = pl.int_range(len(self), dtype=pl.Int32, eager=True)
            found = ids.replace_strict(self.text, numbers, default=-1, return_dtype=pl.Int32)
            # Only an id with spaces around it, or with accents, can still match in another spelling.
            doubtful = ((found < 0) & ids.str.contains(r"^\s|\s$|[^\x00-\x7f]")).arg_true()
            if len(doubtful):
                found = found.scatter(doubtful, self.find(ids.gather(doubtful).to_list()))
            return found.to_numpy(writable=True)
        return np.fromiter((self._numbers.get(id_text(one), -1) for one in ids), np.int32)

    def extended(self, more: Iterable[str]) -> Ids:
        """These ids, and then those of some more that are not among them."""
        new = [one for one in dict.fromkeys(map(id_text, more)) if one not in self._numbers]
        if not new:
            return self
        text = pl.concat([self.text, pl.Series(new, dtype=pl.String)], rechunk=True)
        extended = Ids(text, self.integers)
        vars(extended)["_numbers"] = self._numbers | {
            one: number for number, one in enumerate(new, len(self))
        }
        return extended

    def take(self, numbers: NDArray[np.integer]) -> Ids:
        return Ids(self.text[numbers], self.integers)

    @cached_property
    def as_given(self) -> pl.Series:
        """The ids in the type that the caller used, where all of them fit it."""
        if self.integers:
            numbers = self.text.cast(pl.Int64, strict=False)
            if numbers.cast(pl.String).equals(self.text):
                return numbers
        return self.text


def first_positions(wanted: pl.Series, known: pl.Series) -> pl.Series:
    """Where each wanted value first stands among the known ones, or null."""
    found = known.to_frame("key").with_row_index().filter(known.is_in(wanted.drop_nulls().implode()))
    firsts = found.unique("key", keep="first")
    return wanted.to_frame("key").join(firsts, on="key", how="left", maintain_order="left")["index"]


def number(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A column's distinct values as they first appear, and each row's number. Nulls stay null."""
    fits_numpy = column.dtype.is_integer() and column.dtype not in (pl.Int128, pl.UInt128)
    if fits_numpy and len(column) and not column.has_nulls():
        low, top = cast(tuple[int, int], (column.min(), column.max()))
        if low >= 0 and top < len(column):
            return _number_small(column, top)
    distinct = column.drop_nulls().unique(maintain_order=True)
    if column.dtype == pl.String:  # twice as fast as a join
        coded = column.to_frame().lazy().cast(pl.Enum(distinct)).collect(engine="streaming").to_series()
        return distinct, coded.to_physical().cast(pl.Int32)
    numbered = distinct.to_frame("id").with_row_index()
    rows = column.to_frame("id").join(numbered, on="id", how="left", maintain_order="left")
    return distinct, rows["index"].cast(pl.Int32)


def _number_small(column: pl.Series, top: int) -> tuple[pl.Series, pl.Series]:
    """Small whole numbers can index an array, which is several times faster than hashing."""
    known = np.full(top + 1, -1, np.int32)
    numbers = np.empty(len(column), np.int32)
    distinct = np.empty(top + 1, np.int64)
    count = 0
    for start, stop in chunks(len(column)):
        codes = column[start:stop].to_numpy()
        found = numbers[start:stop]
        known.take(codes, out=found, mode="clip")
        new = codes[found < 0]
        if len(new):
            new = pl.Series(new[np.append(True, new[1:] != new[:-1])]).unique(maintain_order=True).to_numpy()
            distinct[count : count + len(new)] = new
            known[new] = np.arange(count, count + len(new))
            known.take(codes, out=found, mode="clip")
            count += len(new)
    return pl.Series(distinct[:count]), pl.Series(numbers)
