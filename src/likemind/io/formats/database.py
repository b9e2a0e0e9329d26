"""The rows of an SQL query become a Table.

No message here repeats the database's address or chains an error, as either may hold a password.
"""

import re
from contextlib import suppress
from pathlib import Path

lazy import sqlalchemy

from likemind.errors import InputError, option
from likemind.io.table import Table, column_of


def is_url(source: object) -> bool:
    """Whether a source is an address, and not a path. A Windows drive has one letter."""
    return isinstance(source, str) and re.match(r"[\w+]{2,}://", source) is not None


def database_url(address: str) -> sqlalchemy.URL:
    """Parse a database's address, and choose the driver for PostgreSQL."""
    with suppress(ValueError, sqlalchemy.exc.ArgumentError):
        url = sqlalchemy.make_url(address)
        if url.drivername in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg")
        # A bare @ in a password would put the rest of it in the host's name.
        if "@" not in f"{url.host}{url.database if url.host else ''}":
            return url
    raise InputError("A database URL looks like postgresql://user:password@host/name, with any @ as %40.")


def query_database(address: str, query: str | None) -> Table:
    """Run a query, and take all its rows."""
    if address.lower().startswith(("http:", "https:")):
        raise InputError("Web addresses are not read. Download the file and give its path.")
    if not query:
        raise InputError(
            f"A database needs {option('query')}, such as: SELECT user_id, item_id, rating FROM ratings"
        )
    url = database_url(address)
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        raise InputError(f"There is no SQLite database at {url.database}.")
    try:
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            result = connection.execution_options(no_parameters=True).exec_driver_sql(query)
            header = list(result.keys())
            rows = result.all()
    except (sqlalchemy.exc.SQLAlchemyError, ImportError, TypeError, ValueError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        for secret in filter(None, (url.password, *url.normalized_query.get("password", ()))):
            cause = cause.replace(secret, "***")
        raise InputError(f"Cannot query the database: {cause}") from None
    return Table.of("the query", [column_of([row[at] for row in rows]) for at in range(len(header))], header)
