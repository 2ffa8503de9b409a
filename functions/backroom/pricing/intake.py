"""Applying changes to the records, a part at a time, and marking the SKUs that they touch.

Changes take effect in the order in which they were accepted. A small one does not wait for a large one, though:
it goes first, and its patches are laid once more over whatever the large one writes to the same records.
"""

from backroom.backbone import database as db
from backroom.backbone.errors import Permanent
from backroom.backbone.logs import logger
from backroom.pricing import batches, catalogue, changes, store
from backroom.pricing.batches import Dirty
from backroom.pricing.patches import Draft, Tally
from backroom.pricing.rules.records import Fields, key_of
from backroom.pricing.settings import PricingSettings

LOCK = "pricing intake"


def apply_next(settings: PricingSettings) -> bool:
    """Whether a part was applied. While another worker is applying, this one had better calculate."""
    with db.transaction():
        if not db.try_lock(LOCK):
            return False
        with db.apart():
            oldest = store.oldest_unapplied()
            small = oldest and not oldest.small and store.oldest_unapplied(small=True)
            change = small if small and not small.keeps_its_turn else oldest
            if change is None or change.stage != "applying":
                return False
            _attempt(change, settings, overtakes=change is not oldest)
    return True


def _attempt(change: db.Row, settings: PricingSettings, *, overtakes: bool) -> None:
    logger.set_correlation_id(change.correlation_id)
    if change.tries >= changes.TRIES:
        return changes.fail(
            change.id, "worker_crashed", f"applying the change crashed its worker {changes.TRIES} times"
        )
    store.update(change.id, tries=change.tries + 1)  # committed first, so that a crash leaves it counted
    try:
        with db.transaction():
            return _apply(change, settings, overtakes)
    except Permanent as fault:
        if overtakes:  # it may rely on what it overtook
            return store.update(change.id, keeps_its_turn=True, tries=0)
        return changes.fail(change.id, fault.code, fault.detail)


def _apply(change: db.Row, settings: PricingSettings, overtakes: bool) -> None:
    part, last = store.take_part(change.id)
    draft, dirty, tally = Draft(settings.currency), Dirty(), Tally(change.dry_run)
    for name, patches in part.items():
        keys = [key_of(name, patch) for patch in patches]
        newer: list[Fields] = [] if change.dry_run else store.overtakers(change.position, name, keys)
        for number, laid in enumerate(draft.lay(name, patches + newer)):
            # A file was checked whole before its first part. A row that a newer change has since spoilt is left out.
            if laid.fault and change.kind == "records" and number < len(patches):
                detail = f'{name}[{number}] ("{laid.key}"): `{laid.fault[0]}` {laid.fault[1]}; nothing was applied'
                raise Permanent("invalid_record", detail)
            if number < len(patches):
                tally.add(name, laid)
            if change.force or laid.effect in ("created", "updated", "deleted"):
                dirty.add(name, laid.after.record)
                if laid.before.record:  # an activity that moves changes the price of the SKU that it leaves
                    dirty.add(name, laid.before.record)
        if overtakes and not change.dry_run:
            store.note_overtaking(change.position, name, keys, patches)
    if not change.dry_run:
        for name, records in draft.overlay.items():
            if records:
                catalogue.write(name, records)
        batches.owe(change.id, dirty)
    report = {"report": tally.report()} if change.kind == "records" else {}
    store.update(change.id, tries=0, stage="calculating" if last else "applying", **report)
    if last:
        store.forget_overtakers()
        logger.info("change applied", change=change.id)
