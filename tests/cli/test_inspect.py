"""What a person sees from `inspect`."""

import pytest

from likemind.cli import main


@pytest.fixture
def inspect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_text("user,item,rating\n1,10,4\n2,10,3\n1,,5\n1,20,5\n")
    (tmp_path / "items.csv").write_text(
        "codice,nome,tipo,prezzo\n10,Tazza,Casa,3.5\n20,Penna,blu,Ufficio,1\n"
    )

    def inspect(line):
        with pytest.raises(SystemExit) as stop:
            main(["inspect", *line.split()])
        assert not stop.value.code
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return inspect


def test_rows_set_aside_are_shown_by_their_lines(inspect):
    assert "no item id 1, on line 4 of log.csv" in inspect("log.csv")
    assert "set_aside 1: lines,4" in inspect("log.csv --format csv")


def test_the_item_tables_columns_are_shown(inspect):
    shown = inspect("log.csv --items items.csv --items-col title=nome --items-col genres=tipo")
    expected = ["title nome", "genres tipo", "properties tipo (text), prezzo (number)"]
    assert {*expected, "set aside malformed row: 1, on line 3"} <= set(shown)
