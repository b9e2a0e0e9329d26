"""The examples in the manual run, and its links lead somewhere."""

import inspect
import re
import shlex
from pathlib import Path

import polars as pl
import pytest
from typer.main import get_command

import likemind as lm
from likemind.cli import app, main
from likemind.models import MODELS
from tests import shop
from tests.server.running import Server

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
DEFAULT_ADDRESS = "http://localhost:8000"


def examples(page):
    """Each block's language, the name of the file that it shows if any, and its text."""
    block = r"^```(python|sh|csv) ?(\S*)\n(.*?)^```"
    return re.findall(block, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def write_games():
    data = lm.sample(players=300)
    histories = data.histories
    columns = {"user": data.users.text[histories.rows], "item": data.items.text[histories.items]}
    pl.DataFrame(columns | {"hours": histories.values}).write_csv("plays.csv")
    genres = data.catalog.table["genres"].list.join("|")
    pl.DataFrame({"title": data.items.text, "genres": genres}).write_csv("games.csv")


def write_orders():
    """The seeded shop's export, with ids from the range of those that the manual names."""
    product = pl.col("item").rank("dense")
    shop.orders().select(
        InvoiceNo="order",
        StockCode=22_400 + product,
        Quantity=1 + pl.int_range(pl.len()) % 3,
        InvoiceDate="time",
        UnitPrice=1.5 + product % 20,
        CustomerID=12_500 + pl.col("user").rank("dense"),
    ).write_csv("orders.csv")


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    request.addfinalizer(lambda: [MODELS.pop(name, None) for name in ("lift", "svd")])
    write_games()
    write_orders()
    if any("ml-100k/" in code for _, _, code in examples(page)):
        Path("ml-100k").symlink_to(request.getfixturevalue("real_data") / "ml-100k")
    names = {"__name__": "example"}
    address = DEFAULT_ADDRESS
    for language, file, code in examples(page):
        if language == "csv":
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code.replace(DEFAULT_ADDRESS, address), names)
        elif code.startswith("likemind serve"):
            server = Server(tmp_path / "home", *shlex.split(code)[2:])
            request.addfinalizer(server.stop)
            address = server.ready().url.rstrip("/")
        else:
            run_commands(code)


def run_commands(code):
    for line in code.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        with pytest.raises(SystemExit) as exit:
            main(arguments)
        assert (program, exit.value.code) == ("likemind", 0), line


def test_every_command_and_call_is_in_the_manual():
    commands = (ROOT / "docs" / "cli.md").read_text("utf-8")
    calls = (ROOT / "docs" / "python.md").read_text("utf-8")
    missing = [name for name in get_command(app).commands if f"| `{name}" not in commands]
    functions = [name for name in lm.__all__ if inspect.isfunction(getattr(lm, name))]
    missing += [name for name in functions if f"lm.{name}(" not in calls]
    assert missing == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text("utf-8"))
    ):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
