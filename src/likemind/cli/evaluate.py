"""The command that compares models."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import likemind as lm
from likemind.cli import options as o
from likemind.controls import ListControls
from likemind.errors import InputError
from likemind.files import check_writable


@o.reads_data
@o.has_controls(ListControls, "variety")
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
    effort: o.Effort = None,
    tune: o.Tune = False,
    cluster: o.Cluster = None,
    slices: Annotated[bool, typer.Option("--slices", help="Show nDCG by kind of user and of item.")] = False,
    report: Annotated[Path | None, typer.Option(help="Also write an HTML page with charts.")] = None,
    form: o.Format = None,
    output: o.Output = None,
    *,
    controls: dict[str, Any],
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
        tune=tune and (effort or True),
        cluster=cluster,
        report=report,
        slices=slices,
        **controls,
        **{name: value for name, value in holding.items() if value is not None},
    )
    if chosen == "table" and not slices:
        # Measures are many and models few, so a screen holds them better as rows.
        table = turned(table, "model", "measure")
    write([table], chosen, output)
