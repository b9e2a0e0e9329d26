"""The data sets that can be named in place of a file, and are downloaded from their publishers."""

from pathlib import Path

lazy import pooch
lazy from requests import exceptions

from likemind.errors import InputError
from likemind.progress import log

_GROUPLENS = "https://files.grouplens.org/datasets/movielens"
NAMED = {
    "ml-100k": (f"{_GROUPLENS}/ml-100k.zip", "md5:0e33842e24a9c977be4e0107933c0723"),
    "ml-1m": (f"{_GROUPLENS}/ml-1m.zip", "md5:c4d9eecfca2ab87c1945afe126590906"),
}


def download(name: str) -> Path:
    """A named data set's archive, from the cache or else from its publisher."""
    url, checksum = NAMED[name]
    path = Path(pooch.os_cache("likemind"), f"{name}.zip")
    pooch.get_logger().setLevel("WARNING")
    if not path.exists():
        log.info("Downloading %s to %s. Its terms of use are in the README inside.", url, path)
    try:
        pooch.retrieve(url, checksum, path.name, path.parent)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot download {name}: {_cause(error)}. Get {url} in another way, and give its path."
        ) from error
    return path


def _cause(error: Exception) -> str:
    if isinstance(error, exceptions.SSLError):
        if "certificate has expired" in str(error):
            return "the publisher's certificate has expired"
        return "the publisher's certificate cannot be verified"
    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return f"the publisher's server answered {error.response.status_code}"
    if isinstance(error, exceptions.RequestException):
        return "the publisher's server cannot be reached, or this machine is offline"
    if isinstance(error, OSError):
        return f"it cannot be saved ({error.strerror})"
    return "its checksum is wrong"
