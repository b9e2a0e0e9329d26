"""Where feedback goes when no store is named."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_data_path
from sqlalchemy import make_url

from likemind.io.remote import NAMED


def default_store(sources: Sequence[str], query: str | None = None) -> str:
    """A file in the user's data folder, named after where the data begins, to outlast new rows and files."""
    place = min(map(_place, sources))
    name = re.sub(r"[^\w.-]+", "-", Path(place.partition("?")[0]).name)[:40]
    digest = hashlib.sha256(json.dumps([place, query]).encode()).hexdigest()
    return str(user_data_path("likemind") / f"{name}-{digest[:8]}" / "feedback.db")


def _place(source: str) -> str:
    """Standard input is the file "-" of the current folder."""
    if "://" in source:
        return make_url(source).difference_update_query(["password"]).render_as_string(hide_password=True)
    path = Path(source).expanduser()
    if source in NAMED and not path.exists():
        return source
    return os.path.normcase(os.path.normpath(path.absolute()))
