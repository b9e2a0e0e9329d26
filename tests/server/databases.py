"""Stores as release 0.1 left them, the jobs of child processes that upgrade one, and PgBouncer."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import sqlalchemy as sa

from likemind.server.feedback.store import Store
from tests.server.running import free_port, until

VERSION_1 = Path(__file__).parents[1] / "stored" / "v1.db"
PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


def as_version_1(address):
    """Fill an empty store with the tables and rows of the fixture, and return its address."""
    if "://" not in address:
        Path(address).parent.mkdir(exist_ok=True)
        return str(shutil.copy(VERSION_1, address))
    fixture = sa.create_engine(f"sqlite:///file:{VERSION_1}?immutable=1&uri=true", poolclass=sa.NullPool)
    tables = sa.MetaData()
    tables.reflect(fixture)
    position = tables.tables["likemind_events"].c.time
    position.type = sa.BigInteger()  # as 0.1 made it outside SQLite
    position.autoincrement = False
    for column in (column for table in tables.sorted_tables for column in table.columns):
        column.type = sa.JSON(none_as_null=True) if column.name == "details" else column.type.as_generic()
    with closing(Store(address)) as store, store.database.writing() as target, fixture.connect() as source:
        tables.create_all(target)
        for table in tables.sorted_tables:
            target.execute(table.insert(), source.execute(table.select()).mappings().all())
    return address


def upgrade_until_killed(address, changes_made):
    store, changes = Store(address), count()

    @sa.event.listens_for(store.database.engine, "after_cursor_execute")
    def die(connection, cursor, statement, *_):
        changes_something = statement.split()[0] in ("CREATE", "ALTER", "DROP", "INSERT", "UPDATE")
        if changes_something and next(changes) == changes_made:
            os.kill(os.getpid(), signal.SIGKILL)

    store.prepare()


def start_with(others, address):
    store = Store(address)
    others.wait()
    store.prepare()


@contextmanager
def pgbouncer(postgres, database):
    """The address of a database behind a pool of one connection, which all clients take turns on."""
    port, settings = free_port(), postgres.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\n{database} = host=127.0.0.1 port={postgres.port} user=likemind "
        f"password={postgres.PASSWORD}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
        "unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
    )

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([PGBOUNCER, "--quiet", settings], user=postgres.user) as process:
        try:
            until(listens, 20)
            yield f"postgresql://likemind@127.0.0.1:{port}/{database}"
        finally:
            process.terminate()
