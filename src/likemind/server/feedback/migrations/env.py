"""Alembic runs this file for each command, on the connection that `upgrade` hands it."""

from alembic import context

from likemind.server.feedback.migrations import VERSION_TABLE

context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
