"""A written file is whole, as private as the one that it replaces, and never an input."""

import os
import tempfile
from pathlib import Path

import polars as pl
import pytest

from likemind.errors import InputError
from likemind.files import check_writable, discard_drafts, replacing, write_parquet


@pytest.fixture
def own_folder():
    """A folder of a user whom permissions bind, which they do not root."""
    if root := os.geteuid() == 0:
        os.setresuid(65534, 65534, 0)
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
    finally:
        if root:
            os.setresuid(0, 0, 0)


def test_an_input_is_known_under_any_of_its_names(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (plays := tmp_path / "plays.csv").touch()
    (tmp_path / "PLAYS.csv").hardlink_to(plays)  # as where names ignore case
    for source in ("~/plays.csv", tmp_path / "PLAYS.csv"):
        with pytest.raises(InputError, match="also an input"):
            check_writable(plays, [source])
    check_writable(plays, [None, "-", "postgresql://" + "x" * 300])


def test_what_is_read_only_is_refused_before_any_work(own_folder):
    (kept := own_folder / "kept.csv").touch(0o444)
    (closed := own_folder / "closed").mkdir(0o555)
    for path in (kept, closed / "new.csv"):
        with pytest.raises(InputError, match="read-only"):
            check_writable(path)
    check_writable(own_folder / "new.csv")


def test_others_cannot_read_a_private_file_while_it_is_rewritten(tmp_path):
    def pieces():
        for _ in range(2):
            yield pl.DataFrame({"user": [1]})
            assert {file.stat().st_mode & 0o077 for file in tmp_path.iterdir()} == {0}

    (private := tmp_path / "lists.parquet").touch(0o600)
    write_parquet(pieces(), private)
    assert pl.read_parquet(private).height == 2
    assert list(tmp_path.iterdir()) == [private]


def test_a_new_file_gets_the_usual_permissions(tmp_path):
    (usual := tmp_path / "usual").touch()
    with replacing(new := tmp_path / "new"):
        pass
    assert new.stat().st_mode == usual.stat().st_mode


def test_a_private_file_is_closed_to_others_even_where_it_replaces_an_open_one(tmp_path):
    (earlier := tmp_path / "earlier").touch(0o644)
    for path in (earlier, tmp_path / "new"):
        with replacing(path, private=True):
            pass
        assert path.stat().st_mode & 0o777 == 0o600


def test_a_drive_without_permissions_can_be_written(tmp_path, monkeypatch):
    def chmod(*_):
        raise PermissionError("Operation not permitted")  # as on FAT, and on many shares

    monkeypatch.setattr(Path, "chmod", chmod)
    with replacing(tmp_path / "new") as draft:
        draft.write_text("whole")
    assert (tmp_path / "new").read_text() == "whole"


def test_an_interrupted_write_leaves_nothing_of_the_draft_or_beside_it(tmp_path):
    def write_until_interrupted():
        with replacing(tmp_path / "model") as draft:
            draft.with_name(".tmpAb3xYz").write_text("half")  # as safetensors does
            discard_drafts()  # what Ctrl-C does before the process ends
            assert not list(tmp_path.iterdir())
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_until_interrupted()
    assert not list(tmp_path.iterdir())
