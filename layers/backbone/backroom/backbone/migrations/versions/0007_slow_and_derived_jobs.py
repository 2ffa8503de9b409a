"""Jobs that wait for a slow host, and conversions that were made from another job's result."""

from backroom.backbone.migrations import execute

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    # parent_id has no foreign key: erasing a job erases its children itself, with their files and events.
    execute("""
ALTER TABLE jobs ADD slow_host text, ADD parent_id text;
DROP INDEX jobs_waiting;
CREATE INDEX jobs_waiting ON jobs (kind, priority, queued_at, position) WHERE NOT admitted AND slow_host IS NULL;
CREATE INDEX jobs_of_slow_host ON jobs (slow_host) WHERE slow_host IS NOT NULL AND ended_at IS NULL;
CREATE INDEX jobs_of_parent ON jobs (parent_id) WHERE parent_id IS NOT NULL;

UPDATE jobs SET parent_id = files.job_id FROM file_uses JOIN files ON files.id = file_id
WHERE holder = jobs.id AND kind = 'conversion' AND files.job_id IS NOT NULL;
""")
