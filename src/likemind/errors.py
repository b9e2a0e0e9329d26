"""The error for input that the caller can correct, and how its message names an option.

A message marks each option with `option(...)`, and each interface spells the marks in its own way: Python
shows `value_col='none'` where the command line shows `--value-col none`. Advice goes in a sentence of its
own, after the cause, so that an interface that lacks the option can leave the advice out.
"""

import re
from collections.abc import Callable

# Gets an option's name and its value, if any. None means that the interface has no such option.
Speller = Callable[[str, str | None], str | None]

# Noncharacters, which Unicode keeps for a program's internal use.
_OPEN, _EQUALS, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_MARK = re.compile(f"{_OPEN}(\\w+)(?:{_EQUALS}([^{_CLOSE}]*))?{_CLOSE}")
_SENTENCE_BREAK = re.compile(r"(?<=[.?]) (?=[A-Z\ufdd0])")


def option(name: str, value: object = None) -> str:
    """Mark an option in an error or a notice.

    Args:
        name: The option's name in Python, such as "value_col".
        value: The value to suggest. True suggests a switch.
    """
    return f"{_OPEN}{name}{_CLOSE}" if value is None else f"{_OPEN}{name}{_EQUALS}{value}{_CLOSE}"


def in_python(name: str, value: str | None) -> str:
    """Spell an option as a keyword argument."""
    if value is None:
        return f"{name}="
    is_literal = value == "True" or re.fullmatch(r"-?[\d.]+", value)
    return f"{name}={value if is_literal else repr(value)}"


def spell(message: str, speller: Speller) -> str:
    """Spell out a message's options. A later sentence about an option that the speller lacks is dropped."""
    if _OPEN not in message:
        return message
    cause, *rest = _SENTENCE_BREAK.split(message)
    advice = [
        sentence for sentence in rest if all(speller(mark[1], mark[2]) for mark in _MARK.finditer(sentence))
    ]
    return _MARK.sub(lambda mark: speller(mark[1], mark[2]) or mark[1], " ".join([cause, *advice]))


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the way out."""

    @property
    def message(self) -> str:
        """The message with its options still marked, to spell for an interface or to quote in another."""
        return str(self.args[0])

    def __str__(self) -> str:
        return spell(self.message, in_python)
