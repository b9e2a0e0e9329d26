"""The visitor's own page, /me: from picked titles, an uploaded library, or a store's profile."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from likemind.errors import InputError
from likemind.io.known import steam_api
from likemind.io.library import Library, Line
from likemind.io.sources import Upload
from likemind.server.pages.library import CarriedLibrary
from likemind.server.pages.profile import Choices, Profile
from likemind.server.pages.requests import Fields, Here, parsed, show
from likemind.server.pages.site import Item, Site, for_visitor

MOST_PICKS = 500  # each is in the address of every link on the page
MOST_SUGGESTED = 20  # misses that get suggestions, which cost a pass over the titles each

router = APIRouter()
Names = Annotated[list[str], Query(default_factory=list, max_length=MOST_PICKS)]


class Change(BaseModel):
    """What a request asks to change in the library that it carries.

    Attributes:
        line: The line to change. With nothing else, its search box is opened.
        match: The id of the item that the line means.
        title: In place of an id, what the visitor typed.
        action: "leave-out" the line, or "accept-all" guesses.
        question: The question to answer.
        answer: The choice.
    """

    line: int | None = None
    match: str = ""
    title: str = ""
    action: Literal["", "leave-out", "accept-all"] = ""
    question: int = 0
    answer: int | None = None


@router.get("/me")
def picks_page(site: Here, fields: Fields, item: Names, add: Names) -> Response:
    """`item` holds the picks so far, as ids or titles. `add` is typed, so there "300" is a title first."""
    picks: dict[str, int | None] = {}
    for names, titles_first in ((item, False), (add, True)):
        names = [name.strip() for name in names if name.strip()]
        found = site.data.titles.match(names, titles_first=titles_first, hidden=site.recommender.hidden)
        for name, number in zip(names, found.items.tolist(), strict=True):
            picks |= {site.data.items.text[number]: number} if number >= 0 else {name: None}
    library = Library.of([Line(name, item=number) for name, number in picks.items()], site.data)
    asked = site.recommender.queries_for(history=library.events)
    return _show_picks(Profile(site, asked, parsed(Choices, fields), picks=list(picks)))


@router.post("/me")
def library_page(site: Here, fields: Fields) -> Response:
    choices = parsed(Choices, fields)
    change = parsed(Change, fields)
    try:
        carried = CarriedLibrary.unpack(fields["library"]) if "library" in fields else _receive(site, fields)
    except InputError as error:
        heading = "That profile could not be read." if "steam" in fields else "That file could not be used."
        status = 503 if isinstance(error, steam_api.SteamUnavailableError) else 422
        return _show_picks(Profile.of_nobody(site), status, problem=(heading, for_visitor(error)))
    problem = None
    try:
        carried = _changed(site, carried, change)
    except InputError as error:
        problem = for_visitor(error)
    is_editing = problem or not (change.match or change.title or change.action)
    asked = site.recommender.queries_for(history=carried.library(site).events)
    profile = Profile(site, asked, choices, library=carried.packed())
    return show(
        "library", profile, library=carried, editing=change.line if is_editing else None, problem=problem
    )


def _show_picks(profile: Profile, status: int = 200, **context: Any) -> Response:
    site = profile.site
    numbers = site.data.items.find(profile.picks).tolist()
    misses: dict[str, list[Item]] = {
        name: [] for name, number in zip(profile.picks, numbers, strict=True) if number < 0
    }
    for name in list(misses)[-MOST_SUGGESTED:]:
        misses[name] = site.items(site.data.titles.suggest(name, hidden=site.recommender.hidden))
    return show("picks", profile, status, misses=misses, offers_steam=_offers_steam(site), **context)


def _offers_steam(site: Site) -> bool:
    return site.data.about.domain == "games" and steam_api.is_enabled()


def _receive(site: Site, fields: dict[str, Any]) -> CarriedLibrary:
    """Read the file just uploaded, or the profile just named."""
    if "steam" in fields:
        if not _offers_steam(site):
            raise InputError("This site does not look profiles up. Upload a file instead.")
        source: Any = steam_api.fetch_library(str(fields["steam"]))
    elif not isinstance(source := fields.get("file"), Upload) or not source.content:
        raise InputError("No file was chosen, or it is empty.")
    carried = CarriedLibrary.read(site, source)
    if not carried.lines:
        raise InputError(f"It has no {site.words.item}s.")
    if not carried.questions and not any(line.item or line.suggestions for line in carried.lines):
        example = carried.lines[0].name[:80]
        raise InputError(f"None of its {site.words.item}s is in this data. The first reads {example!r}.")
    return carried


def _changed(site: Site, carried: CarriedLibrary, change: Change) -> CarriedLibrary:
    if change.answer is not None:
        return carried.answered(site, change.question, change.answer)
    if change.action == "accept-all":
        return carried.corrected(carried.open_guesses)
    if change.line is None:
        return carried
    name = carried.name_of(change.line)
    if change.action == "leave-out":
        return carried.corrected({name: None})
    if not change.match and not change.title:
        return carried
    number = site.data.titles.require(
        change.match or change.title, titles_first=not change.match, hidden=site.recommender.hidden
    )
    return carried.corrected({name: site.data.items.text[number]})
