"""Attributes worked out on first use, without making threads wait for one another."""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        """Python 3.11 holds one lock for all instances of a class, which would run blocks one at a time."""

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = self.func(instance)
            vars(instance)[self.attrname] = value
            return value


__all__ = ["cached_property"]
