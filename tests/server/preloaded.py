"""The slow imports of a server's start, done once in the process that test servers are forked from."""

# ruff: noqa: F401
import alembic.command
import psycopg
import sqlalchemy.dialects.postgresql
from numba.core.registry import cpu_target

import likemind.cli
import likemind.server.registry.startup
import likemind.server.run

cpu_target.target_context.refresh()
