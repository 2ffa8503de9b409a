"""Queues the SKUs whose timelines redemptions have changed: a coupon ran out or came back, or its budget is low."""

import secrets

from backroom.backbone.stores import database as db
from backroom.pricing.changes import applying
from backroom.pricing.rules.inputs import usage
from backroom.pricing.rules.inputs.offers import scope_of
from backroom.pricing.rules.values import money
from backroom.pricing.store import redemptions
from backroom.pricing.store.queue import batches, changes
from backroom.pricing.store.queue.batches import Affected
from backroom.pricing.store.records.catalogue_reader import CatalogueReader


def queue_skus() -> bool:
    """False if no coupon's sums have changed, or if another worker is writing records."""
    if not redemptions.pending():
        return False
    with db.transaction():
        if not db.try_lock(applying.LOCK):
            return False
        pending, affected, reader = redemptions.pending(), Affected(), CatalogueReader()
        for coupon in reader.live("coupons", "key", pending):
            most = pending[coupon["id"]].most
            if "code" in coupon:
                continue
            if usage.limit_reached(coupon, most):
                affected.coupons.add(coupon["id"])
            elif (left := usage.budget_left(coupon, most)) is not None:
                scopes = map(scope_of, reader.live("relations", "coupon", [coupon["id"]]))
                affected.skus.update(redemptions.skus_above(scopes, money.to_text(left, coupon["currency"])))
        if affected.skus or affected.coupons:
            change_id = f"chg_{secrets.token_hex(12)}"
            changes.add(change_id, "redemption", "calculating")
            batches.enqueue(change_id, affected)
        redemptions.mark_queued(pending)
    return True
