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
    name text NOT NULL,
    hostnames text[] NOT NULL,
    types text[] NOT NULL,
    challenges_per_minute integer NOT NULL
);

CREATE TABLE captcha_stock (
    id text PRIMARY KEY,
    type text NOT NULL,
    lang text NOT NULL,
    picture_group integer NOT NULL,
    status text NOT NULL DEFAULT 'making' CHECK (status IN ('making', 'ready', 'used')),
    prompt text,
    solution jsonb,
    changed_at timestamptz NOT NULL DEFAULT now(),
    CHECK (status <> 'ready' OR solution IS NOT NULL)
);
CREATE INDEX captcha_stock_on_shelf ON captcha_stock (type, lang, status, picture_group);

CREATE TABLE captcha_challenges (
    id text PRIMARY KEY,
    sitekey text NOT NULL REFERENCES captcha_sites ON DELETE CASCADE,
    hostname text NOT NULL,
    type text NOT NULL,
    solution jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    answered_at timestamptz,
    token_hash text UNIQUE,
    redeemed_at timestamptz,
    redemption_key text
);
CREATE INDEX captcha_challenges_by_age ON captcha_challenges (created_at);
""")
