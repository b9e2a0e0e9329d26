"""Feedback gains its own time, a basket and a list; served lists are counted; every table has a key."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    # Without a key, PostgreSQL refuses to update a table that it publishes for replication.
    with op.batch_alter_table("likemind_state") as state:
        state.create_primary_key("likemind_state_pkey", ["id"])

    op.add_column("likemind_events", sa.Column("event_time", sa.BigInteger))
    op.add_column("likemind_events", sa.Column("basket", sa.Text))
    op.add_column("likemind_events", sa.Column("list_id", sa.Text))
    op.add_column("likemind_events", sa.Column("in_data", sa.Double))
    cites_a_list = sa.text("list_id IS NOT NULL")
    op.create_index(
        "ix_likemind_events_list_id",
        "likemind_events",
        ["list_id"],
        sqlite_where=cites_a_list,
        postgresql_where=cites_a_list,
    )

    op.create_table(
        "likemind_lists",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("variant", sa.Text, primary_key=True),
        sa.Column("served", sa.BigInteger, nullable=False),
    )
