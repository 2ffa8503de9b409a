"""The SQL of redemptions, and of the sums that they add up to for each coupon."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from backroom.backbone.stores import database as db
from backroom.pricing.rules.inputs.usage import Usage
from backroom.pricing.rules.terms import MOST_STOCK_UP
from backroom.pricing.store.bulk import in_list, json_list, select_json
from backroom.pricing.store.queue import batches


class RedemptionRow(NamedTuple):
    id: str
    position: int
    order_no: str
    request_digest: str
    customer: str | None
    cart: dict[str, Any]
    created_at: datetime


class PendingUsage(NamedTuple):
    present: Usage
    most: Usage  # the highest sums since its SKUs were last queued


def get(redemption_id: str) -> RedemptionRow | None:
    return db.record(RedemptionRow, "SELECT * FROM pricing_redemptions WHERE id = :id", id=redemption_id)


def of_order(order_no: str) -> RedemptionRow | None:
    return db.record(RedemptionRow, "SELECT * FROM pricing_redemptions WHERE order_no = :order_no", order_no=order_no)


def newest(order_no: str | None, coupon: str | None, after: int, limit: int) -> list[RedemptionRow]:
    sql = f"""SELECT * FROM pricing_redemptions WHERE position < :after
              {"AND order_no = :order_no" if order_no else ""}
              {"AND id IN (SELECT redemption FROM pricing_redeemed_coupons WHERE coupon = :coupon)" if coupon else ""}
              ORDER BY position DESC LIMIT :limit"""
    return db.records(RedemptionRow, sql, order_no=order_no, coupon=coupon, after=after or 2**62, limit=limit)


def add(redemption_id: str, order_no: str, digest: str, customer: str | None, cart: str) -> RedemptionRow:
    sql = """INSERT INTO pricing_redemptions (id, order_no, request_digest, customer, cart)
             VALUES (:id, :order_no, :digest, :customer, :cart) RETURNING *"""
    values = {"id": redemption_id, "order_no": order_no, "digest": digest, "customer": customer, "cart": cart}
    return db.records(RedemptionRow, sql, **values)[0]


def count_uses(
    redemption_id: str, customer: str | None, discounts: Mapping[str, int], published: Collection[str]
) -> dict[str, Usage]:
    """Count one use of each coupon, and return the new sums. Their rows stay locked until the transaction ends.

    `published` names the coupons whose sums may change a timeline.
    """
    rows = db.rows(
        f"""WITH used AS (
                INSERT INTO pricing_redeemed_coupons
                SELECT :id, key, :customer, CAST(value AS numeric) FROM json_each_text(:discounts) RETURNING *
            ) INSERT INTO pricing_coupon_usage AS old
              SELECT coupon, 1, amount, {in_list("coupon", "published")}, 1, amount FROM used ORDER BY coupon
              ON CONFLICT (coupon) DO UPDATE SET
                  uses = old.uses + 1, most_uses = greatest(old.most_uses, old.uses + 1),
                  spent = old.spent + excluded.spent, most_spent = greatest(old.most_spent, old.spent + excluded.spent),
                  is_pending = old.is_pending OR excluded.is_pending
              RETURNING coupon, uses, spent""",
        id=redemption_id,
        customer=customer,
        discounts=dict(discounts),
        published=json_list(published),
    )
    return {row.coupon: Usage(row.uses, int(row.spent)) for row in rows}


def delete(redemption_id: str) -> bool:
    """Delete a redemption, and take its uses off the sums. False if there is none."""
    if not db.value("SELECT true FROM pricing_redemptions WHERE id = :id FOR UPDATE", id=redemption_id):
        return False
    of_redemption = "coupon IN (SELECT coupon FROM pricing_redeemed_coupons WHERE redemption = :id)"
    db.run(f"SELECT FROM pricing_coupon_usage WHERE {of_redemption} ORDER BY coupon FOR UPDATE", id=redemption_id)
    db.run(
        """UPDATE pricing_coupon_usage u SET uses = uses - 1, spent = spent - amount, is_pending = true
           FROM pricing_redeemed_coupons r WHERE r.coupon = u.coupon AND redemption = :id""",
        id=redemption_id,
    )
    db.run("DELETE FROM pricing_redemptions WHERE id = :id", id=redemption_id)
    return True


def forget(coupons: Collection[str]) -> None:
    """Drop the counts of erased coupons, so that a new coupon with the same id starts from zero."""
    which, names = in_list("coupon", "coupons"), json_list(coupons)
    db.run(f"SELECT FROM pricing_coupon_usage WHERE {which} ORDER BY coupon FOR UPDATE", coupons=names)
    for table in ("pricing_coupon_usage", "pricing_redeemed_coupons"):
        db.run(f"DELETE FROM {table} WHERE {which}", coupons=names)


def usage(coupons: Collection[str]) -> dict[str, Usage]:
    sql = f"SELECT * FROM pricing_coupon_usage WHERE {in_list('coupon', 'coupons')}"
    rows = db.rows(sql, coupons=json_list(coupons)) if coupons else ()
    return {row.coupon: Usage(row.uses, int(row.spent)) for row in rows}


def uses_by(customer: str | None, coupons: Collection[str]) -> dict[str, int]:
    sql = f"""SELECT coupon, count(*) FROM pricing_redeemed_coupons
              WHERE {in_list("coupon", "coupons")} AND customer = :customer GROUP BY coupon"""
    return db.pairs(sql, coupons=json_list(coupons), customer=customer) if customer and coupons else {}


def pending() -> dict[str, PendingUsage]:
    """The coupons whose sums timelines may not show yet."""
    rows = db.rows("SELECT * FROM pricing_coupon_usage WHERE is_pending ORDER BY coupon LIMIT 1000")
    return {
        row.coupon: PendingUsage(Usage(row.uses, int(row.spent)), Usage(row.most_uses, int(row.most_spent)))
        for row in rows
    }


def mark_queued(seen: Mapping[str, PendingUsage]) -> None:
    """Note that these coupons' SKUs are queued. One whose sums have changed since they were read stays pending."""
    for coupon, (present, most) in sorted(seen.items()):
        db.run(
            """UPDATE pricing_coupon_usage SET is_pending = false, most_uses = uses, most_spent = spent
               WHERE coupon = :coupon AND uses = :uses AND spent = :spent
               AND most_uses = :most_uses AND most_spent = :most_spent""",
            coupon=coupon,
            **present._asdict(),
            most_uses=most.uses,
            most_spent=most.spent,
        )


def skus_above(scopes: Iterable[tuple[str, str]], budget_left: str) -> list[str]:
    """The SKUs in these scopes whose timelines so small a budget can change. See `Offers._capped`."""
    where, values = batches.in_scopes(scopes)
    found = f"""FROM pricing_skus WHERE ({where}) AND NOT deleted AND (
                    {MOST_STOCK_UP} * CAST(CAST(record AS json)->>'price' AS numeric) > :left OR shop IN (
                        SELECT shop FROM pricing_freights
                        WHERE CAST(CAST(record AS json)->>'amount' AS numeric) > :left AND NOT deleted))"""
    return select_json("CAST(to_json(key) AS text)", found, left=Decimal(budget_left), **values)
