"""Jobs that wait for a slow host, and conversions that were made from another job's result."""

from backroom.backbone.migrations import execute

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    # parent_id has no foreign key: erasing a job erases its children itself, with their files and events.
    execute("""
ALTER TABLE jobs ADD slow boolean NOT NULL DEFAULT false, ADD parent_id text;
DROP INDEX jobs_waiting;
CREATE INDEX jobs_waiting ON jobs (kind, priority, queued_at, position) WHERE NOT admitted AND NOT slow;
CREATE INDEX jobs_waiting_slow ON jobs (kind, queued_at, position) WHERE NOT admitted AND slow;
CREATE INDEX jobs_of_parent ON jobs (parent_id) WHERE parent_id IS NOT NULL;

UPDATE jobs SET parent_id = files.job_id FROM file_uses JOIN files ON files.id = file_id
WHERE holder = jobs.id AND kind = 'conversion' AND files.job_id IS NOT NULL;

CREATE UNLOGGED TABLE slow_hosts (address text PRIMARY KEY, until timestamptz NOT NULL);
""")
