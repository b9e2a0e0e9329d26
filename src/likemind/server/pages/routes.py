"""The addresses of the pages about the data: home, search, users, items and quality."""

import re

import numpy as np
from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from likemind.recommender.search import without_noun
from likemind.server.feedback.store import StoreError
from likemind.server.pages.figures import histogram
from likemind.server.pages.profile import LIST, SHELF, Choices, Profile
from likemind.server.pages.quality import quality
from likemind.server.pages.requests import Fields, Here, parsed, show
from likemind.server.pages.site import url

router = APIRouter()


@router.get("/")
def home(site: Here) -> Response:
    return site.render("home", trending=Profile.of_nobody(site).trending())


@router.get("/search")
def search_page(site: Here, q: str = "") -> Response:
    typed = q.strip()
    user = typed if site.recommender.knows(typed) else without_noun(typed)
    users, items = site.search(q, 2 * LIST)
    is_known = bool(user) and site.recommender.knows(user)
    # "300" may be a viewer and a film, and "300 (2007)" is then offered beside the viewer.
    is_title = any(re.sub(r" \(\d{4}\)$", "", item.title) == typed for item in items)
    resembles_id = re.fullmatch(r"\S*\d\S*", user) is not None
    if (is_known and not is_title) or (resembles_id and not items):
        return RedirectResponse(url("users", user), 303)
    unknown_user = user if user.isdecimal() and not is_known else None
    return site.render("search", query=q, users=users[:SHELF], items=items, unknown_user=unknown_user)


@router.get("/random")
def random_user(site: Here) -> Response:
    return RedirectResponse(next((url("users", user) for user in site.some_users(1)), "/"), 303)


@router.get("/users/{path:path}")
def user_page(site: Here, fields: Fields, path: str, id: str = "") -> Response:
    user = (path or id).strip()
    if not site.recommender.knows(user):
        near = site.search(user, SHELF)[0]
        return site.render("stranger", 404, user=user, near=near, trending=Profile.of_nobody(site).trending())
    return show("profile", Profile(site, site.recommender.queries_for(user), parsed(Choices, fields), user))


@router.get("/items/{path:path}")
def item_page(site: Here, path: str, id: str = "") -> Response:
    data = site.data
    name = path or id
    numbers = data.items.find([name])
    number = int(numbers[0])
    if number < 0 or not site.visible(numbers)[0]:
        near = site.search(name, LIST)[1]
        return site.render("search", 404, query=name, users=[], items=near, missing=True)
    of_item = data.events.keep(data.events.items == number)
    of_item = of_item.keep(~np.isin(of_item.rows, site.recommender.erased_users))
    record = site.record(of_item)
    liked = record.keep(record.liked)
    fans = np.lexsort((-data.histories.lengths[liked.rows], -liked.values))[:SHELF]
    has_figures = site.has_figures and len(record.values) > 0
    return site.render(
        "item",
        item=site.item(number),
        price=site.price(number),
        values=record.values,
        only_owners=int(of_item.histories.only_owned.sum()),
        median=np.median(record.values) if has_figures else None,
        bins=histogram(data, record.values) if has_figures else [],
        fans=list(zip(data.users.text[liked.rows[fans]], liked.values[fans].tolist(), strict=True)),
        similar=site.items_by_id(site.recommender.similar_items([name], LIST)["item"]),
    )


@router.get("/quality")
def quality_page(site: Here) -> Response:
    try:
        live = site.service.live_report()
    except StoreError:
        live = None
    return site.render("quality", quality=quality(site.recommender), live=live)
