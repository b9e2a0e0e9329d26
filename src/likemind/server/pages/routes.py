"""The pages' addresses."""

import json
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import Field, TypeAdapter, ValidationError
from starlette.datastructures import UploadFile

from likemind.errors import InputError
from likemind.io.library import Library, read_history
from likemind.server.pages.figures import histogram
from likemind.server.pages.profile import LIST, SHELF, Choices, Profile
from likemind.server.pages.quality import quality
from likemind.server.pages.site import Site, url

LARGEST_LIBRARY = 1 << 24  # bytes of the form field that carries an upload from view to view
CARRIED = TypeAdapter(dict[str, tuple[float, Annotated[int, Field(ge=-(2**63), lt=2**63)] | None]])

router = APIRouter()


async def _fields(request: Request) -> AsyncIterator[dict[str, Any]]:
    """The query, and over it a posted form with its file as bytes."""
    async with request.form(max_files=1, max_part_size=LARGEST_LIBRARY) as form:
        posted = {k: await v.read() if isinstance(v, UploadFile) else v for k, v in form.items()}
        yield {**request.query_params, **posted}


Here = Annotated[Site, Depends()]
Fields = Annotated[dict[str, Any], Depends(_fields)]


@router.get("/")
def home(site: Here) -> Response:
    return site.render("home")


@router.get("/search")
def results(site: Here, q: str = "") -> Response:
    if q.strip() and site.recommender.knows(q.strip()):
        return RedirectResponse(url("users", q.strip()), 303)
    users, items = site.search(q, 2 * LIST)
    return site.render("search", query=q, users=users[:SHELF], items=items)


@router.get("/random")
def random_user(site: Here) -> Response:
    return RedirectResponse(next((url("users", user) for user in site.some_users(1)), "/"), 303)


@router.get("/users/{path:path}")
def user_page(site: Here, fields: Fields, path: str, id: str = "") -> Response:
    user = (path or id).strip()
    if not site.recommender.knows(user):
        return site.render("stranger", 404, user=user, near=site.search(user, SHELF)[0])
    return _show(Profile(site, site.recommender.queries_for(user), _choices(fields), user))


@router.get("/items/{path:path}")
def item_page(site: Here, path: str, id: str = "") -> Response:
    data, name = site.data, path or id
    numbers = data.items.find([name])
    if numbers[0] < 0 or not site.visible(numbers)[0]:
        near = site.search(name, LIST)[1]
        return site.render("search", 404, query=name, users=[], items=near, missing=True)
    everyone = data.histories
    entries = np.flatnonzero(everyone.items == numbers[0])
    users = np.searchsorted(everyone.indptr, entries, "right") - 1
    present = ~np.isin(users, site.recommender.erased_users)
    users, values = users[present], everyone.values[entries[present]]
    used = values[data.scale.used(values)]
    fans = np.lexsort((-everyone.lengths[users], -values))[: min(SHELF, data.scale.liked(values).sum())]
    return site.render(
        "item",
        item=site.items(numbers)[0],
        owners=len(users),
        used=used,
        median=np.median(used) if len(used) else None,
        bins=histogram(data, used) if len(used) and data.scale.low < data.scale.high else [],
        fans=list(zip(data.users.text[users[fans]], values[fans].tolist(), strict=True)),
        similar=site.named(site.recommender.similar_items(name, LIST)["item"]),
    )


@router.get("/me")
def picked(site: Here, fields: Fields, item: Annotated[list[str] | None, Query()] = None) -> Response:
    library = read_history([name for name in dict.fromkeys(item or []) if name.strip()], site.data)
    profile = Profile(
        site, site.recommender.queries_for(history=library.events), _choices(fields), picked=True
    )
    return _show(profile, unmatched=library.unmatched)


@router.post("/me")
def uploaded(site: Here, fields: Fields) -> Response:
    try:
        library = _library(site, fields)
    except InputError as error:
        nobody = Profile(site, site.recommender.queries_for(history=[]), Choices(), picked=True)
        return site.render("me", 422, profile=nobody, unmatched={}, problem=str(error))
    history = library.histories
    times = [None] * len(history.items) if history.times is None else history.times.tolist()
    entries = zip(site.data.items.text[history.items], history.values.tolist(), times, strict=True)
    carried = json.dumps({id: rest for id, *rest in entries})
    profile = Profile(
        site, site.recommender.queries_for(history=library.events), _choices(fields), library=carried
    )
    return _show(profile, unmatched=library.unmatched)


def _library(site: Site, fields: dict[str, Any]) -> Library:
    """The file just uploaded, or what an earlier page made of it."""
    if "library" not in fields:
        if not (file := fields.get("file")) or not isinstance(file, bytes):
            raise InputError("No file was chosen, or it is empty.")
        library = read_history(file, site.data)
        if not len(library.histories.items):
            example = next(iter(library.unmatched))[:80]
            raise InputError(f"None of its {site.words.item}s is in this data. The first reads {example!r}.")
        return library
    try:
        entries = CARRIED.validate_json(fields["library"])
    except ValidationError:
        raise InputError("The library did not arrive whole. Choose its file again.") from None
    library = read_history({id: value for id, (value, _) in entries.items()}, site.data)
    times = [entries.get(id, (0, None))[1] for id in site.data.items.text[library.histories.items]]
    if times and None not in times:
        return replace(library, events=replace(library.events, times=np.array(times, np.int64)))
    return library


@router.get("/quality")
def quality_page(site: Here) -> Response:
    return site.render("quality", quality=quality(site.recommender))


def _choices(fields: dict[str, Any]) -> Choices:
    try:
        return Choices(**fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"The address has a wrong {problem['loc'][0]}: {problem['msg']}.") from None


def _show(profile: Profile, **context: Any) -> Response:
    if profile.choices.why:
        return profile.site.render("why", profile=profile, **profile.why())
    return profile.site.render("profile" if profile.user else "me", profile=profile, **context)
