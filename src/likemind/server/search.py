"""Find users and items by a few typed letters."""

from typing import Any

from likemind.recommender import Recommender


def search(recommender: Recommender, query: str, n: int) -> dict[str, list[Any]]:
    """Up to ``n`` users and ``n`` items that match ``query``, best first."""
    return {"users": [], "items": []}
