"""Captcha sites, the stock, and the challenges that were served."""

from backroom.backbone.migrations import execute

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    execute("""
CREATE TABLE captcha_sites (
    sitekey text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    secret_hash text NOT NULL UNIQUE,
    old_secret_hash text UNIQUE,
    old_secret_until timestamptz,
    name text NOT NULL,
    hostnames text[] NOT NULL,
    types text[] NOT NULL,
    languages text[] NOT NULL,
    challenges_per_minute integer NOT NULL,
    mode text NOT NULL
);

CREATE TABLE captcha_material (name text PRIMARY KEY, files json NOT NULL);

CREATE TABLE captcha_demand (
    type text,
    lang text,
    asked_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (type, lang)
);

CREATE TABLE captcha_chores (name text PRIMARY KEY, ran_at timestamptz NOT NULL);
INSERT INTO captcha_chores
SELECT unnest(ARRAY['expiry', 'deletion', 'reconciliation', 'statistics', 'retention']), 'epoch';
INSERT INTO captcha_chores VALUES ('renewal', now());

CREATE TABLE captcha_stock (
    id text PRIMARY KEY,
    type text NOT NULL,
    lang text NOT NULL,
    picture_group integer NOT NULL,
    status text NOT NULL DEFAULT 'making' CHECK (status IN ('making', 'ready', 'used')),
    prompt text,
    solution jsonb,
    made_at timestamptz NOT NULL DEFAULT now(),
    changed_at timestamptz NOT NULL DEFAULT now(),
    CHECK (status <> 'ready' OR solution IS NOT NULL)
);
CREATE INDEX captcha_stock_on_shelf ON captcha_stock (type, lang, status, picture_group);

CREATE TABLE captcha_challenges (
    id text PRIMARY KEY,
    sitekey text NOT NULL REFERENCES captcha_sites ON DELETE CASCADE,
    hostname text NOT NULL,
    type text NOT NULL,
    mode text NOT NULL,
    solution jsonb,
    action text,
    cdata text,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    answered_at timestamptz,
    token_hash text UNIQUE,
    redeemed_at timestamptz,
    redemption_key text
);
CREATE INDEX captcha_challenges_by_age ON captcha_challenges (created_at);
CREATE INDEX captcha_challenges_open ON captcha_challenges (expires_at) WHERE solution IS NOT NULL;

CREATE TABLE captcha_statistics (
    day date,
    sitekey text REFERENCES captcha_sites ON DELETE CASCADE,
    type text,
    served bigint NOT NULL,
    passed bigint NOT NULL,
    failed bigint NOT NULL,
    verified bigint NOT NULL,
    PRIMARY KEY (day, sitekey, type)
);
""")
