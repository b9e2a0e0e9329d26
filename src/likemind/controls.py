"""The controls on a list. Each is declared once, here, and every interface is built from the declaration.

To add one, add a field to a group below, and read it where lists are made. It then is a keyword in Python,
a flag on the command line, a field of the API's queries and bodies, and part of a cluster's job.
This module imports nothing heavy, because `likemind --help` reads it.
"""

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral, Real
from typing import Annotated, Any, TypedDict, cast, get_args, get_type_hints

from likemind.errors import InputError, option

type Items = Iterable[object] | int | None  # ids or titles: one, or any collection of them
type Genres = Iterable[str] | None  # one name, or any collection of them

MAX_RULE_LENGTH = 4000  # characters; a long list of items belongs in `allow`


@dataclass(frozen=True)
class Control:
    """How a control is described and checked.

    Attributes:
        help: One sentence, shown by `help()`, `--help` and the API's schema.
        default: Its value where it is not given, or is given as None.
        most: The largest number, or the most characters of a text. Numbers start at 0.
        flag: Its name on the command line, where that is not simply its own with hyphens.
        metavar: What `--help` calls its value, where its type does not say.
        kind: Its type: `Items`, `Genres`, bool, int, float or `str | None`. `declared` fills it in.
    """

    help: str
    default: Any = None
    most: float | None = None
    flag: str | None = None
    metavar: str | None = None
    kind: Any = None

    @property
    def is_list(self) -> bool:
        return self.kind in (Items, Genres)


class ItemControls(TypedDict, total=False):
    """The controls of every call that returns items."""

    allow: Annotated[Items, Control("Only these items.")]
    exclude: Annotated[Items, Control("Never these items.")]
    genres: Annotated[Genres, Control("Only items with one of these genres.", flag="--genre")]
    exclude_genres: Annotated[Genres, Control("No item with one of these genres.", flag="--exclude-genre")]
    only_new: Annotated[bool, Control("Only items that nobody has used yet.", False)]
    where: Annotated[
        str | None,
        Control(
            "Only items that meet a rule, such as: price < 20 AND stock > 0",
            most=MAX_RULE_LENGTH,
            metavar="RULE",
        ),
    ]
    promote: Annotated[
        str | None,
        Control(
            "A rule. Places are kept for the best items that meet it.", most=MAX_RULE_LENGTH, metavar="RULE"
        ),
    ]
    promote_share: Annotated[float, Control("The share of places that are kept for promotion.", 0.2, most=1)]
    per_series: Annotated[
        int, Control("The most items of one series in each ten places; 0 is no limit.", 3, most=1000)
    ]


class SimilarControls(ItemControls, total=False):
    """The controls of a list of similar items."""

    by: Annotated[
        str | None,
        Control(
            "both, behavior (used or bought together) or content (genres, tags and text).",
            "both",
            most=20,
            metavar="EVIDENCE",
        ),
    ]


class ListControls(ItemControls, total=False):
    """The controls of a list that is made for somebody."""

    context: Annotated[Items, Control("The items in the cart or on the page now. They are not listed.")]
    explore: Annotated[
        float, Control("The share of places open to new items that suit the user.", 0.1, most=1)
    ]
    include_seen: Annotated[bool, Control("Also items that the user already has.", False)]
    only_seen: Annotated[bool, Control("Buy it again: only the user's own items.", False)]
    variety: Annotated[
        float, Control("From 0 to 1: fewer of one series, and genres like the user's own.", 0.0, most=1)
    ]


def declared(group: type[ItemControls] = ListControls) -> dict[str, Control]:
    """The controls of a group, by name."""
    return _read_fields(cast(Hashable, group))


@cache
def _read_fields(group: Hashable) -> dict[str, Control]:
    controls = {}
    for name, annotation in get_type_hints(group, include_extras=True).items():
        kind, control = get_args(annotation)
        controls[name] = replace(control, kind=kind)
    return controls


def checked[Group: ItemControls](group: type[Group], given: Mapping[str, Any]) -> Group:
    """Every control of a group: those given, checked, and the rest at their defaults.

    Items and genres come back as lists, or as None where they were not given.
    """
    controls = declared(group)
    values = {name: control.default for name, control in controls.items()}
    for name, value in given.items():
        if name not in controls:
            raise InputError(f"Unknown option {name!r}. The controls of this call: {', '.join(controls)}.")
        if value is not None:
            values[name] = _checked_value(name, controls[name], value)
    if values["promote_share"] not in (0, controls["promote_share"].default) and not values["promote"]:
        raise InputError(f"{option('promote_share')} needs a rule in {option('promote')}.")
    return cast(Group, values)


def _checked_value(name: str, control: Control, value: Any) -> Any:
    if control.is_list:
        return as_list(value, name)
    if control.kind is bool:
        if value not in (True, False):
            raise InputError(f"{option(name)} is true or false, not {value!r}.")
        return bool(value)
    if control.kind in (int, float):
        is_number = isinstance(value, Integral if control.kind is int else Real)
        if not is_number or not 0 <= value <= control.most:
            noun = "a whole number" if control.kind is int else "a number"
            raise InputError(f"{option(name)} takes {noun} from 0 to {control.most:g}, not {value!r}.")
        return control.kind(value)
    if not isinstance(value, str):
        raise InputError(f"{option(name)} takes text, not {type(value).__name__}.")
    if control.most and len(value) > control.most:
        raise InputError(f"{option(name)} may be {control.most:,} characters at most, not {len(value):,}.")
    return value


def as_list(values: Any, name: str) -> list[Any]:
    """One value or many, as a list. Text is one value.

    Args:
        values: What the caller gave.
        name: The option that it was given for, which an error names.
    """
    if isinstance(values, Mapping):
        raise InputError(
            f"{option(name)} takes one list, which holds for the whole call, and not a mapping. "
            "For a list that differs by user, make one call a user."
        )
    shape = getattr(values, "shape", None)
    if shape == ():
        return [values.item()]
    if shape is not None and len(shape) > 1:
        raise InputError(f"{option(name)} takes a list or a single column, not a whole table.")
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [values]
    listed = list(values)
    if not {list, tuple, set, dict}.isdisjoint(map(type, listed)):
        raise InputError(f"{option(name)} takes a flat list, not a list of pairs or of lists.")
    return listed


def list_length(n: Any) -> int:
    """The length asked of a list, checked."""
    if not isinstance(n, Integral) or n < 1:
        raise InputError(f"n must be a whole number from 1 up, not {n!r}.")
    return int(n)


def takes_controls[Call: Callable[..., Any]](group: type[ItemControls]) -> Callable[[Call], Call]:
    """Show a group's controls in `help()`, for a call that takes `**controls: Unpack[group]`.

    They take the place of `**controls` in the signature, and of the line `**controls` in the docstring.
    """

    def document(call: Call) -> Call:
        controls = declared(group)
        signature = inspect.signature(call)
        own = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=control.default)
            for name, control in controls.items()
        ]
        vars(call)["__signature__"] = signature.replace(parameters=own + added)
        lines = "\n    ".join(f"{name}: {control.help}" for name, control in controls.items())
        call.__doc__ = inspect.cleandoc(call.__doc__ or "").replace("**controls", lines)
        return call

    return document
