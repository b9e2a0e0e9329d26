"""The commands that hold data out: one compares models on it, and one writes it to files."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import likemind as lm
from likemind.cli import options as o
from likemind.controls import ListControls
from likemind.errors import InputError
from likemind.files import check_writable
from likemind.progress import log
lazy from likemind.cli.output import format_of, turned, write
lazy from likemind.io.reading import read_test

SplitKind = Annotated[
    Literal["per-user", "random", "last-n", "global-time", "k-fold"] | None,
    typer.Option(help="Default: global-time where users come back, last-n for other times, else per-user."),
]
Fraction = Annotated[float | None, typer.Option(help="The share to hold out. Default: 0.2.")]
Count = Annotated[int | None, typer.Option(help="Items to hold out a user, for per-user and last-n.")]
Days = Annotated[float | None, typer.Option(help="The latest days to hold out, for global-time.")]
Folds = Annotated[int | None, typer.Option(help="For k-fold. Default: 5.")]
Seed = Annotated[int | None, typer.Option(help="Seed of the split. Default: 0.")]


@o.reads_data
@o.has_controls(ListControls, "variety", "include_seen")
def evaluate(
    data: o.Data,
    test: Annotated[str | None, typer.Option(help="A file of held-out rows, in place of a split.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="Repeat it to compare several. Default: auto.")
    ] = None,
    settings: o.Settings = None,
    lists: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Another tool's lists, to measure beside ours."),
    ] = None,
    split: SplitKind = None,
    fraction: Fraction = None,
    count: Count = None,
    days: Days = None,
    folds: Folds = None,
    seed: Seed = None,
    n: Annotated[
        list[int] | None,
        typer.Option("-n", help="Items in each list. Repeat it for more cut-offs. Default: 10."),
    ] = None,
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
    chosen = format_of(form, output)
    files = _named_files(lists or [])
    for path in (output, report):
        check_writable(path, sources=[*data, test, reading.get("items"), *files.values()])
    if output and report and output.resolve() == report.resolve():
        raise InputError("--output and --report need a file each.")
    models = o.chosen_models(model or ["auto"], settings, effort, tune=tune)
    train = lm.read(o.source(data), **reading)
    reading.pop("items", None)
    table = lm.evaluate(
        train,
        models,
        test=test and read_test(test, train, **reading),
        lists=files,
        split=split,
        n=n or 10,
        count_all=count_all,
        tune=tune and (effort or True),
        cluster=cluster,
        report=report,
        slices=slices,
        **controls,
        **_given(fraction=fraction, count=count, days=days, folds=folds, seed=seed),
    )
    if chosen == "table" and not slices:
        # Measures are many and models few, so a screen holds them better as rows.
        table = turned(table, "model", "measure")
    write([table], chosen, output)


@o.reads_data
def split(
    data: o.Data,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write the files.")
    ],
    split: SplitKind = None,
    fraction: Fraction = None,
    count: Count = None,
    days: Days = None,
    folds: Folds = None,
    seed: Seed = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Write the train.csv and test.csv that evaluate would use.

    Another tool can learn from the first, and evaluate --lists then measures its lists.
    """
    sizes = _given(fraction=fraction, count=count, days=days, folds=folds, seed=seed)
    rounds = lm.split(lm.read(o.source(data), **reading), split, **sizes)
    try:
        output.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {output}: {error.strerror}.") from None
    files: dict[Path, Any] = {}
    for number, (train, test) in enumerate(rounds, 1):
        suffix = f"-{number}.csv" if len(rounds) > 1 else ".csv"
        files |= {output / f"train{suffix}": train, output / f"test{suffix}": test}
    for path in files:
        check_writable(path, sources=[*data, reading.get("items")])
    for path, table in files.items():
        write([table], "csv", path)
        log.info("Wrote %s rows to %s.", f"{table.height:,}", path)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _named_files(given: list[str]) -> dict[str, str]:
    files = {}
    for text in given:
        name, _, file = text.partition("=")
        if not name or not file or name in files:
            raise InputError(f"--lists takes NAME=FILE, with a name of its own for each, not {text!r}.")
        files[name] = file
    return files
