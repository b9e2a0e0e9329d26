"""Attributes worked out on first use, without making threads wait for one another."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

Value = TypeVar("Value")


def cached_property(method: Callable[[Any], Value]) -> "functools.cached_property[Value]":
    """Python 3.11 holds one lock for all instances of a class, which would run blocks one at a time."""
    attribute = functools.cached_property(method)
    vars(attribute)["lock"] = nullcontext()
    return attribute
