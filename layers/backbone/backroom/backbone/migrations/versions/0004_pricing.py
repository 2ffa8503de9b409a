"""Pricing records, changes, the SKUs that changes still owe a calculation, and timelines."""

from backroom.backbone.migrations import execute

revision = "0004"
down_revision = "0003"

# A list's table holds each record as JSON, with the fields that are searched drawn out as columns.
SEARCHED = {
    "skus": ["listing", "shop", "url"],
    "coupons": [],
    "relations": ["coupon", "scope", "target"],
    "blocks": ["coupon", "scope", "target"],
    "activities": ["sku"],
    "taxes": [],
}
PARTITIONS = 16


def upgrade() -> None:
    for name, searched in SEARCHED.items():
        columns = "".join(f", {field} text GENERATED ALWAYS AS (record->>'{field}') STORED" for field in searched)
        execute(f"""
CREATE TABLE pricing_{name} (
    key text PRIMARY KEY, record jsonb NOT NULL, deleted boolean NOT NULL, updated_at timestamptz{columns}
);
""")
    execute("""
CREATE INDEX ON pricing_skus (listing) WHERE listing IS NOT NULL;
CREATE INDEX ON pricing_skus (shop) WHERE shop IS NOT NULL;
CREATE INDEX ON pricing_skus (url) WHERE url IS NOT NULL;
CREATE INDEX ON pricing_relations (coupon);
CREATE INDEX ON pricing_relations (scope, target);
CREATE INDEX ON pricing_blocks (coupon);
CREATE INDEX ON pricing_activities (sku);

-- One row. It counts the changes applied, so a snapshot that reads it knows which of them it contains.
CREATE TABLE pricing_clock (version bigint NOT NULL);
INSERT INTO pricing_clock VALUES (0);

CREATE TABLE pricing_changes (
    id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'processing', 'completed', 'failed')),
    records json,
    force boolean NOT NULL,
    metadata json NOT NULL,
    correlation_id text,
    tries integer NOT NULL DEFAULT 0,
    version bigint,
    skus integer,
    error jsonb,
    created_at timestamptz NOT NULL DEFAULT now(),
    visible_at timestamptz NOT NULL DEFAULT now(),
    ended_at timestamptz
);
CREATE INDEX pricing_changes_open ON pricing_changes (status, position) WHERE ended_at IS NULL;
CREATE INDEX pricing_changes_ended ON pricing_changes (ended_at);

CREATE TABLE pricing_dirty (
    version bigint NOT NULL,
    sku text NOT NULL,
    tries integer NOT NULL DEFAULT 0,
    leased_until timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (version, sku)
);

-- A deleted SKU keeps its row, with no document, so that an older result cannot land after it.
CREATE TABLE pricing_timelines (sku text PRIMARY KEY, version bigint NOT NULL, document text) PARTITION BY HASH (sku);
""")
    for number in range(PARTITIONS):
        execute(f"""
CREATE TABLE pricing_timelines_{number} PARTITION OF pricing_timelines
    FOR VALUES WITH (MODULUS {PARTITIONS}, REMAINDER {number});
""")
