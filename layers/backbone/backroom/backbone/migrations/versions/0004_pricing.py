"""Pricing records, changes on their way, and timelines."""

from backroom.backbone.migrations import execute

revision = "0004"
down_revision = "0003"

# A list's table holds each record as JSON text, with the fields that are searched drawn out as columns.
SEARCHED = {
    "skus": ["marketplace", "listing", "shop", "url"],
    "coupons": [],
    "relations": ["coupon", "scope", "target"],
    "blocks": ["coupon", "scope", "target"],
    "activities": ["sku"],
    "taxes": [],
    "freights": ["shop", "region"],
}
PARTITIONS = 16


def upgrade() -> None:
    for name, searched in SEARCHED.items():
        columns = "".join(f', {field} text COLLATE "C"' for field in searched)
        execute(f"""
CREATE TABLE pricing_{name} (
    key text COLLATE "C" PRIMARY KEY, record text NOT NULL, deleted boolean NOT NULL, updated_at text{columns}
);
""")
    execute("""
CREATE INDEX ON pricing_skus (listing) WHERE listing IS NOT NULL;
CREATE INDEX ON pricing_skus (shop) WHERE shop IS NOT NULL;
CREATE INDEX ON pricing_skus (url) WHERE url IS NOT NULL;
CREATE INDEX ON pricing_relations (coupon);
CREATE INDEX ON pricing_relations (target);
CREATE INDEX ON pricing_blocks (target);
CREATE INDEX ON pricing_activities (sku);
CREATE INDEX ON pricing_freights (shop);

CREATE TABLE pricing_marketplaces (id text PRIMARY KEY, policy json NOT NULL);

CREATE TABLE pricing_clock (version bigint NOT NULL);
INSERT INTO pricing_clock VALUES (0);

CREATE TABLE pricing_changes (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    kind text NOT NULL CHECK (kind IN ('records', 'file', 'marketplace', 'recalibration')),
    stage text NOT NULL CHECK (stage IN ('reading', 'applying', 'calculating')),
    status text GENERATED ALWAYS AS (CASE
        WHEN error IS NOT NULL THEN 'failed'
        WHEN ended_at IS NOT NULL THEN 'completed'
        WHEN stage = 'applying' AND kind = 'records' THEN 'pending'
        ELSE 'processing' END) STORED,
    small boolean NOT NULL,
    keeps_its_turn boolean NOT NULL DEFAULT false,
    force boolean NOT NULL,
    dry_run boolean NOT NULL,
    metadata json NOT NULL,
    correlation_id text,
    tries integer NOT NULL DEFAULT 0,
    skus bigint NOT NULL DEFAULT 0,
    report jsonb,
    bad_rows text,
    error jsonb,
    created_at timestamptz NOT NULL DEFAULT now(),
    ended_at timestamptz
);
CREATE INDEX ON pricing_changes (position);
CREATE INDEX pricing_changes_open ON pricing_changes (position) WHERE ended_at IS NULL;
CREATE INDEX ON pricing_changes (ended_at);
CREATE INDEX pricing_recalibrations ON pricing_changes (position) WHERE kind = 'recalibration';

CREATE TABLE pricing_parts (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    change_id text NOT NULL,
    lists text NOT NULL
);
CREATE INDEX ON pricing_parts (change_id, position);
ALTER TABLE pricing_parts ALTER lists SET STORAGE EXTERNAL;

-- The patches of small changes that went before an older one, kept until that has been applied.
CREATE TABLE pricing_overtakers (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    change_position bigint NOT NULL,
    list text NOT NULL,
    key text NOT NULL,
    was_live boolean NOT NULL,
    entry text NOT NULL
);
CREATE INDEX ON pricing_overtakers (key);

CREATE TABLE pricing_batches (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    change_id text NOT NULL,
    version bigint NOT NULL,
    priority bigint NOT NULL,
    size integer NOT NULL,
    skus text[] NOT NULL,
    tries integer NOT NULL DEFAULT 0,
    not_before timestamptz NOT NULL DEFAULT '-infinity',
    stale_until timestamptz
);
CREATE INDEX ON pricing_batches (priority, id);
CREATE INDEX ON pricing_batches (change_id);

-- Times are microseconds since 1970.
CREATE TABLE pricing_timelines (
    sku text COLLATE "C" PRIMARY KEY,
    revision bigint NOT NULL,
    version bigint NOT NULL,
    changed_at bigint NOT NULL,
    next_change_at bigint,
    history text,
    document text
) PARTITION BY HASH (sku);
CREATE INDEX ON pricing_timelines (next_change_at) WHERE next_change_at IS NOT NULL;
""")
    for number in range(PARTITIONS):
        # Compressing each document would cost more than calculating it.
        execute(f"""
CREATE TABLE pricing_timelines_{number} PARTITION OF pricing_timelines
    FOR VALUES WITH (MODULUS {PARTITIONS}, REMAINDER {number}) WITH (toast_tuple_target = 8160);
""")
