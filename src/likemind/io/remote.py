"""Data that is not in a local file: named data sets and databases."""

from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

from likemind.errors import InputError
from likemind.io.table import Table, column_of
from likemind.progress import log, progress

if TYPE_CHECKING:
    import sqlalchemy

_GROUPLENS = "https://files.grouplens.org/datasets/movielens"
NAMED = {
    "ml-100k": (f"{_GROUPLENS}/ml-100k.zip", "md5:0e33842e24a9c977be4e0107933c0723"),
    "ml-1m": (f"{_GROUPLENS}/ml-1m.zip", "md5:c4d9eecfca2ab87c1945afe126590906"),
}


def download(name: str) -> Path:
    """A named data set's archive, from the cache or else from its publisher."""
    import pooch

    url, checksum = NAMED[name]
    path = Path(pooch.os_cache("likemind"), f"{name}.zip")
    pooch.get_logger().setLevel("WARNING")
    if not path.exists():
        log.info("Downloading %s to %s. Its terms of use are in the README inside.", url, path)
    with progress(f"Downloading {name}", 1) as advance:
        bar = SimpleNamespace(total=0, reset=lambda: None, close=lambda: None)
        bar.update = lambda size: advance(size / bar.total if bar.total else 0)
        try:
            pooch.retrieve(
                url, checksum, path.name, path.parent, downloader=pooch.HTTPDownloader(bar, timeout=30)
            )
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
            raise InputError(
                f"Cannot download {name} ({cause}). If offline, get {url} elsewhere and give its path."
            ) from error
    return path


def database_url(address: str) -> "sqlalchemy.URL":
    """No message repeats the address. A bare @ in a password would put the rest of it in the host's name."""
    import sqlalchemy

    with suppress(ValueError, sqlalchemy.exc.ArgumentError):
        url = sqlalchemy.make_url(address)
        if url.drivername in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg")
        if "@" not in f"{url.host}{url.database if url.host else ''}":
            return url
    raise InputError("A database URL looks like postgresql://user:password@host/name, with any @ as %40.")


def query_database(address: str, query: str | None) -> Table:
    """The rows of a query. No message repeats the address or chains an error, as it may hold a password."""
    import sqlalchemy

    if address.lower().startswith(("http:", "https:")):
        raise InputError("Web addresses are not read. Download the file and give its path.")
    if not query:
        raise InputError("A database needs --query, such as: SELECT user_id, item_id, rating FROM ratings")
    url = database_url(address)
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        raise InputError(f"There is no SQLite database at {url.database}.")
    try:
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            result = connection.execution_options(no_parameters=True).exec_driver_sql(query)
            header, rows = list(result.keys()), result.all()
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, TypeError, ValueError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        for secret in filter(None, (url.password, *url.normalized_query.get("password", ()))):
            cause = cause.replace(secret, "***")
        raise InputError(f"Cannot query the database: {cause}") from None
    return Table.of("the query", [column_of([row[at] for row in rows]) for at in range(len(header))], header)
