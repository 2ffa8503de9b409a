"""Applying changes to the records, one at a time and in order, and marking the SKUs that they touch."""

from dataclasses import dataclass, field
from datetime import datetime

from backroom.backbone import database as db
from backroom.backbone.errors import Permanent
from backroom.backbone.logs import logger
from backroom.pricing import catalogue, changes, store
from backroom.pricing.catalogue import Stored
from backroom.pricing.records import LISTS, Fields
from backroom.pricing.settings import PricingSettings


@dataclass
class Touched:
    skus: set[str] = field(default_factory=set)
    coupons: set[str] = field(default_factory=set)
    scopes: set[tuple[str, str]] = field(default_factory=set)

    def add(self, name: str, record: Fields) -> None:
        if "target" in record:
            self.scopes.add((record["scope"], record["target"]))
        elif name in ("coupons", "blocks"):
            self.coupons.add(record.get("coupon") or record["id"])
        elif sku := record.get("id" if name == "skus" else "sku"):
            self.skus.add(sku)


def apply_next() -> bool:
    """Whether there was a change to apply."""
    with db.session_lock("pricing intake"):
        change_id = store.begin_oldest_change()
        if change_id is None:
            return False
        change = store.waiting_change(change_id)
        logger.set_correlation_id(change.correlation_id)
        try:
            if change.tries > changes.TRIES:
                raise Permanent(
                    "worker_crashed", f"the change crashed its worker {changes.TRIES} times, and was not applied"
                )
            with db.transaction():
                _apply(change_id, change.records)
        except Permanent as fault:
            changes.fail(change_id, fault.code, fault.detail)
    return True


def _apply(change_id: str, lists: dict[str, list[Fields]]) -> None:
    touched, currency = Touched(), PricingSettings.current().currency
    for name, patches in lists.items():
        if not patches:
            continue
        keys = [LISTS[name].key(patch) for patch in patches]
        records = catalogue.stored(name, keys)
        for number, (key, patch) in enumerate(zip(keys, patches, strict=True)):
            before = records.get(key)
            after = _laid_over(before, patch, {"currency": currency} if name in ("skus", "coupons") else {})
            if after is None:
                continue
            if fault := not after.deleted and next(LISTS[name].faults(after.record), None):
                raise Permanent("invalid_record", f'{name}[{number}] ("{key}") {fault}; nothing was applied')
            records[key] = after
            # Moving an activity changes the price of the SKU that it leaves, too.
            for state in filter(None, (before, after)):
                touched.add(name, state.record)
        catalogue.write(name, records)
    version = store.next_version()
    skus = catalogue.mark_dirty(version, touched.skus, touched.coupons, touched.scopes)
    store.mark_applied(change_id, version, skus)
    logger.info("change applied", change=change_id, skus=skus)


def _laid_over(before: Stored | None, patch: Fields, defaults: Fields) -> Stored | None:
    """None when the patch is older than what is stored."""
    before = before or Stored({}, False, None)
    fields = before.record | patch
    deleted, stamp = fields.pop("deleted", False), fields.pop("updated_at", None)
    updated_at = datetime.fromisoformat(stamp) if stamp else before.updated_at
    if updated_at and before.updated_at and updated_at < before.updated_at:
        return None
    return Stored(defaults | {name: value for name, value in fields.items() if value is not None}, deleted, updated_at)
