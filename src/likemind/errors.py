"""The error for input that the caller can correct."""


class InputError(ValueError):
    """Bad input. The message names the cause and, where there is one, the way out."""
