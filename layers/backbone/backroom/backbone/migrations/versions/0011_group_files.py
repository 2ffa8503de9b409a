"""A file may be neither an upload nor one job's result: a submission's small ZIP file is held by the submission."""

from backroom.backbone.migrations import execute

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    execute("ALTER TABLE files DROP CONSTRAINT files_check, ADD CHECK (owner IS NULL OR job_id IS NULL)")
