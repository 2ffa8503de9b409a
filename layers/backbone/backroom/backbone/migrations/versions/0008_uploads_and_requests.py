"""Uploads can be listed, and an Idempotency-Key is forgotten once what its request created has been deleted."""

from backroom.backbone.migrations import execute

revision = "0008"
down_revision = "0007"

# The tables in which a request with an Idempotency-Key may create a row, each with its primary key column.
WORK = {
    "jobs": "id",
    "submissions": "id",
    "files": "id",
    "links": "id",
    "webhooks": "id",
    "captcha_sites": "sitekey",
    "pricing_changes": "id",
}


def upgrade() -> None:
    execute("""
ALTER TABLE files ADD position bigint;
UPDATE files SET position = number FROM (SELECT id, row_number() OVER (ORDER BY created_at) AS number FROM files) older
WHERE older.id = files.id;
ALTER TABLE files ALTER position SET NOT NULL, ALTER position ADD GENERATED ALWAYS AS IDENTITY;
SELECT setval(pg_get_serial_sequence('files', 'position'), max(position)) FROM files;
CREATE INDEX files_uploaded ON files (position) WHERE owner IS NOT NULL;

-- A row from before has no work_id, and is kept.
ALTER TABLE requests ADD work_id text, ADD created_at timestamptz NOT NULL DEFAULT now(),
    ADD work_is_gone boolean NOT NULL DEFAULT false;
CREATE INDEX requests_of_work ON requests (work_id);
CREATE INDEX requests_without_work ON requests (created_at) WHERE work_is_gone;
""")
    for table, key in WORK.items():
        # Use a trigger, because rows are also deleted by cascade, which the application does not see.
        execute(f"""
CREATE FUNCTION mark_requests_of_{table}() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN UPDATE requests SET work_is_gone = true WHERE work_id = OLD.{key}; RETURN NULL; END $$;
CREATE TRIGGER mark_requests AFTER DELETE ON {table} FOR EACH ROW EXECUTE FUNCTION mark_requests_of_{table}();
""")
