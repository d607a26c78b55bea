"""Model files."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "model_files",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("analysis", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("added", sa.Double, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
