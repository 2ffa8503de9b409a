"""Replacing and removing a marketplace's policy, which reprices its SKUs."""

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.stores import database as db
from backroom.pricing.changes import applying, lifecycle
from backroom.pricing.rules.inputs.marketplaces import Marketplace, built_in
from backroom.pricing.store.queue import batches, changes
from backroom.pricing.store.queue.batches import Affected
from backroom.pricing.store.records import catalogue


def get(name: str) -> Marketplace:
    found = catalogue.marketplaces().get(name)
    if found is None:
        raise not_found("marketplace", name)
    return found


def replace(name: str, policy: Marketplace | None, call: ApiCall) -> str:
    """Store a policy, or with None remove the user's own. It is stored at once, so the next change may name it."""
    change_id = call.id("chg")
    with db.transaction():
        db.lock(applying.LOCK)
        if policy:
            catalogue.save_marketplace(name, policy)
        elif get(name) and name not in built_in() and (sku := catalogue.any_sku_of(name)):  # `get` raises a 404
            raise Problem(
                409, "marketplace_in_use", f'the SKU "{sku}" is still on "{name}"; move or delete its SKUs first'
            )
        else:
            catalogue.delete_marketplace(name)
        changes.add(change_id, "marketplace", "calculating")
        batches.enqueue(change_id, Affected(scopes={("marketplace", name)}))
    lifecycle.wake_calculator()
    return change_id
