"""From names to items. Every call that takes an item goes through here, so a title means one item in all."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
lazy from rapidfuzz import fuzz, process

from likemind.data.entries import Indices, Mask
from likemind.data.ids import Ids, id_text
from likemind.data.titles import search, whole_names
from likemind.data.titles.guessing import Guess, guesses
from likemind.data.titles.index import INDEXED, Index
from likemind.data.titles.typed import MOST_LETTERS, typed_forms
from likemind.data.titles.whole_names import Found
from likemind.data.titles.word_index import Positions
from likemind.errors import InputError

MOST_GUESSED = 1_000  # names in one call that are tried as short forms, at a few milliseconds each
REMEMBERED = 1_000  # calls, since a filter or a page's picks come again with each request
FEW_NAMES = 50  # in a call that is remembered
SUGGESTIONS = 3
GUESSES_SHOWN = 20
LOOK_ALIKE_FROM = 60  # percent of letters in common
LOOK_ALIKE_NAMES = 20_000  # the most used; comparing with each takes about a microsecond
NAMES_AN_ITEM = 4  # so many look-alikes are taken for each one wanted: some are one item, or are hidden
SHORTEST_ID_PART = 4  # letters from which search offers the ids that begin so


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
        self._remembered: dict[tuple[tuple[str, ...], bool], dict[str, Found]] = {}

    @classmethod
    def of(cls, ids: Ids, catalog: pl.DataFrame, n_used: int) -> Resolver:
        """The resolver of a catalog whose first `n_used` items have been used."""
        return cls(ids, catalog, Index.of(ids.text, catalog, n_used))

    def build(self) -> None:
        """Build the whole index now, and after each revision, so that no later call waits for it."""
        for segment in self._index.segments:
            segment.build()
        self._is_built = True

    def revised(self, ids: Ids, catalog: pl.DataFrame, written: Positions | None = None) -> Resolver:
        """The resolver of a catalog that begins with the same items. Only what differs is indexed again.

        Args:
            ids: The items' ids.
            catalog: The catalog's table.
            written: The only items that may differ. By default all are compared.
        """
        earlier = np.arange(len(self._ids)) if written is None else written[written < len(self._ids)]
        before = self._catalog.select(INDEXED)[earlier]
        differs = np.zeros(len(earlier), np.bool_)
        for cells in catalog.select(INDEXED)[earlier]:
            differs |= cells.ne_missing(before.get_column(cells.name, default=None)).to_numpy()
        changed = np.union1d(earlier[differs], np.arange(len(self._ids), len(ids)))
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
        texts = {place: name.strip() for place, name in enumerate(names) if isinstance(name, str)}
        unknown = [text for place, text in texts.items() if by_id[place] < 0]
        found = self._by_title(tuple(dict.fromkeys(unknown)), guess)
        if titles_first and guess:
            ids = {text: by_id[place] for place, text in texts.items() if by_id[place] >= 0}
            found = found | self._before_ids(ids)
        for place, text in texts.items():
            if text not in found:
                continue
            item, guessed = found[text]
            if not guessed or (guess and (hidden is None or not hidden[item])):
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
        known = self._index.names_where(pl.int_range(pl.len()) < LOOK_ALIKE_NAMES)
        keys = known["loose"].to_list()

        def candidates(typed: dict[str, Any]) -> Iterator[int]:
            guessed = self._guesses(typed)
            yield from (guess.item for guess in guessed if guess.believed)
            if typed["year"] is None:
                has_words = search.with_title_words(self._index, typed["core"].split())
                yield from np.flatnonzero(has_words).tolist()
            yield from (guess.item for guess in guessed)
            alike = process.extract(
                typed["loose"], keys, scorer=fuzz.ratio, score_cutoff=LOOK_ALIKE_FROM, limit=NAMES_AN_ITEM * n
            )
            yield from (known["item"][at] for _, _, at in alike)

        return [
            _first_distinct(candidates(typed), n, hidden)
            for typed in typed_forms(names).iter_rows(named=True)
        ]

    def search(self, text: str, n: int, *, hidden: Mask | None = None) -> list[int]:
        """Up to n items for what a person has typed so far, the best first. Hidden items are never found.

        What the text means as a name comes first. Titles with its words follow, and then items whose genres,
        tags or descriptions have them, each by popularity.
        """
        text = text.strip()
        typed = typed_forms([text]).row(0, named=True)
        named = [*self.match([text], titles_first=True).items, *self._ids.find([text])]
        named += whole_names.whole_titles(self._index, [text])["item"].to_list()
        allowed = np.ones(len(self._ids), np.bool_) if hidden is None else ~hidden
        fit = search.fits(self._index, typed["words"].split(), allowed, 1 if max(named) >= 0 else n)
        if len(text) >= SHORTEST_ID_PART and " " not in text:
            begun = self._ids.text.str.to_lowercase().str.starts_with(text.lower()).to_numpy()
            fit[begun & (fit < search.Fit.ID_PART)] = search.Fit.ID_PART
        fit[[guess.item for guess in self._guesses(typed) if guess.believed]] = search.Fit.TITLE_WORDS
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

    def _by_title(self, names: tuple[str, ...], guess: bool) -> dict[str, Found]:
        """The item of each name that is no id, where it has one."""
        found = self._remembered.get((names, guess))
        if found is None:
            found = self._by_rules(names, guess)
            if len(self._remembered) >= REMEMBERED:
                self._remembered.clear()
            if len(names) <= FEW_NAMES and all(len(name) <= MOST_LETTERS for name in names):
                self._remembered[names, guess] = found
        return found

    def _by_rules(self, names: Sequence[str], guess: bool) -> dict[str, Found]:
        numbers = [name for name in names if name.isdecimal()]
        found = whole_names.by_number(self._index, numbers) if numbers and guess else {}
        worded = [name for name in names if not name.isdecimal()]
        rules = [
            partial(whole_names.by_exact_title, self._catalog["title"]),
            partial(whole_names.by_imdb_id, self._ids.text, self._catalog["link"]),
            partial(whole_names.by_whole_title, self._index),
        ]
        if guess:
            rules.append(partial(whole_names.by_id_in_any_case, self._ids.text))
        for rule in rules:
            left = [name for name in worded if name not in found]
            if left:
                found |= rule(left)
        return found | self._by_short_form(worded, found) if guess else found

    def _by_short_form(self, names: list[str], found: Mapping[str, Found]) -> dict[str, Found]:
        """For the names not found, and for loose matches with a little-known item: "ark" is not "AR-K"."""
        n_well_known = self._index.n_well_known
        left = [name for name in names if name not in found]
        left += [
            name
            for name in names
            if name in found and found[name].guessed and found[name].item >= n_well_known
        ]
        if not left:
            return {}
        shortened = {}
        for typed in typed_forms(left[:MOST_GUESSED]).iter_rows(named=True):
            item = next((guess.item for guess in self._guesses(typed) if guess.believed), None)
            if item is not None and (typed["name"] not in found or item < n_well_known):
                shortened[typed["name"]] = Found(item, True)
        return shortened

    def _before_ids(self, ids: Mapping[str, int]) -> dict[str, Found]:
        """What a person who types an id more likely means: a title that is this number, or a used twin."""
        numbers = tuple(id for id in ids if id.isdecimal())
        unused = [id for id, item in ids.items() if item >= self._index.n_used and not id.isdecimal()]
        twins = whole_names.by_id_in_any_case(self._ids.text, unused) if unused else {}
        used_twins = {id: twin for id, twin in twins.items() if twin.item < self._index.n_used}
        return self._by_title(numbers, guess=True) | used_twins

    def _guesses(self, typed: dict[str, Any]) -> list[Guess]:
        return guesses(self._index, typed["core"].split(), typed["year"], typed["other_names"])


def _first_distinct(items: Iterable[int], n: int, hidden: Mask | None) -> list[int]:
    shown: dict[int, None] = {}
    for item in items:
        if item >= 0 and (hidden is None or not hidden[item]):
            shown[int(item)] = None
        if len(shown) >= n:
            break
    return list(shown)
