"""The commands that begin from data."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import likemind as lm
from likemind.cli import options as o
from likemind.errors import InputError
from likemind.files import check_writable
from likemind.progress import log


@o.reads_data
def inspect(data: o.Data, form: o.Format = None, output: o.Output = None, *, reading: dict[str, Any]) -> None:
    """Show how a file was understood: roles, counts, values, and rows set aside."""
    import polars as pl

    from likemind.cli.output import aligned, bars, cell, format_of, write, write_text

    chosen = format_of(form, output)
    check_writable(output, sources=[*data, reading.get("items")])
    report = lm.inspect(o.source(data), **reading)
    if chosen == "json":
        return write_text([json.dumps(report, indent=2, ensure_ascii=False), "\n"], output)
    facts, tables = [], {}
    for name, value in report.items():
        if isinstance(value, dict):
            facts += [(f"{name}: {key}", cell(part)) for key, part in value.items() if part is not None]
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            tables[name] = pl.DataFrame(value)
        elif value not in (None, [], ""):
            facts.append((name, cell(value)))
    table = pl.DataFrame(facts, ["fact", "value"], orient="row")
    if chosen != "table":
        return write([table], chosen, output)
    tables["histogram"] = tables["histogram"].with_columns(bars(tables["histogram"]["count"]))
    sections = (f"\n{name.replace('_', ' ')}\n{aligned(rows)}" for name, rows in tables.items())
    return write_text([aligned(table).partition("\n")[2], *sections], output)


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
    (chosen,) = o.chosen_models([model], settings, effort)
    if effort and not tune and chosen.name != "auto":
        raise InputError(
            f"--effort is for auto and for --tune. Add --tune to search for {chosen.name}'s settings."
        )
    recommender = lm.fit(o.source(data), chosen, tune=tune and (effort or True), cluster=cluster, **reading)
    recommender.save(output)
    log.info("Saved %s to %s.", recommender.model, output)


@o.reads_data
def evaluate(
    data: o.Data,
    test: Annotated[str | None, typer.Option(help="A file of held-out rows, in place of a split.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="Repeat it to compare several. Default: auto.")
    ] = None,
    settings: o.Settings = None,
    split: Annotated[
        Literal["per-user", "random", "last-n", "global-time", "k-fold"] | None,
        typer.Option(help="Default: last-n where there are times, else per-user."),
    ] = None,
    fraction: Annotated[float | None, typer.Option(help="The share to hold out. Default: 0.2.")] = None,
    count: Annotated[
        int | None, typer.Option(help="Items to hold out a user, for per-user and last-n.")
    ] = None,
    folds: Annotated[int | None, typer.Option(help="For k-fold. Default: 5.")] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of the split. Default: 0.")] = None,
    n: o.Count = 10,
    count_all: Annotated[
        bool, typer.Option("--count-all", help="Count disliked test rows as hits too.")
    ] = False,
    variety: o.Variety = 0.0,
    effort: o.Effort = None,
    tune: o.Tune = False,
    cluster: o.Cluster = None,
    slices: Annotated[bool, typer.Option("--slices", help="Show nDCG by kind of user and of item.")] = False,
    report: Annotated[Path | None, typer.Option(help="Also write an HTML page with charts.")] = None,
    form: o.Format = None,
    output: o.Output = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Compare models, and always popular, on held-out data."""
    from likemind.cli.output import format_of, turned, write
    from likemind.io.reading import read_test

    chosen = format_of(form, output)
    for path in (output, report):
        check_writable(path, sources=[*data, test, reading.get("items")])
    if output and report and output.resolve() == report.resolve():
        raise InputError("--output and --report need a file each.")
    holding: dict[str, Any] = {"fraction": fraction, "count": count, "folds": folds, "seed": seed}
    models = o.chosen_models(model or ["auto"], settings, effort)
    train = lm.read(o.source(data), **reading)
    reading.pop("items", None)
    table = lm.evaluate(
        train,
        models,
        test=test and read_test(test, train, **reading),
        split=split,
        n=n,
        count_all=count_all,
        variety=variety,
        tune=tune and (effort or True),
        cluster=cluster,
        report=report,
        slices=slices,
        **{name: value for name, value in holding.items() if value is not None},
    )
    if chosen == "table" and not slices:
        # Measures are many and models few, so a screen holds them better as rows.
        table = turned(table, "model", "measure")
    write([table], chosen, output)


def models(form: o.Format = None) -> None:
    """List the models and their settings."""
    import polars as pl

    from likemind.cli.output import write
    from likemind.models import MODELS

    rows = [
        (
            name,
            key,
            "by data size" if field.default is None else str(field.default).lower(),
            field.description,
        )
        for name, kind in sorted(MODELS.items())
        for key, field in kind.model_fields.items()
    ]
    write(
        [pl.DataFrame(rows, ["model", "setting", "default", "meaning"], orient="row")], form or "table", None
    )
