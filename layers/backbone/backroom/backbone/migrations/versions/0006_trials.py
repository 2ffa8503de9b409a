"""A submission may be a trial, which sends no events."""

from backroom.backbone.migrations import execute

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    execute("ALTER TABLE submissions ADD COLUMN trial boolean NOT NULL DEFAULT false")
