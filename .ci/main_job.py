"""The main job through an installed likemind: a file becomes lists, a report and a profile page.

Usage: python main_job.py SCRATCH_FOLDER DATA_FOLDER. Without Steam's data there, simulated players stand in.
"""

import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import polars as pl

import likemind as lm

scratch = Path(sys.argv[1]).resolve()
plays = Path(sys.argv[2]).resolve() / "steam" / "steam-200k.csv"
likemind = Path(sys.executable).with_name("likemind")
fetch = build_opener(ProxyHandler({})).open
assert "site-packages" in lm.__file__

if not plays.exists():
    plays = scratch / "plays.csv"
    data = lm.sample()
    rows = data.histories
    pl.DataFrame(
        {"user": data.users.text[rows.rows], "item": data.items.text[rows.items], "hours": rows.values}
    ).write_csv(plays)
for arguments in (
    ["fit", plays, "--effort", "quick", "-o", "model"],
    ["recommend", "model", "--all", "-o", "lists.parquet"],
    ["evaluate", plays, "--model", "user-knn", "--report", "report.html"],
):
    subprocess.run([likemind, *arguments], cwd=scratch, check=True)
users = lm.load(scratch / "model").data.users.text
assert pl.read_parquet(scratch / "lists.parquet").height == 10 * len(users)

serving = [likemind, "serve", "model", "--port", "0", "--store", "feedback.db"]
with subprocess.Popen(serving, cwd=scratch, stderr=subprocess.PIPE, text=True) as server:
    try:
        url = next(found[0] for line in server.stderr if (found := re.search(r"http://[\w.]+:\d+", line)))
        page = fetch(f"{url}/users/{users[0]}").read().decode()
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert "Hours by genre" in page
        assert len(assets) >= 2
        assert all(fetch(url + path).status == 200 for path in [*assets, "/docs"])
    finally:
        server.terminate()
print(f"The wheel served {len(users):,} users.")
