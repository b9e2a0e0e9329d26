"""The commands that answer for pairs of user and item."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import likemind as lm
from likemind.cli import options as o
from likemind.files import check_writable
lazy from likemind.cli.output import format_of, write

Pairs = Annotated[str, typer.Argument(metavar="PAIRS", help="A table of user and item.")]


@o.reads_tables
def predict(
    model: o.ModelFile,
    pairs: Pairs,
    form: o.Format = None,
    output: o.Output = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Predict the rating or amount for each pair of user and item."""
    _write_answers(lm.Recommender.predict, model, pairs, form, output, reading)


@o.reads_tables
def score(
    model: o.ModelFile,
    pairs: Pairs,
    form: o.Format = None,
    output: o.Output = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Score and rank each user's own candidates.

    A pair of user and item gets the score that it would have in a list.
    """
    _write_answers(lm.Recommender.score, model, pairs, form, output, reading)


def _write_answers(
    answer: Callable[..., Any],
    model: Path,
    pairs: str,
    form: str | None,
    output: Path | None,
    reading: dict[str, Any],
) -> None:
    chosen = format_of(form, output)
    check_writable(output, sources=[model, pairs])
    write([answer(lm.load(model), pairs, **reading)], chosen, output)
