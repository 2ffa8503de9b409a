"""Calculating the timelines that changes are owed, a batch at a time."""

from collections.abc import Sequence

from backroom.backbone import database as db
from backroom.backbone import outbox
from backroom.backbone.logs import logger
from backroom.pricing import catalogue, changes, offers, store, timeline, timelines
from backroom.pricing.settings import PricingSettings

_SKUS_IN_AN_EVENT = 200


def calculate_next() -> bool:
    """Whether there was a batch to calculate."""
    size = PricingSettings.current().batch_size
    for change in store.open_changes():
        if batch := store.lease_dirty(change.version, size):
            logger.set_correlation_id(change.correlation_id)
            skus = [dirty.sku for dirty in batch]
            if any(dirty.tries > changes.TRIES for dirty in batch):
                detail = f'calculating "{skus[0]}" and its batch crashed the worker {changes.TRIES} times'
                changes.fail(change.id, "worker_crashed", f"{detail}; the records are stored, but old prices remain")
                store.drop_dirty(change.version)
            else:
                _calculate(change, skus)
            return True
    return False


def _calculate(change: db.Row, skus: list[str]) -> None:
    version, documents = work_out(skus)
    with db.transaction():
        differing = store.write_timelines(version, documents)
        announced = skus if change.force else differing
        for start in range(0, len(announced), _SKUS_IN_AN_EVENT):
            batch = announced[start : start + _SKUS_IN_AN_EVENT]
            data = {"skus": batch, "version": version, "change": change.id, "metadata": change.metadata}
            outbox.add("price.changed", change.id, data)
    # Every SKU, not just those that differ: a run that died here has stored them without evicting.
    if not timelines.evict(skus):
        store.delay_completion(change.id, timelines.CACHE_SECONDS)
        changes.wake_calculator(delay=timelines.CACHE_SECONDS + 1)
    store.settle_dirty(change.version, skus)
    logger.info("calculated", change=change.id, skus=len(skus), changed=len(differing))


def work_out(skus: Sequence[str]) -> tuple[int, dict[str, str | None]]:
    """Each SKU's document, None for one that is gone, and the version of the records that they come from."""
    with db.transaction(snapshot=True):
        version = store.version()
        found = catalogue.skus_with_rules(skus)
        stored = catalogue.stored("coupons", {coupon for each in found for coupon in each.coupons or ()})
    coupons = {key: (each.record, offers.coupon(each.record)) for key, each in stored.items() if not each.deleted}
    documents: dict[str, str | None] = dict.fromkeys(skus)
    for sku, tax, activities, related in found:
        live = [coupons[key] for key in related or () if key in coupons]
        offer = offers.offer(
            sku, [coupon for record, coupon in live if offers.applies(record, sku)], activities or [], tax
        )
        documents[offer.sku] = timelines.encode(timeline.build(offer, sku["currency"]))
    return version, documents
