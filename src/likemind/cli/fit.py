"""The commands that fit a model, and list the models."""

from pathlib import Path
from typing import Annotated, Any

import typer
lazy import polars as pl

import likemind as lm
from likemind.cli import options as o
from likemind.errors import InputError
from likemind.files import check_writable
from likemind.progress import log
lazy from likemind.cli.output import write
lazy from likemind.models import get_model
lazy from likemind.models.base import all_models


@o.reads_data
def fit(
    data: o.Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    model: o.ModelName = "auto",
    settings: o.Settings = None,
    effort: o.Effort = None,
    tune: o.Tune = False,
    cluster: o.Cluster = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Fit a model and save it."""
    check_writable(output, sources=[*data, reading.get("items")])
    if effort and not tune and get_model(model).name != "auto":
        raise InputError(f"--effort is for auto and for --tune. Add --tune to search for {model}'s settings.")
    (chosen,) = o.chosen_models([model], settings, effort, tune=tune)
    recommender = lm.fit(o.source(data), chosen, tune=tune and (effort or True), cluster=cluster, **reading)
    recommender.save(output)
    log.info("Saved %s to %s.", recommender.model, output)


def models(form: o.Format = None) -> None:
    """List the models and their settings."""
    rows = [
        (
            name,
            key,
            "by data size" if field.default is None else str(field.default).lower(),
            field.description,
        )
        for name, kind in all_models().items()
        for key, field in kind.model_fields.items()
    ]
    write(
        [pl.DataFrame(rows, ["model", "setting", "default", "meaning"], orient="row")], form or "table", None
    )
