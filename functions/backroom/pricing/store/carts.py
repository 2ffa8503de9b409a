"""Reads all that a cart needs in one statement, which is one snapshot and saves a dozen round trips."""

from collections.abc import Collection

from pydantic_core import from_json

from backroom.backbone.stores import database as db
from backroom.pricing.rules.inputs.offers import Offers
from backroom.pricing.rules.inputs.usage import Shopper, Usage
from backroom.pricing.rules.terms import code_key
from backroom.pricing.store.bulk import in_list, json_list
from backroom.pricing.store.records import catalogue

_PARTS = {
    "skus": "record FROM skus",
    "relations": "record FROM links",
    "coupons": "record FROM coupons",
    "blocks": """record FROM pricing_blocks WHERE NOT deleted AND (target = ANY(ARRAY(TABLE targets))
                 OR coupon = ANY(ARRAY(SELECT key FROM coupons)) AND scope IS NULL)""",
    "activities": f"record FROM pricing_activities WHERE {in_list('sku', 'skus')} AND ends_at > :at AND NOT deleted",
    "taxes": f"record FROM pricing_taxes WHERE ({in_list('sku', 'skus')} OR sku IS NULL) AND NOT deleted",
    "freights": "record FROM pricing_freights WHERE shop = ANY(ARRAY(SELECT shop FROM skus)) AND NOT deleted",
    "policies": "CAST(json_build_array(id, policy) AS text) FROM pricing_marketplaces",
    "usage": """CAST(json_build_array(coupon, uses, spent) AS text) FROM pricing_coupon_usage
                WHERE coupon = ANY(ARRAY(SELECT key FROM coupons))""",
    "customer": """CAST(json_build_array(coupon, count(*)) AS text) FROM pricing_redeemed_coupons
                   WHERE coupon = ANY(ARRAY(SELECT key FROM coupons)) AND customer = :customer GROUP BY coupon""",
}
_COLUMNS = ", ".join(f"array_to_string(ARRAY(SELECT {select}), ',') AS {name}" for name, select in _PARTS.items())
_IS_OFFERED = "code IS NULL AND ends_at > :at AND NOT deleted"
# Few relations are checked one by one. Many are mostly of codes or ended coupons, so the search starts at the coupons.
# A join would leave that choice to PostgreSQL, whose statistics are stale after an import.
_FEW_RELATIONS = 1000
# A coupon with a code is read only if that was given, and then even if it has ended, so that the cart can say so.
_SQL = f"""
WITH skus AS (
    SELECT * FROM pricing_skus WHERE {in_list("key", "skus")} AND NOT deleted
), targets AS (
    SELECT unnest(ARRAY['', key, listing, shop, url]) COLLATE "C" FROM skus
    UNION SELECT jsonb_array_elements_text(categories) FROM skus
), given AS (
    SELECT key, record FROM pricing_coupons WHERE {in_list("code", "codes")} AND NOT deleted
), related AS (
    SELECT coupon, record FROM pricing_relations WHERE target = ANY(ARRAY(TABLE targets)) AND NOT deleted
    LIMIT {_FEW_RELATIONS}
), links AS (
    SELECT related.* FROM related WHERE (SELECT count(*) FROM related) < {_FEW_RELATIONS}
    AND (SELECT {_IS_OFFERED} FROM pricing_coupons WHERE key = coupon)
    UNION ALL SELECT coupon, record FROM pricing_relations WHERE (SELECT count(*) FROM related) = {_FEW_RELATIONS}
    AND coupon = ANY(ARRAY(SELECT key FROM pricing_coupons WHERE {_IS_OFFERED}))
    AND (target IN (TABLE targets)) IS TRUE AND NOT deleted
    UNION ALL SELECT coupon, record FROM pricing_relations
    WHERE coupon = ANY(ARRAY(SELECT key FROM given)) AND target IN (TABLE targets) AND NOT deleted
), coupons AS (
    SELECT key, record FROM pricing_coupons WHERE key = ANY(ARRAY(SELECT coupon FROM links)) UNION TABLE given
) SELECT {_COLUMNS}"""


def read(skus: Collection[str], codes: Collection[str], customer: str | None, at: int) -> tuple[Offers, Shopper]:
    """The records that affect these SKUs' prices at the moment `at`, and what the customer has redeemed of them."""
    (row,) = db.rows(_SQL, skus=json_list(skus), codes=json_list(map(code_key, codes)), customer=customer, at=at)
    parts = {name: from_json(f"[{text}]") for name, text in zip(_PARTS, row, strict=True)}
    usage = {coupon: Usage(uses, spent) for coupon, uses, spent in parts["usage"]}
    offers = Offers(parts, catalogue.with_built_in(dict(parts["policies"])), usage=usage)
    return offers, Shopper(codes, dict(parts["customer"]))
