"""Who the fed patients are, apart from their rows."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "feed_people",
        sa.Column("patient_id", sa.Text, primary_key=True),
        sa.Column("stay_id", sa.Text, primary_key=True, index=True),
        sa.Column("variable", sa.Text, primary_key=True, index=True),
        sa.Column("subject", sa.Text, primary_key=True),
        sa.Column("timed", sa.Boolean, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Column("retracted", sa.Boolean, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("received", sa.Double, nullable=False),
    )
