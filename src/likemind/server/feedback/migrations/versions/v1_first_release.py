"""The tables of release 0.1, which made them without Alembic."""

revision = "1"
down_revision = None
