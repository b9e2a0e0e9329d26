"""Titles as people type them. `Dataset.titles` is the one way from a name to an item."""

from likemind.data.titles.resolver import Matches, Resolver
from likemind.data.titles.spelling import normalize, year
from likemind.data.titles.tables import are_editions, find_titles

__all__ = ["Matches", "Resolver", "are_editions", "find_titles", "normalize", "year"]
