"""However a table was saved, it gives the same data set."""

import gzip
import io
import json
import sqlite3
import sys
import uuid
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array

from likemind.errors import InputError
from likemind.io.formats import survey
from likemind.io.formats.formula_guard import guard
from likemind.io.items.id_lists import read_ids
from likemind.io.pairs import read_pairs
from likemind.io.reading import inspect, read

ROWS = [(1, "Café, The", 4.5, 1700000000), (1, "Up 2", 3.0, 1700000001), (20, "Up 2", 1.5, 1700000002)]
TABLE = pl.DataFrame(ROWS, ["user", "item", "rating", "timestamp"], orient="row")
CLEAN = TABLE.write_csv()
BARE = TABLE.write_csv(include_header=False)
VALUES = {(str(user), item): rating for user, item, rating, _ in ROWS}
TIMES = {(str(user), item): time * 10**9 for user, item, _, time in ROWS}


def saved(method, **options):
    file = io.BytesIO()
    method(file, **options)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


FORMS = {
    "clean": CLEAN,
    "no header": BARE,
    "no header, blank lines": "\n" + BARE.replace("\n", "\n\n"),
    "tabs": TABLE.write_csv(separator="\t"),
    "pipes": TABLE.write_csv(separator="|", include_header=False),
    "colons": TABLE.write_csv(separator="\t", include_header=False).replace("\t", "::"),
    "spaces": TABLE.write_csv(separator=" "),
    "aligned": "".join(f"{u:>4} {json.dumps(i, ensure_ascii=False):<14} {r}  {t}\n" for u, i, r, t in ROWS),
    "decimal commas": TABLE.write_csv(separator=";", decimal_comma=True),
    "decimal commas, no header": TABLE.write_csv(separator=";", decimal_comma=True, include_header=False),
    "quoted decimal commas": TABLE.write_csv(decimal_comma=True),
    "all quoted": TABLE.write_csv(quote_style="always"),
    "stray spaces": TABLE.write_csv(separator=";", quote_style="always").replace(";", " , "),
    "title rows": "User ratings export\nMade by:,the shop\n\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "empty rows": CLEAN + ",,,\n  \n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "reordered": TABLE.select("timestamp", "rating", "item", "user").write_csv(),
    "other names": " Customer ID ,StockCode,STARS,Order Date\n" + BARE,
    "recbole": "user_id:token,item_id:token,rating:float,timestamp:float\n" + BARE,
    "pandas index and floats": TABLE.to_pandas().astype({"user": float, "timestamp": float}).to_csv(),
    "milliseconds": TABLE.with_columns(pl.col("timestamp") * 1000).write_csv(),
    "dates": TABLE.with_columns(pl.from_epoch("timestamp")).write_csv(),
    "json": TABLE.write_json(),
    "json lines": TABLE.write_ndjson(),
    "json lines, old mac": TABLE.write_ndjson().replace("\n", "\r"),
    "json wrapped": json.dumps({"count": 3, "result": {"rows": TABLE.to_dicts()}}),
    "json nested": json.dumps(
        [{"user": {"id": u}, "item": {"id": i}, "stars": r, "ts": t} for u, i, r, t in ROWS]
    ),
    **{
        f"json {o}": TABLE.to_pandas().to_json(orient=o)
        for o in ("columns", "index", "split", "table", "values")
    },
    "parquet": saved(TABLE.write_parquet),
    "xlsx": saved(TABLE.with_columns(pl.from_epoch("timestamp")).write_excel, position="B3"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"export/a.csv": CLEAN, "export/README.txt": "Hello", "__MACOSX/._a.csv": "\0"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_file(form, write, entries):
    path = write(FORMS[form])
    data = read(path)
    assert (data.scale.feedback, entries(data), entries(data, "times")) == ("ratings", VALUES, TIMES)
    assert inspect(path)["set_aside"] == []
    assert read_pairs(path).rows() == list(VALUES)


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.lazy(),
        TABLE.to_arrow(),
        TABLE.to_dicts(),
        TABLE.to_dict(as_series=False),
        ROWS,
        TABLE.cast({"user": pl.Float64, "item": pl.Categorical}),
        TABLE.to_pandas(),
        pd.DataFrame(ROWS),
        TABLE.to_pandas().set_index(["user", "item"]),
        TABLE.to_pandas().astype({"user": "Int64", "item": "category"}),
        TABLE.to_pandas().assign(
            timestamp=lambda t: pd.to_datetime(t.timestamp, unit="s", utc=True).dt.tz_convert("Asia/Tokyo")
        ),
    ],
    ids=type,
)
def test_tables_in_memory_read_alike_and_keep_integer_ids(table, entries):
    data = read(table)
    assert (entries(data), entries(data, "times")) == (VALUES, TIMES)
    assert data.users.as_given.to_list() == [1, 20]
    assert read(data) is data


