"""Refusing the query parameters that a route would otherwise ignore."""

from typing import Any, NamedTuple

from fastapi import Request
from fastapi.routing import APIRoute

from likemind.errors import InputError

QUOTED_LENGTH = 100  # characters of an unknown name that the error repeats


class _Declared(NamedTuple):
    names: list[str]
    repeatable: set[str]


_declared: dict[str, _Declared] = {}  # by the route's unique id


async def refuse_unknown_parameters(request: Request) -> None:
    """A dependency of every route under /api. A misspelled filter would otherwise give a wrong answer."""
    if not request.scope["query_string"]:
        return
    route = request.scope["route"]
    if route.unique_id not in _declared:
        _declared[route.unique_id] = _query_parameters(route)
    names, repeatable = _declared[route.unique_id]
    seen = set()
    for name, _ in request.query_params.multi_items():
        if name not in names:
            known = f"This call takes: {', '.join(names)}" if names else "This call takes none in its address"
            raise InputError(f"Unknown parameter {name[:QUOTED_LENGTH]!r}. {known}.")
        if name in seen and name not in repeatable:
            raise InputError(f"The parameter {name} takes one value, and was given several.")
        seen.add(name)


def _query_parameters(route: APIRoute) -> _Declared:
    """Those of the route's function, each of which takes one value, and those of its `openapi_extra`."""
    extra: list[dict[str, Any]] = (route.openapi_extra or {}).get("parameters", [])
    schemas = {parameter["name"]: parameter["schema"] for parameter in extra if parameter["in"] == "query"}
    return _Declared(
        names=[*(field.alias for field in route.dependant.query_params), *schemas],
        repeatable={name for name, schema in schemas.items() if schema.get("type") == "array"},
    )
