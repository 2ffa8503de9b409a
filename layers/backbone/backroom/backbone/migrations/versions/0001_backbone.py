"""Keys, settings, jobs, files and events."""

from backroom.backbone.migrations import execute

revision = "0001"
down_revision = None


def upgrade() -> None:
    execute("""
CREATE TABLE keys (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    hash text NOT NULL UNIQUE,
    name text NOT NULL,
    scopes text[] NOT NULL,
    origins text[] NOT NULL,
    requests_per_minute integer NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE UNLOGGED TABLE rates (name text, minute integer, count integer NOT NULL, PRIMARY KEY (name, minute));

CREATE TABLE settings (section text PRIMARY KEY, value jsonb NOT NULL);

-- Requests that carried an Idempotency-Key. Both columns are keyed hashes, so a row may outlive its work.
CREATE TABLE requests (id text PRIMARY KEY, fingerprint text NOT NULL);

CREATE TABLE jobs (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    kind text NOT NULL,
    group_id text,
    status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'processing', 'completed', 'failed')),
    priority text NOT NULL CHECK (priority IN ('normal', 'low')),
    metadata json NOT NULL,
    engines text[] NOT NULL CHECK (cardinality(engines) > 0),
    profile text,
    request json NOT NULL,
    secret text,
    result jsonb,
    error jsonb,
    admitted boolean NOT NULL DEFAULT false,
    generation integer NOT NULL DEFAULT 1,
    fence integer NOT NULL DEFAULT 0,
    restarts integer NOT NULL DEFAULT 0,
    correlation_id text,
    created_at timestamptz NOT NULL DEFAULT now(),
    queued_at timestamptz NOT NULL DEFAULT now(),
    progressed_at timestamptz,
    ended_at timestamptz,
    CHECK ((ended_at IS NULL) = (status IN ('pending', 'processing'))),
    CHECK ((error IS NOT NULL) = (status = 'failed')),
    CHECK (secret IS NULL OR ended_at IS NULL)
);
CREATE INDEX jobs_waiting ON jobs (kind, priority, queued_at, position) WHERE NOT admitted;
CREATE INDEX jobs_admitted ON jobs (kind) WHERE admitted AND ended_at IS NULL;
CREATE INDEX jobs_ended ON jobs (kind, ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX jobs_fingerprint ON jobs ((result->>'fingerprint'), ended_at) WHERE result->>'fingerprint' IS NOT NULL;
CREATE INDEX jobs_group ON jobs (group_id) WHERE group_id IS NOT NULL;

CREATE TABLE attempts (
    job_id text NOT NULL REFERENCES jobs ON DELETE CASCADE,
    fence integer NOT NULL,
    generation integer NOT NULL,
    engine text NOT NULL,
    outcome text NOT NULL DEFAULT 'running',
    error jsonb,
    started_at timestamptz NOT NULL DEFAULT now(),
    deadline timestamptz NOT NULL,
    ended_at timestamptz,
    PRIMARY KEY (job_id, fence)
);
CREATE UNIQUE INDEX one_result_for_a_generation ON attempts (job_id, generation) WHERE outcome = 'completed';

CREATE TABLE files (
    id text PRIMARY KEY,
    name text NOT NULL,
    size bigint NOT NULL,
    object_key text NOT NULL UNIQUE,
    media_type text NOT NULL,
    owner text REFERENCES keys,
    job_id text REFERENCES jobs ON DELETE CASCADE,
    scope text,
    arrived boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    CHECK ((owner IS NULL) <> (job_id IS NULL))
);
CREATE INDEX files_of_job ON files (job_id) WHERE job_id IS NOT NULL;
CREATE INDEX files_awaited ON files (created_at) WHERE NOT arrived;

CREATE TABLE file_uses (
    file_id text NOT NULL REFERENCES files ON DELETE CASCADE,
    holder text NOT NULL,
    needed boolean NOT NULL,
    PRIMARY KEY (file_id, holder)
);
CREATE INDEX file_uses_of_holder ON file_uses (holder);

CREATE TABLE links (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    hash text NOT NULL UNIQUE,
    file_id text NOT NULL REFERENCES files ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX links_of_file ON links (file_id);

CREATE TABLE trash (
    prefix text PRIMARY KEY,
    purged boolean NOT NULL DEFAULT false,
    added_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE outbox (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    type text NOT NULL,
    subject text NOT NULL,
    body text NOT NULL,
    correlation_id text
);

CREATE TABLE webhooks (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    url text NOT NULL,
    events text[] NOT NULL,
    secret text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE deliveries (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    webhook_id text NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    event_id text NOT NULL,
    type text NOT NULL,
    subject text NOT NULL,
    body text NOT NULL,
    correlation_id text,
    status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'delivered', 'failed')),
    tries integer NOT NULL DEFAULT 0,
    last_error text,
    next_try_at timestamptz DEFAULT now(),
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (webhook_id, event_id),
    CHECK ((next_try_at IS NOT NULL) = (status = 'pending'))
);
CREATE INDEX deliveries_due ON deliveries (webhook_id, next_try_at) WHERE next_try_at IS NOT NULL;
CREATE INDEX deliveries_of_subject ON deliveries (subject);
CREATE INDEX deliveries_by_age ON deliveries (created_at);
""")
