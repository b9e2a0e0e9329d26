"""Which item a write means, and which unknown names may become items."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from likemind.data.dataset import Dataset
from likemind.data.entries import Indices

# What a client's bug leaves where an id should be: a language's word for nothing, or an unfilled template.
_PLACEHOLDER = re.compile(
    r"undefined|null|nil|none|nan|true|false|unknown|n/a|\(not set\)|<na>|<nil>|\[object \w+\]"
    r"|.*(?:\{\{.*\}\}|\$\{.*\}).*|\{\w*\}|%[sd]|[-_?.\[\]\"']+",
    re.IGNORECASE | re.DOTALL,
)


def is_placeholder(name: str) -> bool:
    """Whether this is junk such as `undefined`."""
    return bool(_PLACEHOLDER.fullmatch(name))


def find_items(data: Dataset, names: Sequence[str]) -> Indices:
    """The number of the item that each id or title means, or -1.

    A write takes no guess, and a number is always an id: 300 may be a new product, and is not the film.
    """
    numbers = data.items.find(names)
    unknown = [place for place in np.flatnonzero(numbers < 0).tolist() if _may_be_title(names[place])]
    titles = list(dict.fromkeys(names[place] for place in unknown))
    if titles:
        found = dict(zip(titles, data.titles.match(titles, guess=False).items, strict=True))
        numbers[unknown] = [found[names[place]] for place in unknown]
    return numbers


def _may_be_title(name: str) -> bool:
    return any(map(str.isalpha, name)) and not is_placeholder(name)


def plausible_ids(data: Dataset, names: Iterable[str]) -> list[str]:
    """Those of some unknown names that may become items of their own.

    Where items have titles apart from their ids, and no id has a space, a name with one is the title of an
    item that is yet to be added. It waits for that item, whose twin it would otherwise become.
    """
    are_titles = data.catalog.has("title") and not data.items.text.str.contains(" ", literal=True).any()
    return [name for name in names if not is_placeholder(name) and not (are_titles and " " in name)]
