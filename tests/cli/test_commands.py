"""The command line, as a user meets it."""

import io
import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import likemind as lm
from likemind.cli import main
from likemind.cli.output import aligned
from likemind.recommender.lists import tables
from tests import toy


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in a folder that has ratings.csv, items.csv and a fitted `model`."""
    monkeypatch.chdir(tmp_path)
    toy.ratings().write_csv("ratings.csv")
    toy.priced_catalog().write_csv("items.csv")

    def command(line, *more, status=0):
        with pytest.raises(SystemExit) as exit:
            main([*line.split(), *more])
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return printed

    command("fit ratings.csv --items items.csv --model user-pearson --set k=20 --set min-overlap=3 -o model")
    return command


def test_every_format_gives_the_python_result(run, monkeypatch):
    expected = lm.fit(toy.dataset(), lm.UserPearson(k=20, min_overlap=3)).recommend(n=3)
    monkeypatch.setattr(tables, "STREAMED_ROWS", 100)
    for suffix, read in {"csv": pl.read_csv, "json": pl.read_json, "parquet": pl.read_parquet}.items():
        assert run(f"recommend model --all -n 3 -o lists.{suffix}").out == ""
        assert read(f"lists.{suffix}").equals(expected)
    assert json.loads(run("recommend model --all -n 3 --format json").out) == expected.to_dicts()
    assert run("recommend model --user u1").out.split()[:5] == ["user", "rank", "item", "score", "source"]


def test_ways_to_say_who(run):
    def rows(line, *more):
        return json.loads(run(f"recommend model --format json -n 1 {line}", *more).out)

    assert [row["user"] for row in rows("--user u1 u2 --user u3 --explain")] == ["u1", "u2", "u3"]
    Path("mine.csv").write_text("title,rating\nTitle 1,5\ntitle 2,4\nTitle 20,1\nTitle 21,2\n")
    assert rows("--like i1=5 i2=4 i20=1 --like", "Title 21=2") == rows("--history mine.csv")
    Path("allowed.txt").write_text("i1\ni2\ni40\n")
    assert rows("--user u0 --include-seen --allow allowed.txt --exclude i1 --genre action")[0]["item"] == "i2"
    assert rows("--user u0 --allow i1 --exclude i1") == []
    assert rows("--user u0 --include-seen --allow i1 i2 i3 --exclude i1 i3")[0]["item"] == "i2"


def test_a_title_with_an_equals_sign_is_no_rating(run):
    toy.catalog().with_columns(pl.col("title").replace("Title 1", "E=mc2")).write_csv("items.csv")
    run("fit ratings.csv --items items.csv --model graph -o model")
    assert run("recommend model --like E=mc2").out == run("recommend model --like i1").out


def test_a_columns_numbers_have_equally_many_decimals():
    table = pl.DataFrame({"tiny": [0.00046286, 0.0003], "count": [274.0, None], "units": [111.48, 8.49021]})
    heading, *rows = (line.split() for line in aligned(table).splitlines())
    assert heading == table.columns
    assert rows == [["0.000463", "274", "111.4800"], ["0.000300", "8.4902"]]


def test_an_effort_that_nothing_takes_gets_a_warning(run):
    assert "--effort changes nothing" in run("evaluate ratings.csv --model popular --effort quick").err


def test_the_version_is_that_of_the_package(run):
    assert run("--version").out == f"likemind {lm.__version__}\n"


def test_rules_scores_and_audiences_are_those_of_the_python_calls(run):
    def rows(line, *more):
        return json.loads(run(f"{line} --format json", *more).out)

    recommender = lm.load("model")
    wanted = recommender.recommend("u1", where="stock > 0", promote="price < 9", promote_share=0.5)
    rules = ["--where", "stock > 0", "--promote", "price < 9"]
    assert rows("recommend model --user u1 --promote-share 0.5", *rules) == wanted.to_dicts()
    wanted = recommender.recommend("u1", only_seen=True, context=["i1", "i2"], per_series=0)
    assert rows("recommend model --user u1 --only-seen --context i1 i2 --per-series 0") == wanted.to_dicts()
    assert rows("score model ratings.csv") == recommender.score("ratings.csv").to_dicts()
    assert rows("audience model -n 4", "--item", "title 3") == recommender.audience_for("i3", 4).to_dicts()


def test_running_out_of_memory_is_one_message(run, monkeypatch):
    monkeypatch.setattr(lm.Recommender, "save", lambda *_: np.empty(2**60, np.uint8))
    printed = run("fit ratings.csv --model ease -o other", status=1)
    assert printed.err.splitlines()[-1].startswith("Error: Out of memory. Unable to allocate 1.00 EiB")
    assert not Path("other").exists()


def test_inspect_predict_similar_and_evaluate(run):
    report = json.loads(run("inspect ratings.csv --format json").out)
    assert [report[key] for key in ("users", "items", "interactions", "feedback")] == [
        120,
        60,
        toy.ratings().height,
        "ratings",
    ]
    assert "sparsity" in run("inspect ratings.csv --items items.csv").out
    assert run("predict model ratings.csv --format csv").out.startswith("user,item,prediction,source\nu0,")
    assert "Title" in run("similar model --item i3").out
    assert "shared" in run("similar model --user u3").out
    printed = run(
        "evaluate ratings.csv --model ease --model als --set factors=4 --format csv --report report.html"
    )
    assert pl.read_csv(io.StringIO(printed.out))["model"].to_list() == ["popular", "ease", "als(factors=4)"]
    assert "users measured" in printed.err
    assert "<svg" in Path("report.html").read_text()
    assert "wide taste" in run("evaluate ratings.csv --model ease --slices").out
    assert "min_overlap" in run("models").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv -o model", "absent.csv"),
        ("fit empty.csv -o model", "empty"),
        ("fit model -o other", "model"),
        ("fit ratings.csv --model magic -o model", "no model 'magic'"),
        ("fit ratings.csv --model ease --set depth=3 -o model", "no setting 'depth'"),
        ("fit ratings.csv --model als --set factors=-1 -o model", "factors"),
        ("fit ratings.csv --model als --set factors -o model", "KEY=VALUE"),
        ("fit ratings.csv --model content -o model", "--items"),
        ("fit ratings.csv -o nowhere/model", "no folder"),
        ("fit ratings.csv -o ratings.csv", "also an input"),
        ("recommend ratings.csv --all", "not a likemind model"),
        ("recommend absent --all", "no model file"),
        ("recommend model", "--user, --all"),
        ("recommend model --all -o lists.xyz", ".parquet"),
        ("recommend model --all --format json -o lists.csv", "does not agree"),
        ("evaluate ratings.csv --report same.csv -o same.csv", "a file each"),
        ("recommend model --like i1=11", "from 1 to 5"),
        ("recommend model --all --user-col id", "--user-col says how to read --history"),
        ("recommend model --all --where cost<5", "rule in --where: there is no column 'cost'"),
        ("recommend model --all --promote-share 0.5", "--promote-share needs a rule in --promote"),
        ("audience model --item Titel", "no item"),
        ("similar model --item Titel", "no item"),
    ],
)
def test_bad_input_gets_one_message_and_costs_nothing(run, line, message):
    Path("empty.csv").touch()
    before = {path: path.read_bytes() for path in Path().iterdir()}
    printed = run(line, status=2)
    assert message in printed.err.splitlines()[-1]
    assert (printed.out, printed.err.count("Error")) == ("", 1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_text_stays_text_and_ids_survive_a_round_trip(run):
    odd = {"i0": "=SUM(A1)", "i1": "-5", "i2": "@name", "i3": "\x1b[31m[bold]red"}
    toy.ratings().with_columns(pl.col("item").replace(odd)).write_parquet("odd.parquet")
    run("fit odd.parquet --model graph -o model")
    asked = "recommend model --user u0 -n 60 --include-seen"
    assert "\\x1b[31m[bold]red" in run(asked).out
    assert set(odd.values()) <= {row["item"] for row in json.loads(run(f"{asked} --format json").out)}
    run(f"{asked} -o lists.csv")
    assert {"'=SUM(A1)", "'-5", "'@name"} <= set(pl.read_csv("lists.csv")["item"])
    assert set(odd.values()) <= {
        row["item"] for row in json.loads(run("predict model lists.csv --format json").out)
    }


@pytest.mark.parametrize(("line", "spared"), [("--help", "numpy"), ("inspect ratings.csv", "numba")])
def test_light_commands_spare_the_heavy_imports(run, line, spared):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "likemind", *line.split()], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert "typer" in done.stderr
    assert spared not in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("busy", ["time.sleep(600)", "hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)"])
def test_ctrl_c_stops_even_a_long_call_and_leaves_no_file(run, busy):
    script = f"""
import hashlib, time, likemind as lm, likemind.cli
def stream(recommender, *arguments, whole=lm.Recommender.stream, **options):
    yield from whole(recommender, *arguments, **options)
    print("midway", flush=True)
    {busy}
lm.Recommender.stream = stream
likemind.cli.main(["recommend", "model", "--all", "-o", "lists.parquet"])
"""
    before = set(Path().iterdir())
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "midway\n"
        assert set(Path().iterdir()) > before
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert set(Path().iterdir()) == before


def test_inspect_draws_its_histogram(run):
    Path("few.csv").write_text("user,item,rating\na,x,1\nb,x,5\nc,x,5\nd,y,5\ne,y,5\n")
    drawn = [line.split() for line in run("inspect few.csv").out.splitlines() if "█" in line]
    assert drawn == [["1", "1", "█" * 10], ["5", "4", "█" * 40]]
