"""The command line: argument parsing and printing. Slow imports are lazy, so that `--help` is quick."""

import atexit
import gc
import logging
import sys
from contextlib import nullcontext
from typing import Annotated

import typer

import likemind
from likemind.cli import audience, evaluate, fit, inspect, predict, recommend, serve, similar
from likemind.cli.interrupt import prompt_interrupts
from likemind.cli.text import Notices, as_flag, printable
from likemind.controls import declared
from likemind.errors import InputError, spell
from likemind.progress import log

_LIST_FLAGS = [as_flag(name) for name, control in declared().items() if control.is_list]
MANY_VALUED_FLAGS = {"recommend": ["--user", "--like", *_LIST_FLAGS], "similar": _LIST_FLAGS}

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    serve.demo,
    inspect.inspect,
    fit.fit,
    recommend.recommend,
    predict.predict,
    predict.score,
    similar.similar,
    audience.audience,
    evaluate.evaluate,
    evaluate.split,
    serve.serve,
    fit.models,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"likemind {likemind.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """From a playtime, ratings or purchase file to a measured, explained, running recommender."""


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # Importing numba makes many objects that live to the end, and sweeping them slows a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        arguments = sys.argv[1:]
    notices = Notices()
    log.addHandler(notices)
    log.setLevel(logging.INFO)
    try:
        with nullcontext() if arguments[:1] in (["serve"], ["demo"]) else prompt_interrupts():
            app(_repeat_flags(arguments), prog_name="likemind")
    except InputError as error:
        print(f"Error: {printable(spell(error.message, as_flag))}", file=sys.stderr)
        sys.exit(2)
    except MemoryError as error:
        print(f"Error: {_out_of_memory(error)}", file=sys.stderr)
        sys.exit(1)
    finally:
        log.removeHandler(notices)


def _out_of_memory(error: MemoryError) -> str:
    cause = f" {str(error).rstrip('.')}." if str(error) else ""
    return f"Out of memory.{cause} A smaller model needs less, such as --model graph or --effort quick."


def _repeat_flags(arguments: list[str]) -> list[str]:
    """Let `recommend MODEL --user 1 2` mean `--user 1 --user 2`, which is all that the parser knows."""
    if len(arguments) < 2 or arguments[0] not in MANY_VALUED_FLAGS or arguments[1].startswith("-"):
        return arguments
    flags = MANY_VALUED_FLAGS[arguments[0]]
    repeated = arguments[:2]
    for argument in arguments[2:]:
        follows_value = repeated[-2] in flags and not argument.startswith("-")
        repeated += [repeated[-2], argument] if follows_value else [argument]
    return repeated
