"""Counts of what the feed sends, and the rows that wait for a mapping."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "feed_tallies",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("topic", "sender", "label")),
        sa.Column("total", sa.BigInteger, nullable=False),
        sa.Column("last", sa.Double, nullable=False),
    )
    texts = ("about", "word", "variable", "stay_id", "patient_id", "body")
    op.create_table(
        "feed_waiting",
        sa.Column("digest", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("time", "position", "tried")),
        sa.Column("received", sa.Double, nullable=False),
    )
    op.create_index("feed_waiting_by_subject", "feed_waiting", ["about", "word", "received"])
    op.create_index("feed_waiting_by_age", "feed_waiting", ["received"])
    op.create_index("feed_waiting_by_stay", "feed_waiting", ["stay_id"])