def test_python_objects_are_ids(entries):
    user = uuid.UUID(int=7)
    table = pd.DataFrame({"user": [user, user, None], "item": [7, "a7", "b"]})
    assert entries(read(table)) == {(str(user), "7"): 1, (str(user), "a7"): 1}


def test_a_sparse_matrix_goes_by_row_and_column_numbers(entries):
    assert entries(read(coo_array(np.array([[0, 30], [12, 0]])))) == {("0", "1"): 30, ("1", "0"): 12}


def test_standard_input(monkeypatch, entries):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert entries(read("-")) == VALUES


def test_several_files_and_a_folder(write, entries):
    parts = [
        write(TABLE[:2].write_csv(), "d/a.csv"),
        write(saved(TABLE[2:, ::-1].write_parquet), "d/b.parquet"),
    ]
    write("user_id,name\n1,Ann\n", "d/users.csv")
    write("title,genres\nUp 2,Comedy\n", "d/notebooks.csv")
    write("Sent on Monday,\nwith thanks\n", "d/notes.txt")
    assert entries(read(parts)) == entries(read(parts[0].parent)) == VALUES
    assert read(parts[0].parent).catalog.genres.names == ["Comedy"]
    with pytest.raises(InputError, match="belong together"):
        read([parts[0], write("user,item\n1,2\n")])


def test_a_file_beside_its_own_archive_or_named_twice_counts_once(write, entries):
    path = write("user,item,plays\n1,a,3\n1,b,4\n", "d/a.csv")
    write(gzip.compress(path.read_bytes()), "d/a.csv.gz")
    assert entries(read(path.parent)) == entries(read([path, str(path)])) == {("1", "a"): 3, ("1", "b"): 4}


@pytest.mark.parametrize("index", ["user", "item"])
@pytest.mark.parametrize("items", [["Up", "Heat", "Big"], [10, 20, 30]])
def test_a_pivot_is_read_as_its_cells(index, items, write, entries):
    long = pd.DataFrame({"user": [1, 1, 2, 3], "item": [*items, items[0]], "rating": [4, 0, 2.5, 5]})
    wide = long.pivot(index=index, columns="item" if index == "user" else "user", values="rating")
    assert entries(read(write(wide.to_csv()))) == entries(read(wide)) == entries(read(long))
    if index == "user":
        assert entries(read(write(wide.rename_axis(None).to_csv()))) == entries(read(long))


def test_zeros_are_the_gaps_of_a_pivot_without_blanks(write, entries):
    assert entries(read(write("user,a,b,c,d\n1,0,4,0,0\n2,3,0,0,0\n"))) == {("1", "b"): 4, ("2", "a"): 3}


def test_a_quote_that_wraps_no_cell_is_text(write):
    titles = ['12" vinyl', '"Weird Al" Yankovic', '"open', "plain"]
    path = write("user\titem\n" + "".join(f"1\t{title}\n" for title in titles))
    assert read_pairs(path)["item"].to_list() == titles


@pytest.mark.parametrize("title", ["Нави", "秽啦架定", "ÃÂ§¶±", "👩‍💻", "\x1b[32mé", "é charset=cp1252"])
def test_valid_utf8_is_never_taken_for_another_encoding(title, write):
    assert read(write(f"user,item\n1,{title}\n")).items.text.to_list() == [title]


def test_ids_stay_exactly_as_given(write):
    ids = ["7"] * 1500 + ["007", "+7", "9223372036854775809", "-0", "NA", "null", "a/b", "7.0", "1e3"]
    for odd in (ids[:1501], [*ids[:1500], "+7"], [*ids[:1500], "76561197960287930"], ids):
        data = read(write("user,item\n" + "".join(f"{user},a\n" for user in odd)))
        assert data.users.text.to_list() == list(dict.fromkeys(odd))


