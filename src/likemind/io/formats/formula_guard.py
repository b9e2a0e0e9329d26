"""Keeping text in CSV files from being run as a spreadsheet formula."""

import polars as pl

# Text that already looks guarded is guarded again, so that one apostrophe can always come off.
_FORMULA = r"'*(?:[\t\r]|\s*[=+\-@])"


def guard(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^({_FORMULA})", "'${1}")


def unguard(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_FORMULA})", "${1}")
