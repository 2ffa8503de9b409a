"""A captcha site keeps every old secret through its grace period, and demand is counted from solved challenges."""

from backroom.backbone.migrations import execute

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    # The two old_secret columns of captcha_sites stay, unused: the code before this revision runs during a deployment.
    execute("""
CREATE TABLE captcha_old_secrets (
    secret_hash text PRIMARY KEY,
    sitekey text NOT NULL REFERENCES captcha_sites ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX captcha_old_secrets_by_site ON captcha_old_secrets (sitekey);
INSERT INTO captcha_old_secrets
SELECT old_secret_hash, sitekey, old_secret_until FROM captcha_sites WHERE old_secret_until > now();

ALTER TABLE captcha_challenges ADD COLUMN unlisted_lang text;
CREATE INDEX captcha_challenges_solved_unlisted ON captcha_challenges (created_at)
    WHERE unlisted_lang IS NOT NULL AND token_hash IS NOT NULL;
DELETE FROM captcha_demand;
""")