@pytest.mark.parametrize(
    "odd", ["007", " 007", '"007"', "+7", "-0", "-07", "7.5", "1e3", "0x7", "7_0", "7 7"]
)
@pytest.mark.parametrize("layout", ["{0},{1}", "{1}\t{0}", "{1}::{0}", "{1};{0}", "{1}|{0}\r"])
def test_one_odd_id_among_plain_numbers_is_kept_wherever_the_survey_cuts(odd, layout, write, monkeypatch):
    rows = [("user", "item"), *[("7", "1")] * 1100, (odd, "1")]
    text = "\n".join(layout.format(*row) for row in rows)
    for shift in range(-2, 2):
        monkeypatch.setattr(survey, "PIECE", text.rindex(odd) + shift)
        for small in (0, len(text) + 1):
            monkeypatch.setattr(survey, "SMALL_BYTES", small)
            assert read(write(text)).users.text.to_list() == ["7", odd.strip(' "')]


def test_long_ids_that_became_floats_are_refused():
    with pytest.raises(InputError, match="lose digits"):
        read(pd.DataFrame({"user": [76561197960287930, None], "item": ["a", "b"]}))


@given(st.lists(st.text("'=-+@\",;\n 5aé", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_ids_survive_our_own_guarded_csv(ids):
    pairs = pl.DataFrame({"user": ["-5", "@name", "'=x", *ids], "item": "=1+1"})
    guarded = pairs.select(guard(pl.all()))
    assert not guarded["user"].str.contains(r"^[=+\-@]").any()
    assert read_pairs(guarded.write_csv().encode()).equals(pairs)


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("10\n\n007\n", ["10", "007"]),
        (
            "Portal 2\nMatrix, The (1999)\nLeft 4 Dead 2\n",
            ["Portal 2", "Matrix, The (1999)", "Left 4 Dead 2"],
        ),
        ("Item ID\n10\n20\n", ["10", "20"]),
        ("title\nMatrix, The\nFly, The\n", ["Matrix, The", "Fly, The"]),
        ("title,item_id\nUp,10\n", ["10"]),
        ("10,20,30\n", ["10", "20", "30"]),
        ('["a", 7]', ["a", "7"]),
        ("\n", []),
    ],
)
def test_list_files(content, ids, write):
    assert read_ids(write(content, "allow.txt")) == ids


def test_a_large_plain_file_is_scanned_in_place_with_the_same_result(write, entries, monkeypatch):
    text = "user,item,plays\n" + "".join(f"{n % 50},{n % 7},{n}\n" for n in range(400)) + "1,,3\n"
    expected = entries(read(write(text)))
    monkeypatch.setattr(survey, "SMALL_BYTES", 1000)
    path = write(text, "[large].csv")
    assert survey.plain_file(path)
    assert entries(read(path)) == expected
    assert inspect(path)["set_aside"][0]["lines"] == [402]


def test_a_database_query(tmp_path, entries):
    with sqlite3.connect(tmp_path / "shop.db") as database:
        TABLE.to_pandas().to_sql("ratings", database)
    database.close()
    url = f"sqlite:///{tmp_path}/shop.db"
    assert entries(read(url, query="SELECT * FROM ratings WHERE item NOT LIKE '%:x'")) == VALUES
    for query, cause in [(None, "needs query="), ("SELECT * FROM absent", "no such table")]:
        with pytest.raises(InputError, match=cause):
            read(url, query=query)
    with pytest.raises(InputError, match="no SQLite database"):
        read(url + "x", query="SELECT 1")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:hunter2@/shop?host={folder}",
        "postgresql://ann@/shop?host={folder}&password=hunter2",
        "postgresql://ann:x@hunter2@/shop?host={folder}",
        "nosuchdriver://ann:hunter2@/shop",
        "nosuchdriver://ann:hunter2/shop",
    ],
)
def test_no_message_holds_a_password(url, tmp_path):
    with pytest.raises(InputError) as error:
        read(url.format(folder=tmp_path), query="SELECT 1")
    assert "hunter2" not in str(error.value)
    assert error.value.__cause__ is None
