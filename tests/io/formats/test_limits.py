"""Input past a stated limit is refused quickly, in little memory."""

import gzip
import json
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

# Polars reserves far more address space than it uses, so the cap is on resident memory.
CAPPED = """
import json, os, sys, threading, time
import psutil
from likemind.io.reading import read
from likemind.errors import InputError

def watch():
    while psutil.Process().memory_info().rss < 700e6:
        time.sleep(0.005)
    os._exit(9)

threading.Thread(target=watch, daemon=True).start()
messages = {}
for path in sys.argv[1:]:
    try:
        read(path)
    except InputError as error:
        messages[os.path.basename(path)] = str(error)
print(json.dumps(messages))
"""
MESSAGES = {
    "long.csv": "line 2 is longer than the limit",
    "wide.csv": "columns, and the limit is",
    "hollow.csv": "most of its rows lack",
    "hollow.jsonl": "most of its rows lack",
    "deep.json": "deeper than the limit",
    "bomb.csv.gz": "expands past the limit",
    "bomb.zip": "expands past the limit",
    "far.xlsx": "spans more than the limit",
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    rows = b"1,2\n" * 2_500_000
    (folder / "long.csv").write_text("user,item\n1," + "x" * 20_000_000)
    (folder / "wide.csv").write_text("user,item" + ",x" * 500_000 + "\n1,2\n")
    (folder / "hollow.csv").write_text("user,item" + ",x" * 40_000 + "\n" + "1,2\n" * 100_000)
    (folder / "hollow.jsonl").write_text("".join(f'{{"k{n}": 1}}\n' for n in range(40_000)))
    (folder / "deep.json").write_text("[" * 1_000_000)
    (folder / "bomb.csv.gz").write_bytes(gzip.compress(rows) * 200)
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", rows * 11)
    with xlsxwriter.Workbook(folder / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "user")
        sheet.write("XFD1048576", "stray")
    command = [sys.executable, "-c", CAPPED, *(str(folder / name) for name in MESSAGES)]
    return json.loads(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout)


@pytest.mark.parametrize("name", MESSAGES)
def test_input_past_a_limit_is_refused_under_a_memory_cap(name, refusals):
    assert MESSAGES[name] in refusals[name]


def test_importing_the_reader_stays_light():
    heavy = {"numba", "pooch", "sqlalchemy", "rapidfuzz", "pandas", "fastexcel"}
    code = f"import sys, likemind.io.reading, likemind.io.library; print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
