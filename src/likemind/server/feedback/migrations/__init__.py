"""Upgrading a store's tables with Alembic. A script's revision is the version that it leads to."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from likemind.server.feedback import tables

VERSION_TABLE = "likemind_alembic_version"  # the database may also hold another program's `alembic_version`


def upgrade(connection: sa.Connection, version: int) -> None:
    """Bring tables of an earlier version up to date, inside the caller's transaction.

    The version in `likemind_state` is the one that counts, since every release reads it. Alembic's own
    table is made from it, and dropped again.
    """
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "likemind.server.feedback:migrations")
    command.stamp(config, str(version))
    command.upgrade(config, "head")
    connection.exec_driver_sql(f"DROP TABLE {VERSION_TABLE}")
    connection.execute(tables.state.update().values(version=tables.VERSION))
