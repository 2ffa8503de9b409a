"""The history of each submission's reviews."""

from backroom.backbone.migrations import execute

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    # Only the latest review was stored so far, without its time or its reviewer.
    execute("""
CREATE TABLE reviews (
    submission_id text NOT NULL REFERENCES submissions ON DELETE CASCADE,
    position bigint GENERATED ALWAYS AS IDENTITY,
    revision integer NOT NULL,
    review text NOT NULL CHECK (review IN ('waiting', 'approved', 'rejected')),
    reason text,
    reviewer text,
    created_at timestamptz DEFAULT clock_timestamp(),
    PRIMARY KEY (submission_id, position)
);

INSERT INTO reviews (submission_id, revision, review, reason, created_at)
SELECT id, revision, review, reason, NULL FROM submissions WHERE review IS NOT NULL ORDER BY position;
""")
