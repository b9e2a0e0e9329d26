"""From names to items. Every call that takes an item goes through here, so a title means one item in all."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from likemind.data.entries import Indices, Mask
from likemind.data.ids import Ids, id_text
from likemind.data.titles import search, spelling
from likemind.data.titles.guessing import Guess, guesses
from likemind.data.titles.index import INDEXED_COLUMNS, Index
from likemind.data.titles.word_index import Positions
from likemind.errors import InputError

MOST_LETTERS = 300  # of a name; only an id or an exact title can be longer
MOST_GUESSED = 1_000  # names in one call that are tried as short forms, at about a millisecond each
SUGGESTIONS = 3
GUESSES_SHOWN = 20
LOOK_ALIKE_FROM = 60  # percent of letters in common
NAMES_AN_ITEM = 4  # so many look-alikes are taken for each one wanted: some are one item, or are hidden
LOOK_ALIKE_NAMES = 20_000  # the most used; comparing with each takes about a microsecond

_IMDB_ID = r"(?:^|imdb\.com/(?:\w+/)?title/)(tt\d{7,10})(?:$|[/?])"


class Matches(NamedTuple):
    """For each name, its item's number or -1, and whether that was a guess for a person to check."""

    items: Indices
    guessed: Mask


class Resolver:
    """Finds items by id or by title. `Dataset.titles` makes one, and its index is built on first use.

    A match is certain by id, by IMDb id, or by a whole title that only one item has, whatever its case,
    accents and punctuation. All else is a guess: by rule first, and then by popularity.

    Args:
        ids: The items' ids, from the most used down.
        catalog: The catalog's table.
        index: The index of both.
    """

    def __init__(self, ids: Ids, catalog: pl.DataFrame, index: Index) -> None:
        self._ids = ids
        self._catalog = catalog
        self._index = index
        self._is_built = False

    @classmethod
    def of(cls, ids: Ids, catalog: pl.DataFrame, n_used: int) -> "Resolver":
        return cls(ids, catalog, Index.of(ids.text, catalog, n_used))

    def build(self) -> None:
        """Build the whole index now, and after each revision, so that no later call waits for it."""
        for segment in self._index.segments:
            segment.build()
        self._is_built = True

    def revised(self, ids: Ids, catalog: pl.DataFrame, written: Positions | None = None) -> "Resolver":
        """The resolver of a catalog that begins with the same items. Only what differs is indexed again.

        Args:
            ids: The items' ids.
            catalog: The catalog's table.
            written: The only items that may differ. By default all are compared.
        """
        earlier = np.arange(len(self._ids)) if written is None else written[written < len(self._ids)]
        before, after = (table.select(INDEXED_COLUMNS)[earlier] for table in (self._catalog, catalog))
        differs = pl.any_horizontal(before[column].ne_missing(after[column]) for column in INDEXED_COLUMNS)
        changed = np.union1d(
            earlier[pl.select(differs).to_series().to_numpy()], np.arange(len(self._ids), len(ids))
        )
        index = self._index.revised(ids.text, catalog, changed) if len(changed) else self._index
        resolver = Resolver(ids, catalog, index)
        if self._is_built:
            resolver.build()
        return resolver

    def match(
        self,
        names: Sequence[object] | pl.Series,
        *,
        guess: bool = True,
        titles_first: bool = False,
        hidden: Mask | None = None,
    ) -> Matches:
        """Find the item that each name means.

        Args:
            names: Ids and titles. A name that is not text, such as the number 300, is only ever an id.
            guess: False keeps to certain matches. A write must, as its item may not be in the catalog yet.
            titles_first: For what a person typed or exported: "300" is the film, before it is an id.
            hidden: Items that are never the answer to a guess.
        """
        by_id = self._ids.find(names)
        matches = Matches(by_id, np.zeros(len(by_id), np.bool_))
        if not titles_first and by_id.min(initial=0) >= 0:
            return matches
        texts = {
            place: name.strip()
            for place, name in enumerate(names)
            if isinstance(name, str) and (by_id[place] < 0 or (titles_first and name.strip().isdecimal()))
        }
        found = self._by_title(list(dict.fromkeys(texts.values())), guess)
        for place, text in texts.items():
            item, guessed = found.get(text, (-1, True))
            is_hidden = item >= 0 and hidden is not None and hidden[item]
            if item >= 0 and (not guessed or (guess and not is_hidden)):
                matches.items[place] = item
                matches.guessed[place] = guessed
        return matches

    def require(self, name: object, *, titles_first: bool = False, hidden: Mask | None = None) -> int:
        """The number of the item that a name means.

        Raises:
            InputError: It means none. The message offers near misses.
        """
        item = int(self.match([name], titles_first=titles_first, hidden=hidden).items[0])
        if item < 0:
            near = self.suggest(name, hidden=hidden)
            raise InputError(f"There is no item {id_text(name)!r}.{self.did_you_mean(near)}")
        return item

    def suggest(self, name: object, n: int = SUGGESTIONS, *, hidden: Mask | None = None) -> list[int]:
        """Up to n items that a name may have meant, the likeliest first. Hidden items are left out."""
        return self.suggest_for_each([id_text(name)], n, hidden=hidden)[0]

    def suggest_for_each(self, names: list[str], n: int, *, hidden: Mask | None = None) -> list[list[int]]:
        """Like `suggest`, for many names at once: titles that each may be short for, then look-alikes."""
        from rapidfuzz import fuzz, process  # only a name that matches nothing pays for the import

        known = self._index.names_where(pl.int_range(pl.len()) < LOOK_ALIKE_NAMES)
        keys = known["loose"].to_list()

        def candidates(typed: dict[str, Any]) -> Iterator[int]:
            yield from (guess.item for guess in self._guesses(typed))
            alike = process.extract(
                typed["loose"], keys, scorer=fuzz.ratio, score_cutoff=LOOK_ALIKE_FROM, limit=NAMES_AN_ITEM * n
            )
            yield from (known["item"][at] for _, _, at in alike)

        return [
            _first_distinct(candidates(typed), n, hidden) for typed in _typed(names).iter_rows(named=True)
        ]

    def search(self, text: str, n: int, *, hidden: Mask | None = None) -> list[int]:
        """Up to n items for what a person has typed so far, the best first. Hidden items are never found.

        What the text means as a name comes first. Titles with its words follow, and then items whose genres,
        tags or descriptions have them, each by popularity.
        """
        text = text.strip()
        typed = _typed([text])
        named = [*self.match([text], titles_first=True).items, *self._ids.find([text])]
        named += self._whole_titles(typed)["item"].to_list()
        shortened = [guess.item for guess in self._guesses(typed.row(0, named=True)) if guess.believed]
        allowed = np.ones(len(self._ids), np.bool_) if hidden is None else ~hidden
        fit = search.fits(self._index, typed["words"][0].split(), allowed, 1 if max(named) >= 0 else n)
        fit[shortened] = search.Fit.TITLE_WORDS
        fitting = np.flatnonzero(fit * allowed)
        ranked = fitting[np.argsort(-fit[fitting], kind="stable")[:n]]
        return _first_distinct([*named, *ranked], n, hidden)

    def label(self, item: int) -> str:
        """An item's title, or else its id."""
        return str(self._catalog["title"][int(item)] or self._ids.text[int(item)])

    def did_you_mean(self, items: Sequence[int]) -> str:
        """A question that offers these items, to follow a sentence about a name that matched nothing."""
        return f" Did you mean {' or '.join(repr(self.label(item)) for item in items)}?" if items else ""

    def describe_guesses(self, guesses: Mapping[str, int]) -> list[str]:
        """One sentence that says what the names were taken to mean, or none if each is its item's title."""
        taken = [
            f"{name!r} as {self.label(item)!r}" for name, item in guesses.items() if name != self.label(item)
        ]
        more = f", and guessed {len(taken) - GUESSES_SHOWN:,} more" if len(taken) > GUESSES_SHOWN else ""
        return [f"Took {', '.join(taken[:GUESSES_SHOWN])}{more}."] if taken else []

    def _by_title(self, names: list[str], guess: bool) -> dict[str, tuple[int, bool]]:
        """The item of each name that has one, and whether it is a guess. Each rule gets what is left."""
        found: dict[str, tuple[int, bool]] = {}
        rules = [self._by_exact_title, self._by_imdb_id, self._by_whole_title]
        for rule in [*rules, self._by_id_in_any_case] if guess else rules:
            if left := [name for name in names if name not in found]:
                found |= rule(left)
        if guess:
            # A loose match with a little-known item gives way to a likelier short form: "ark" is not "AR-K".
            weak = [
                name
                for name, (item, guessed) in found.items()
                if guessed and item >= self._index.n_well_known
            ]
            left = [name for name in names if name not in found]
            for name, item in self._by_short_form([*left, *weak][:MOST_GUESSED]).items():
                if name not in found or item < self._index.n_well_known:
                    found[name] = item, True
        return found

    def _by_exact_title(self, names: list[str]) -> dict[str, tuple[int, bool]]:
        titles = self._catalog["title"]
        items = titles.is_in(names).arg_true()
        found: dict[str, tuple[int, bool]] = {}
        for item, title in zip(items, titles.gather(items), strict=True):
            # A number may be the id of an item that is yet to come.
            found[title] = (found[title][0], True) if title in found else (item, title.isdecimal())
        return found

    def _by_imdb_id(self, names: list[str]) -> dict[str, tuple[int, bool]]:
        names = [name for name in names if "tt" in name]
        wanted = pl.Series(names, dtype=pl.String).str.extract(_IMDB_ID)
        if not wanted.count():
            return {}
        known = self._catalog["link"].str.extract(_IMDB_ID).fill_null(self._ids.text)
        items = known.is_in(wanted.implode()).arg_true().reverse()
        by_imdb_id = dict(zip(known.gather(items), items, strict=True))
        return {
            name: (by_imdb_id[id], False) for name, id in zip(names, wanted, strict=True) if id in by_imdb_id
        }

    def _by_whole_title(self, names: list[str]) -> dict[str, tuple[int, bool]]:
        name, distance = pl.col("name"), pl.col("distance")
        best = (
            self._whole_titles(_typed(names))
            .filter(distance == distance.min().over(name))
            .group_by(name)
            .agg(pl.col("item").first(), guessed=(distance.first() > 0) | (pl.col("item").n_unique() > 1))
        )
        return {name: (item, guessed or name.isdecimal()) for name, item, guessed in best.iter_rows()}

    def _whole_titles(self, typed: pl.DataFrame) -> pl.DataFrame:
        """Each `name` with each `item` whose whole title it may be, by `distance`. At 0 there is no doubt."""
        plain, loose = (pl.col(key).is_in(typed[key].drop_nulls().implode()) for key in ("plain", "loose"))
        known = self._index.names_where(plain | loose)
        pairs = pl.concat(
            [typed.join(known, on="plain"), typed.join(known.filter(~pl.col("code")), on="loose")],
            how="diagonal",
        )
        years_apart = (pl.col("year") - pl.col("year_right")).abs()
        # The same year, or none asked for; a title without a year; a year off by one.
        year_tier = pl.when(pl.col("year").is_null()).then(0).otherwise((2 * years_apart).fill_null(1))
        ours, theirs = (
            pl.col(side).str.replace_all(f" {spelling.BREAK}", "") for side in ("words", "words_right")
        )
        # "Ocean's 11" is another name of one film, and the title of a better known one.
        has_rival = pl.col("other") & (pl.col("item").min().over("name", year_tier) < pl.col("item"))
        is_plain = pl.col("plain_right").is_null() & ~has_rival
        spelling_tier = (
            pl.when(is_plain & pl.col("certain") & (ours == theirs))
            .then(0)
            .when(is_plain)
            .then(1)
            .otherwise(2)
        )
        distances = pairs.filter(year_tier <= 2).select(
            "name", "item", distance=3 * year_tier + spelling_tier
        )
        return distances.sort("distance", "item")

    def _by_id_in_any_case(self, names: list[str]) -> dict[str, tuple[int, bool]]:
        names = [name for name in names if not name.isdecimal()]
        lowered = self._ids.text.str.to_lowercase()
        items = lowered.is_in([name.lower() for name in names]).arg_true().reverse()
        by_id = dict(zip(lowered.gather(items), items, strict=True))
        return {name: (by_id[name.lower()], True) for name in names if name.lower() in by_id}

    def _by_short_form(self, names: list[str]) -> dict[str, int]:
        names = [name for name in names if not name.isdecimal()]
        found = {}
        for typed in _typed(names).iter_rows(named=True) if names else ():
            if believed := [guess.item for guess in self._guesses(typed) if guess.believed]:
                found[typed["name"]] = believed[0]
        return found

    def _guesses(self, typed: dict[str, Any]) -> list[Guess]:
        return guesses(self._index, typed["core"].split(), typed["year"], typed["other_names"])


def _typed(names: list[str]) -> pl.DataFrame:
    """Each name in the forms of the index. The looser ones do without what stands in brackets."""
    name = pl.col("name").str.head(MOST_LETTERS)
    return (
        pl.LazyFrame({"name": pl.Series(names, dtype=pl.String)})
        .with_columns(
            year=spelling.year(name).cast(pl.Int32),
            words=spelling.words(name).fill_null(""),
            core=spelling.words(spelling.without_brackets(name)).fill_null(""),
            other_names=spelling.in_brackets(name).list.eval(spelling.words(pl.element())),
        )
        .with_columns(
            plain=spelling.plain_key(pl.col("words")),
            loose=spelling.loose_key(pl.col("core")),
            core=spelling.without_edition(pl.col("core")),
        )
        .collect()
    )


def _first_distinct(items: Iterable[int], n: int, hidden: Mask | None) -> list[int]:
    shown: dict[int, None] = {}
    for item in items:
        if item >= 0 and (hidden is None or not hidden[item]):
            shown[int(item)] = None
        if len(shown) >= n:
            break
    return list(shown)
