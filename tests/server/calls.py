"""The API calls that most tests make."""

from urllib.parse import quote

import polars as pl

from likemind.server.registry import folders, refit, versions
from tests.server.running import until


def about(user, what=""):
    return f"/api/users/{quote(str(user), safe='')}{what}"


def listed(client, user, **query):
    answer = client.get(about(user, "/recommendations"), params=query).raise_for_status()
    return [row["item"] for row in answer.json()["items"]]


def tidy(data):
    """A data set's histories as a table of user, item, value and, if it has times, time."""
    histories = data.histories
    users, items = data.users.text[histories.rows], data.items.text[histories.items]
    table = pl.DataFrame({"user": users, "item": items, "value": histories.values})
    return table if histories.times is None else table.with_columns(time=histories.times)


def history(client, user):
    return client.get(about(user, "/history")).raise_for_status().json()["history"]


def tell(client, user, item, **more):
    return client.post("/api/feedback", json=[{"user": user, "item": item, **more}]).raise_for_status().json()


def refitted(client, seconds=120):
    """The status once a refit has ended."""
    assert client.post("/api/refit").status_code == 202
    return until(lambda: not (status := client.get("/api/refit").json())["running"] and status, seconds)


def refit_here(client, reason="asked"):
    """What the fitting process does, without the wait for a process to start."""
    service = client.app.state.service
    with folders.fitting_lock(service.settings.folder):
        report = refit.refit(service.settings, service.store, reason)
    until(lambda: service.version.path == versions.active(service.settings.folder))
    return report


def refused(answer, status):
    """The message of an error, which must have the one shape."""
    assert answer.status_code == status, answer.text
    message = answer.json()["error"]["message"]
    assert answer.json() == {"error": {"status": status, "message": message}}
    return message
