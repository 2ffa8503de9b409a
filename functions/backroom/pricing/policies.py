"""Replacing and removing a marketplace's policy, which reprices its SKUs."""

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.stores import database as db
from backroom.pricing import batches, catalogue, changes, intake, store
from backroom.pricing.batches import Dirty
from backroom.pricing.rules.marketplaces import Marketplace, built_in


def get(name: str) -> Marketplace:
    found = catalogue.marketplaces().get(name)
    if found is None:
        raise not_found("marketplace", name)
    return found


def replace(name: str, policy: Marketplace | None, call: ApiCall) -> str:
    """None removes the user's own policy. It is stored at once, so the next change may name it."""
    change_id = call.id("chg")
    with db.transaction():
        db.lock(intake.LOCK)
        if policy:
            catalogue.save_marketplace(name, policy)
        elif get(name) and name not in built_in() and (sku := catalogue.a_sku_of(name)):
            raise Problem(
                409, "marketplace_in_use", f'the SKU "{sku}" is still on "{name}"; move or delete its SKUs first'
            )
        else:
            catalogue.delete_marketplace(name)
        store.add_change(change_id, "marketplace", "calculating")
        batches.owe(change_id, Dirty(scopes={("marketplace", name)}))
    changes.wake_calculator()
    return change_id
