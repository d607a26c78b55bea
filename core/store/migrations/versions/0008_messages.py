"""HL7 messages that wait to be checked, and the digests by which a repeat is known."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "feed_messages",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("received", sa.Double, nullable=False, index=True),
        sa.Column("position", sa.BigInteger, index=True),
        sa.Column("body", sa.Text),
    )
