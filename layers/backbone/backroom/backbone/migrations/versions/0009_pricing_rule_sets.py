"""Pricing: shared rule sets, `ends_at` columns, no default currency, and looser matching of URLs and regions.

Timelines and histories are not rewritten here: the code still reads their first format.
"""

import json
import secrets
import unicodedata

from backroom.backbone.migrations import execute
from backroom.backbone.stores import database as db

revision = "0009"
down_revision = "0008"

NEVER = 1 << 58
# The tracking parameters as of this revision, for PostgreSQL. A longer list needs a new revision.
TRACKING = (
    r"(?<=[?&])(utm_\w*|mtm_\w*|pk_\w+|mc_[ce]id|gad_\w+|_ga|_gl|_hs\w+|[gd]clid|gclsrc|[gw]braid|(fb|ms|tt|tw|y)clk?id"
    r"|srsltid|igshid|mkt_tok|spm|scm|pvid|ali_refid|ali_trackid|awc|cjevent|irclickid|sscid|epik|_kx)(=[^&]*)?(?=&|$)"
)


def upgrade() -> None:
    execute("""
CREATE TABLE pricing_rule_sets (
    digest text COLLATE "C" PRIMARY KEY,
    document text NOT NULL,
    check_at timestamptz  -- when to look whether any timeline still names it
);
CREATE INDEX ON pricing_rule_sets (check_at) WHERE check_at IS NOT NULL;
ALTER TABLE pricing_timelines ADD rules text COLLATE "C";
CREATE INDEX ON pricing_timelines (rules) WHERE rules IS NOT NULL;

ALTER TABLE pricing_batches ADD has_ended_rules boolean NOT NULL DEFAULT false;
ALTER TABLE pricing_clock ADD recalibrated_at timestamptz;
ALTER TABLE pricing_changes DROP CONSTRAINT pricing_changes_kind_check,
    ADD CHECK (kind IN ('records', 'file', 'marketplace', 'recalibration', 'upgrade'));

CREATE INDEX ON pricing_skus ((CAST(record AS json)->>'currency')) WHERE NOT deleted;
CREATE INDEX ON pricing_blocks (coupon);
""")
    _add_ends()
    _keep_the_currency()
    _name_overtakers_fields()
    _fold_regions()
    _strip_tracking()
    _reprice()


def _add_ends() -> None:
    for name in ("coupons", "activities"):
        execute(f"""
ALTER TABLE pricing_{name} ADD ends_at bigint NOT NULL DEFAULT {NEVER};
UPDATE pricing_{name} SET ends_at = 1000000 * extract(epoch FROM CAST(CAST(record AS json)->>'ends_at' AS timestamptz))
    WHERE CAST(record AS json)->>'ends_at' IS NOT NULL;
""")
    execute("""
CREATE INDEX ON pricing_coupons (ends_at);
DROP INDEX pricing_activities_sku_idx;
CREATE INDEX ON pricing_activities (sku, ends_at);
""")


def _keep_the_currency() -> None:
    """Store the old default currency, CNY, as a setting if the stack has pricing records or an unfinished change."""
    lists = ("skus", "coupons", "relations", "blocks", "activities", "taxes", "freights")
    tables = [*(f"pricing_{name}" for name in lists), "pricing_changes WHERE ended_at IS NULL"]
    if db.value("SELECT " + " OR ".join(f"EXISTS (SELECT FROM {table})" for table in tables)):
        stored = db.value("SELECT value FROM settings WHERE section = 'pricing'") or {}
        db.run("DELETE FROM settings WHERE section = 'pricing'")
        db.run("INSERT INTO settings (section, value) VALUES ('pricing', :value)", value={"currency": "CNY"} | stored)


def _name_overtakers_fields() -> None:
    for row in db.rows("SELECT position, list, entry FROM pricing_overtakers"):
        position, key, patch, before = json.loads(row.entry)
        key = _freight_key(patch) if row.list == "freights" else key
        before = dict(zip(("record", "deleted", "updated_at"), before, strict=True))
        db.run(
            "UPDATE pricing_overtakers SET key = :key, entry = :entry WHERE position = :position",
            key=key,
            entry=json.dumps({"position": position, "key": key, "patch": patch, "before": before}),
            position=row.position,
        )


