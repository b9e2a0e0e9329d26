"""Real data sets load with no options, and named ones download."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pooch
import pytest
import requests

from likemind.errors import InputError
from likemind.io.known import downloads
from likemind.io.reading import inspect, read


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("steam/steam-200k.csv", {"rows": 200_000, "users": 12_393, "items": 5_153, "feedback": "amounts"}),
        ("ml-100k", {"users": 943, "items": 1_682, "interactions": 100_000, "feedback": "ratings"}),
        ("ml-100k/ua.base", {"interactions": 90_570, "catalog_only_items": 2}),
        ("ml-1m", {"users": 6_040, "items": 3_706, "interactions": 1_000_209}),
        ("ml-1m-timed", {"users": 2_999, "feedback": "ratings"}),
        ("ml-latest-small", {"users": 671, "interactions": 100_004}),
        ("lastfm", {"users": 1_892, "items": 17_632, "interactions": 92_834, "feedback": "amounts"}),
        ("filmtrust", {"rows": 35_497, "interactions": 35_494, "feedback": "ratings"}),
    ],
)
def test_published_counts(name, expected, real_data):
    report = inspect(real_data / name)
    assert {key: report[key] for key in expected} == expected
    assert report["set_aside"] == []


def test_retail_has_anonymous_sales_charges_and_descriptions(real_data):
    report, data = inspect(real_data / "retail"), read(real_data / "retail")
    assert (report["rows"], report["users"], report["feedback"]) == (541_909, 4_372, "amounts")
    assert (report["set_aside"], report["anonymous"]["rows"]) == ([], 135_080)
    assert {"POST", "DOT", "M", "D", "C2", "BANK CHARGES", "AMAZONFEE"} <= set(data.about.charges)
    assert data.anonymous.values.min() > 0
    assert data.histories.values.min() > 0
    assert not data.catalog.table["title"].filter(data.popularity > 0).has_nulls()


def test_steams_store_joins_on_title(real_data):
    store, built_in = inspect(real_data / "steam")["catalog"]
    assert (round(store["share_of_interactions"], 2), round(store["share_of_amounts"], 2)) == (0.77, 0.84)
    assert built_in["share_of_amounts"] > 0.9


def test_movielens_finds_its_films(real_data, tmp_path):
    small = read(shutil.make_archive(tmp_path / "ml", "zip", real_data, "ml-100k"))
    assert (len(small.catalog.genres.names), small.about.domain, small.scale.unit) == (19, "films", "stars")
    large = read(real_data / "ml-1m" / "ratings.dat")
    assert "Children's" in large.catalog.genres.names
    assert large.histories.times is None
    assert large.catalog.table["title"].str.contains("Misérables").any()
    latest = read(real_data / "ml-latest-small" / "ratings.csv").catalog
    assert latest.has("tags")
    assert latest.has("link")
    assert "(no genres listed)" not in latest.genres.names


@pytest.fixture
def publisher(tmp_path, write, monkeypatch):
    """A loopback server that publishes a tiny ml-1m."""
    write("1::7::5::0\n2::7::3::0\n", "ml-1m/ratings.dat")
    write("7::Made Up (1999)::Drama\n", "ml-1m/movies.dat")
    archive = Path(shutil.make_archive(tmp_path / "ml-1m", "zip", tmp_path, "ml-1m"))
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/ml-1m.zip"
    monkeypatch.setitem(
        downloads.NAMED, "ml-1m", (url, f"md5:{hashlib.md5(archive.read_bytes()).hexdigest()}")
    )
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_a_named_data_set_is_downloaded_once(publisher, tmp_path):
    assert read("ml-1m").catalog.table["title"].to_list() == ["Made Up (1999)"]
    (tmp_path / "ml-1m.zip").unlink()
    assert len(read("ml-1m").users) == 2


def test_a_damaged_download_is_not_kept(publisher, tmp_path):
    (tmp_path / "ml-1m.zip").write_bytes(b"other")
    with pytest.raises(InputError, match="checksum"):
        read("ml-1m")
    assert not list((tmp_path / "cache").iterdir())


def test_an_offline_user_is_told_what_to_do(publisher):
    publisher.shutdown()
    publisher.server_close()
    with pytest.raises(InputError, match=r"offline\. Get http.*ml-1m\.zip"):
        read("ml-1m")


def test_a_missing_file_is_not_blamed_on_being_offline(publisher, tmp_path):
    (tmp_path / "ml-1m.zip").unlink()
    with pytest.raises(InputError, match="server answered 404"):
        read("ml-1m")


def test_a_lapsed_certificate_is_named(publisher, monkeypatch):
    def refuse(*arguments, **options):
        raise requests.exceptions.SSLError("certificate verify failed: certificate has expired (_ssl.c:1006)")

    monkeypatch.setattr(requests, "get", refuse)
    with pytest.raises(InputError, match=r"certificate has expired\. Get http"):
        read("ml-1m")


def test_a_folder_or_archive_goes_by_its_own_name(write, tmp_path, monkeypatch):
    file = write("1\t10\t4\t100\n2\t20\t5\t200\n", "ml-100k/u.data")
    archive = shutil.make_archive(tmp_path / "films", "zip", file.parent)
    monkeypatch.chdir(file.parent)
    names = [read(source).about.name for source in (file, file.parent, ".", archive)]
    assert names == ["u.data", "ml-100k", "ml-100k", "films.zip"]
