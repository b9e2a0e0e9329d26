"""What the API page adds to the generated schema: the token, and examples that work on the data served."""

from copy import deepcopy
from typing import Any

import numpy as np
from fastapi import FastAPI

from likemind.recommender import Recommender
from likemind.recommender.explain.words import title_of
from likemind.server import security

# Writes are shown on names of their own, so that trying one changes nobody's real history.
EXAMPLE_USER = "example-user"
EXAMPLE_ITEM = "example-item"


def install(app: FastAPI) -> None:
    """Complete the app's schema on each request for it, since the data that it serves can change."""
    generate = app.openapi

    def describe() -> dict[str, Any]:
        service = app.state.service
        schema = deepcopy(generate())
        _add_examples(schema, service.recommender)
        if service.settings.token is not None:
            _add_token(schema)
        return schema

    app.openapi = describe  # type: ignore[method-assign]  # FastAPI's documented way to extend its schema


def _add_token(schema: dict[str, Any]) -> None:
    scheme = {
        "type": "http",
        "scheme": "bearer",
        "description": "The token that the server was started with.",
    }
    schema["components"]["securitySchemes"] = {"token": scheme}
    schema["security"] = [{"token": []}]
    for path in security.OPEN_PATHS & schema["paths"].keys():
        for operation in schema["paths"][path].values():
            operation["security"] = []


def _add_examples(schema: dict[str, Any], recommender: Recommender) -> None:
    data = recommender.data
    present = np.ones(len(data.users), np.bool_)
    present[recommender.erased_users] = False
    shown = np.ones(len(data.items), np.bool_) if recommender.hidden is None else ~recommender.hidden
    user = data.users.text[int(present.argmax())] if present.any() else EXAMPLE_USER
    item = data.items.text[int(shown.argmax())] if shown.any() else EXAMPLE_ITEM
    title = title_of(data, int(shown.argmax())) if shown.any() else "example"
    bodies = {
        "/api/recommendations": {"history": [item], "n": 5, "explain": True},
        "/api/recommendations/batch": {"users": [user], "n": 5},
        "/api/predictions": [{"user": user, "item": item}],
        "/api/feedback": [{"user": EXAMPLE_USER, "item": item}],
        "/api/items": [{"item": EXAMPLE_ITEM, "title": "An example", "hidden": True}],
    }
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            if "requestBody" in operation and path in bodies:
                operation["requestBody"]["content"]["application/json"]["example"] = bodies[path]
            values = {"user": user if method == "get" else EXAMPLE_USER, "item": item, "q": title}
            for parameter in operation.get("parameters", []):
                if parameter.get("required") and parameter["name"] in values:
                    parameter["example"] = values[parameter["name"]]
