"""A recommender that answers from its fit together with the feedback that has come since."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from likemind.data.cells import Cells
from likemind.data.entries import Mask
from likemind.data.events import Events, implied_kinds
from likemind.data.queries import Queries
from likemind.data.sorting import Rows
from likemind.models import Popular
from likemind.models.fitted import FittedModel
from likemind.recommender import Recommender, UserQueries
from likemind.server.feedback.merge import hidden_after, with_items
from likemind.server.feedback.store import Event, Store
from likemind.server.registry.versions import ModelVersion

PAGE = 50_000  # events read at a time


class Person(NamedTuple):
    """A user who has been heard from since the fit."""

    feedback: list[Event]  # all of it, absorbed or not
    erased: bool  # their rows in the data no longer count


@dataclass(frozen=True, eq=False, repr=False)
class Live(Recommender):
    """Every call gets its histories from `audience`, so that is all there is to override."""

    version: ModelVersion = field(kw_only=True)
    people: dict[str, Person] = field(kw_only=True)  # the follower replaces entries, and never edits one

    def knows(self, user: str) -> bool:
        person = self.people.get(user)
        if person and (person.feedback or person.erased):
            return bool(person.feedback)
        data = self.version.base.data if person else self.data
        return bool(data.users.find([user])[0] >= 0 or (not person and self._absorbed_dismissals(user)))

    def _look_up(self, users: Any, history: Any) -> UserQueries:
        if users is None and history is None:
            users = filter(self.knows, [*self.data.users.text, *list(self.people)])
        if isinstance(users, UserQueries) or history is not None:
            return super()._look_up(users, history)
        stored = UserQueries.of_users(self.data, users)
        ids = stored.users.text.to_list()
        people = {row: person for row, user in enumerate(ids) if (person := self.people.get(user))}
        queries = self._merged(stored.queries, ids, people) if people else stored.queries
        return UserQueries(stored.users, replace(queries, excluded=self._dismissed(ids, people)))

    def _merged(self, stored: Queries, ids: list[str], people: dict[int, Person]) -> Queries:
        """The stored queries, with those of `people` made afresh from the base data and feedback."""
        base = self.version.base
        numbers, kept, owners = np.full(len(ids), -1), np.ones(len(ids), np.bool_), stored.users.copy()
        owners[np.isin(owners, self.erased_users)] = -1
        for row, person in people.items():
            kept[row] = False
            if not person.erased:
                numbers[row] = base.data.users.find([ids[row]])[0]
        others, theirs = stored.events.keep(kept[stored.events.rows]), base.data.events.take(numbers)
        uses = {row: [e for e in person.feedback if e.kind == "use"] for row, person in people.items()}
        events = [event for some in uses.values() for event in some]
        values, times = base.measures(events)
        kinds = np.concatenate((others.all_kinds, theirs.all_kinds, implied_kinds(values, others.scale)))
        names = base.data.items.text.gather(theirs.items).to_list() + [event.item for event in events]
        rows = np.concatenate(
            (others.rows, theirs.rows, np.repeat(list(uses), list(map(len, uses.values()))))
        )
        items = np.append(others.items, self.data.items.find(names))
        known = items >= 0  # feedback on an unknown item waits for the item to be added, or for a refit
        values, shape = np.concatenate((others.values, theirs.values, values)), (len(ids), others.n_items)
        when = None
        if others.times is not None and theirs.times is not None:
            when = np.concatenate((others.times, theirs.times, times))[known]
        merged = Rows(rows[known], items[known], values[known], when, kinds[known])
        return Queries(Events.from_rows(merged, shape, others.scale), owners)

    def _absorbed_dismissals(self, user: str) -> list[str]:
        (number,) = self.version.dismissers.find([user]).tolist()
        return self.version.dismissed[number].to_list() if number >= 0 else []

    def _dismissed(self, ids: list[str], people: dict[int, Person]) -> Cells | None:
        lists = [
            [event.item for event in people[row].feedback if event.kind == "dismiss"]
            if row in people
            else self._absorbed_dismissals(user)
            for row, user in enumerate(ids)
        ]
        if not any(lists):
            return None
        items = self.data.items.find(item for some in lists for item in some)
        return Cells(np.cumsum([0, *map(len, lists)]), items).keep(items >= 0)

    def warmed(self) -> Self:
        """Ask one question of each kind, so that no request waits for a kernel to load."""
        data = self.data
        user, item = data.users.text[int(data.histories.lengths.argmax())], data.items.text[0]
        audience = UserQueries.of_users(data, [user, ""])
        self.recommend(audience, explain=True, variety=0.5 if data.texts.described else 0)
        self.ratings(audience.queries, Cells.from_table(np.zeros((2, 1), np.int32)))
        self.similar_users(audience.slice(0, 1))
        self.similar_items(item)
        return self


class Follower:
    """Keeps one version up to date with the store. Only one thread at a time may advance it."""

    def __init__(self, version: ModelVersion, store: Store) -> None:
        self._store, self._hidden, self.seen = store, version.hidden, version.absorbed
        fitted = {part.name: getattr(version.recommender, part.name) for part in fields(Recommender)}
        live = Live(**fitted, version=version, people={})
        self.live = replace(live, hidden=_mask(live, self._hidden))

    def advance(self) -> None:
        while events := self._store.since(self.seen, PAGE):
            self._apply(events)
            if len(events) < PAGE:
                break

    def _apply(self, events: Sequence[Event]) -> None:
        live, people = self.live, self._people_after(events)
        data, hidden = with_items(live.data, events), hidden_after(self._hidden, events)
        if data is not live.data:
            # The last fall-back must know every item, or a new one unlike all others could never be listed.
            live = replace(live, data=data, baseline=FittedModel.of(Popular(), data), companions={})
        if live is not self.live or hidden != self._hidden:
            live = replace(live, hidden=_mask(live, hidden))
        gone = [event.user for event in events if event.kind == "erase"]
        silent = [user for user, person in people.items() if not person.feedback]
        in_base = live.version.base.data.users.find(silent)
        gone += [user for user, number in zip(silent, in_base, strict=True) if number < 0]
        erased = data.users.find(gone)
        if (erased >= 0).any():
            live = replace(live, erased_users=np.union1d(live.erased_users, erased[erased >= 0]))
        live.people.update(people)
        self.live, self._hidden, self.seen = live, hidden, events[-1].time

    def _people_after(self, events: Sequence[Event]) -> dict[str, Person]:
        known, absorbed = self.live.people, self.live.version.absorbed
        users = {event.user for event in events if event.user}
        people = {
            user: Person(list(known[user].feedback), known[user].erased) for user in users & known.keys()
        }
        first_heard = [user for user in users if user not in known]
        earlier = self._store.of_users(first_heard, absorbed) if absorbed and first_heard else []
        people |= {user: Person([], False) for user in first_heard}
        for event in (*earlier, *events):
            if event.kind == "erase":
                people[event.user] = Person([], True)
            elif event.kind == "undo":
                feedback = people[event.user].feedback
                feedback[:] = [kept for kept in feedback if kept.item != event.item]
            elif event.user:
                people[event.user].feedback.append(event)
        return people


def _mask(live: Live, hidden: frozenset[str]) -> Mask | None:
    return live.data.items.text.is_in(pl.Series(list(hidden)).implode()).to_numpy() if hidden else None
