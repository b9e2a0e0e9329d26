"""Which model each user gets, and the ids by which feedback cites a list."""

import hashlib
import json
import os
import zlib
from collections.abc import Mapping
from typing import NamedTuple

# A list's id is a variant's tag, random digits and a checksum, all in hexadecimal. It says by itself which
# model made the list and for whom, so no list needs a row in the store.
TAG_DIGITS = 8
RANDOM_BYTES = 6
CHECKSUM_DIGITS = 8


class Variant(NamedTuple):
    """One model of a comparison.

    Attributes:
        model: Its name.
        share: The share of users who get it.
        is_main: Whether this is the model that the others are compared with.
        tag: What its counts are kept under. Other models or shares give other tags, so that a comparison
            never mixes in lists from before it began.
    """

    model: str
    share: float
    is_main: bool
    tag: str

    def new_list_id(self, user: str) -> str:
        """An id for one list that is served to this user."""
        start = self.tag + os.urandom(RANDOM_BYTES).hex()
        return start + _checksum(start, user)


class Variants:
    """The main model, and those that are compared with it. All workers and servers divide users alike.

    Args:
        main: The name of the main model.
        shares: The share of users for each other model.

    Attributes:
        main: The main model's variant.
        challengers: The others.
    """

    def __init__(self, main: str, shares: Mapping[str, float]) -> None:
        others = sorted(shares.items())

        def tag(name: str | None) -> str:
            return hashlib.sha256(json.dumps([main, others, name]).encode()).hexdigest()[:TAG_DIGITS]

        self.main = Variant(main, round(1 - sum(shares.values()), 12), True, tag(None))
        self.challengers = [Variant(name, share, False, tag(name)) for name, share in others]
        # Each comparison draws its own users, but one whose share is raised keeps those that it had.
        self._salt = json.dumps([main, sorted(shares)])

    def of_user(self, user: str) -> Variant:
        """The variant that this user always gets."""
        if not self.challengers:
            return self.main
        digest = hashlib.blake2b(f"{self._salt}{user}".encode(), digest_size=8).digest()
        draw = int.from_bytes(digest) / 2**64
        for variant in self.challengers:
            if draw < variant.share:
                return variant
            draw -= variant.share
        return self.main


def was_served_to(list_id: str, user: str) -> bool:
    """Whether this is the id of a list that was made for this user."""
    return list_id[-CHECKSUM_DIGITS:] == _checksum(list_id[:-CHECKSUM_DIGITS], user)


def _checksum(start: str, user: str) -> str:
    return f"{zlib.crc32(f'{start} {user}'.encode()):0{CHECKSUM_DIGITS}x}"
