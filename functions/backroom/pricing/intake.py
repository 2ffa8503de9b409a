"""Applying changes to the records, a part at a time, and marking the SKUs that they touch.

Changes take effect in the order in which they were accepted. A small one does not wait for a large one, though:
it goes first, and its patches are laid once more over whatever the large one writes to the same records.
"""

from backroom.backbone import database as db
from backroom.backbone.errors import Permanent
from backroom.backbone.logs import logger
from backroom.pricing import batches, catalogue, changes, overtaking, store
from backroom.pricing.batches import Dirty
from backroom.pricing.overtaking import Overtaker
from backroom.pricing.patches import Draft, Laid, Tally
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
    draft, dirty, tally = Draft(settings.currency, change.position), Dirty(), Tally(change.dry_run)
    for name, patches in part.items():
        laid_here = list(draft.lay(name, patches))
        for number, laid in enumerate(laid_here):
            # A file was checked whole before its first part. A row that has been spoilt since is left out.
            if laid.fault and change.kind == "records":
                detail = f'{name}[{number}] ("{laid.key}"): `{laid.fault[0]}` {laid.fault[1]}; nothing was applied'
                raise Permanent("invalid_record", detail)
            tally.add(name, laid)
            if change.force or laid.effect in ("created", "updated", "deleted"):
                _mark(dirty, name, laid)
        if overtakes and not change.dry_run:
            pairs = zip(patches, laid_here, strict=True)
            overtaking.note(name, (Overtaker(change.position, laid.key, patch, laid.before) for patch, laid in pairs))
        if draft.overtakers[name] and not change.dry_run:
            _lay_overtakers(change, draft, name, dirty)
    if not change.dry_run:
        for name, records in draft.overlay.items():
            if records:
                catalogue.write(name, records)
        batches.owe(change.id, dirty)
    report = {"report": tally.report()} if change.kind == "records" else {}
    store.update(change.id, tries=0, stage="calculating" if last else "applying", **report)
    if last:
        overtaking.forget_settled()
        logger.info("change applied", change=change.id)


def _lay_overtakers(change: db.Row, draft: Draft, name: str, dirty: Dirty) -> None:
    overtakers = draft.overtakers[name]
    again = list(draft.lay(name, [each.patch for each in overtakers]))
    for laid in again:
        draft.overlay[name][laid.key] = laid.after
        _mark(dirty, name, laid)
    # One that no longer fits has been reported as completed, so its record stays as it left it.
    for key in {laid.key for laid in again if laid.fault}:
        del draft.overlay[name][key]
    renewed = [each._replace(before=laid.before) for each, laid in zip(overtakers, again, strict=True)]
    overtaking.renew(change.position, name, renewed)


def _mark(dirty: Dirty, name: str, laid: Laid) -> None:
    """An activity that moves changes the price of the SKU that it leaves, too."""
    for state in (laid.before, laid.after):
        if state.record:
            dirty.add(name, state.record)
