"""Models that other packages offer through entry points.

A model file holds only a model's name. What that name imports is decided by the packages that are installed,
so opening a file can never run code that the file chose.
"""

from importlib.metadata import EntryPoint, entry_points

from likemind.errors import InputError

GROUP = "likemind.models"


def plain_name(name: object) -> str:
    """The form in which models' names are compared."""
    return str(name).strip().lower().replace("_", "-")


def installed_models() -> dict[str, EntryPoint]:
    """The entry points by name. None of them is imported yet."""
    return {plain_name(entry.name): entry for entry in entry_points(group=GROUP)}


def load_installed(entry: EntryPoint) -> None:
    """Import a model, which registers itself under its name."""
    try:
        model_class = entry.load()
    except Exception as error:
        raise InputError(
            f"The model {entry.name!r} could not be imported from {entry.value}: {error}"
        ) from error
    is_model = hasattr(model_class, "spec")
    if not is_model or plain_name(vars(model_class).get("name")) != plain_name(entry.name):
        raise InputError(
            f"The entry point {entry.value} must be a likemind model whose name is {entry.name!r}."
        )
