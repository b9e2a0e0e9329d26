"""The examples in the manual run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest

import likemind as lm
from likemind.cli import main
from likemind.models import MODELS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    request.addfinalizer(lambda: [MODELS.pop(name, None) for name in ("lift", "svd")])
    data = lm.sample(players=300)
    histories = data.histories
    columns = {"user": data.users.text[histories.rows], "item": data.items.text[histories.items]}
    pl.DataFrame(columns | {"hours": histories.values}).write_csv("plays.csv")
    genres = data.catalog.table["genres"].list.join("|")
    pl.DataFrame({"title": data.items.text, "genres": genres}).write_csv("games.csv")
    names = {"__name__": "example"}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            with pytest.raises(SystemExit) as exit:
                main(arguments)
            assert (program, exit.value.code) == ("likemind", 0), line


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
