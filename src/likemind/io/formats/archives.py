"""Unpacking gzip and zip, within a limit on how far they expand."""

import gzip
import io
import zipfile

from likemind.errors import InputError

GZIP_SIGNATURE = b"\x1f\x8b"
ZIP_SIGNATURE = b"PK\x03\x04"
MAX_EXPANSION = 100
FREE_EXPANSION_BYTES = 100_000_000
PIECE_BYTES = 1 << 24  # unpacked between two checks of the limit
_ENCRYPTED = 1  # among a member's flags


def gunzip(name: str, data: bytes) -> bytes:
    """The content of a gzip file."""
    unpacked = io.BytesIO()
    stream = gzip.GzipFile(fileobj=io.BytesIO(data))
    while unpacked.write(stream.read(PIECE_BYTES)):
        _check_expansion(name, len(data), unpacked.tell())
    return unpacked.getvalue()


def open_zip(name: str, data: bytes) -> zipfile.ZipFile:
    """An archive whose members are all safe to read."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.infolist()
    _check_expansion(name, len(data), sum(member.file_size for member in members))
    usual = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if any(member.flag_bits & _ENCRYPTED or member.compress_type not in usual for member in members):
        raise InputError(f"{name} has a password or an unusual compression. Unpack it first.")
    archive.filename = name
    return archive


def _check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise InputError(f"{name} expands past the limit of {MAX_EXPANSION} times its size. Unpack it first.")
