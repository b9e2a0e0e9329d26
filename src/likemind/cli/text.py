"""Showing text from data on a terminal, where it must stay text."""

import logging
import re
import sys

from likemind.controls import declared
from likemind.errors import spell

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Control characters spelled out, so that no title can move the cursor or recolor the screen."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def as_flag(name: str, value: str | None = None) -> str:
    """Spell an option as the command line takes it."""
    control = declared().get(name)
    flag = (control and control.flag) or ("-n" if name == "n" else "--" + name.replace("_", "-"))
    return flag if value in (None, "True") else f"{flag} {value}"


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        message = spell(getattr(record, "marked", None) or self.format(record), as_flag)
        print(prefix + printable(message), file=sys.stderr)
