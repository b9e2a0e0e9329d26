"""What the pages' routes share: reading a request, and answering with a person's page."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from pydantic import BaseModel, ValidationError
from starlette.datastructures import UploadFile

from likemind.errors import InputError
from likemind.io.sources import Upload
from likemind.server.pages.profile import Profile
from likemind.server.pages.site import Site
from likemind.server.pages.why import Why

LARGEST_FIELD = 1 << 24  # bytes; one field carries a library from view to view
LONGEST_NAME = 100  # letters of a file's name, which messages repeat


async def _read_fields(request: Request) -> AsyncIterator[dict[str, Any]]:
    """The query, and over it a posted form with its file."""
    async with request.form(max_files=1, max_part_size=LARGEST_FIELD) as form:
        fields: dict[str, Any] = dict(request.query_params)
        for name, value in form.items():
            if isinstance(value, UploadFile):
                fields[name] = Upload((value.filename or "the file")[-LONGEST_NAME:], await value.read())
            else:
                fields[name] = value
        yield fields


Here = Annotated[Site, Depends()]
Fields = Annotated[dict[str, Any], Depends(_read_fields)]


def parsed[Parsed: BaseModel](shape: type[Parsed], fields: dict[str, Any]) -> Parsed:
    """The fields that a shape has, checked."""
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"The address has a wrong {problem['loc'][0]}: {problem['msg']}.") from None


def show(page: str, profile: Profile, status: int = 200, **context: Any) -> Response:
    """A person's page, or the Why? of one of its cards where the address asks for that."""
    if profile.choices.why:
        return profile.site.render("why", profile=profile, why=Why.of(profile))
    return profile.site.render(page, status, profile=profile, **context)