def _fold_regions() -> None:
    """Case-fold the freights' regions. If that makes duplicates, keep the newest one, preferring those not deleted."""
    sql = "SELECT key, shop, region FROM pricing_freights WHERE region IS NOT NULL ORDER BY deleted, age(xmin), key"
    winners, losers = dict[str, db.Row](), list[str]()
    for row in db.rows(sql):
        if winners.setdefault(_freight_key(row._asdict()), row) is not row:
            losers.append(row.key)
    db.run("DELETE FROM pricing_freights WHERE key = ANY(:keys)", keys=losers)
    db.run(
        """UPDATE pricing_freights SET key = folded->>0, region = folded->>1
           FROM json_each(:keys) AS given (old, folded) WHERE key = old""",
        keys={row.key: [key, _folded(row.region)] for key, row in winners.items() if key != row.key},
    )
    db.run("CREATE TEMPORARY TABLE merged_shops (shop text) ON COMMIT DROP")
    db.copy("merged_shops", [json.loads(key)[:1] for key in losers])


def _freight_key(fields: dict[str, str]) -> str:
    region = fields.get("region")
    return json.dumps([fields["shop"], region and _folded(region)], ensure_ascii=False)


def _folded(region: str) -> str:
    return unicodedata.normalize("NFKC", region).strip().casefold()


def _strip_tracking() -> None:
    """Remove tracking parameters from the URL columns that are searched. The records keep their URLs as sent."""
    links = [(name, "target", "scope = 'url'") for name in ("relations", "blocks")]
    for name, column, where in [("skus", "url", "true"), *links]:
        page = f"split_part({column}, '#', 1)"
        query = f"regexp_replace('?' || substring({page} FROM '\\?(.*)'), :tracking, '', 'gi')"
        kept = f"array_to_string(array_remove(string_to_array(substr({query}, 2), '&'), ''), '&')"
        fragment = f"coalesce(substring({column} FROM '#.*'), '')"
        plain = f"split_part({page}, '?', 1) || coalesce('?' || nullif({kept}, ''), '') || {fragment}"
        changes = f"{where} AND strpos({column}, '?') > 0 AND {column} <> {plain}"
        db.run(f"UPDATE pricing_{name} SET {column} = {plain} WHERE {changes}", tracking=TRACKING)


def _reprice() -> None:
    """Queue one change that recalculates the SKUs whose prices or prior prices may differ, or with large timelines."""
    change_id = f"chg_{secrets.token_hex(12)}"
    sizes = db.column(
        """WITH affected AS (
               SELECT s.key FROM pricing_skus s JOIN (
                   SELECT scope, target, record, deleted FROM pricing_relations
                   UNION ALL SELECT scope, target, record, deleted FROM pricing_blocks
               ) link ON scope = 'url' AND target = url AND NOT link.deleted
               WHERE CAST(s.record AS json)->>'url' <> CAST(link.record AS json)->>'target'
               UNION SELECT key FROM pricing_skus WHERE shop IN (SELECT shop FROM merged_shops)
               UNION SELECT sku FROM pricing_timelines WHERE octet_length(document) > 20000
               UNION SELECT sku FROM pricing_activities a JOIN pricing_timelines USING (sku)
                   WHERE NOT deleted AND ends_at < 1000000 * extract(epoch FROM now()) AND right(history, 3) <> '[]]'
           ), numbered AS (
               SELECT key, (row_number() OVER (ORDER BY key) - 1) / 500 AS batch, count(*) OVER () AS skus FROM affected
           ) INSERT INTO pricing_batches (change_id, version, priority, size, skus, has_ended_rules)
             SELECT :id, (SELECT version + 1 FROM pricing_clock), max(skus), count(*), array_agg(key), true
             FROM numbered GROUP BY batch RETURNING size""",
        id=change_id,
    )
    if sizes:
        db.run("UPDATE pricing_clock SET version = version + 1")
        db.run(
            """INSERT INTO pricing_changes (id, kind, stage, small, force, dry_run, metadata, skus)
               VALUES (:id, 'upgrade', 'calculating', false, false, false, '{}', :skus)""",
            id=change_id,
            skus=sum(sizes),
        )
