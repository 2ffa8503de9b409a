"""Templates and submissions. A submission's items are the jobs of its group."""

from backroom.backbone.migrations import execute

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    execute("""
CREATE TABLE templates (
    id text PRIMARY KEY,
    design json NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE submissions (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    order_no text,
    metadata json NOT NULL,
    items integer NOT NULL,
    announced text,
    review text CHECK (review IN ('waiting', 'approved', 'rejected')),
    reason text,
    was_rejected boolean NOT NULL DEFAULT false,
    revision integer NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX submissions_of_order ON submissions (order_no);
CREATE INDEX submissions_in_review ON submissions (review, position);
""")
