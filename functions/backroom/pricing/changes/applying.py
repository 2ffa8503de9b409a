"""Applying changes to the records, a part at a time, and marking the SKUs that they touch.

Changes take effect in the order in which they were accepted. A small one does not wait for a large one, though:
it goes first, and its patches are laid once more over whatever the large one writes to the same records.
"""

from typing import Any

from backroom.backbone.errors import Permanent
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import database as db
from backroom.pricing.changes import lifecycle
from backroom.pricing.changes.draft import CHANGED, Draft, PatchSummary
from backroom.pricing.changes.review.review import Outcomes, Review
from backroom.pricing.rules.records import erasure, is_erasure
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import batches, catalogue, changes, overtakers
from backroom.pricing.store.batches import Affected
from backroom.pricing.store.changes import Part
from backroom.pricing.store.overtakers import Overtaker

LOCK = "pricing intake"


class _MustWait(Exception):
    """A small change cannot go before the older ones after all."""


def apply_next(settings: PricingSettings) -> bool:
    """Whether a part was applied. While another worker is applying, this one had better calculate."""
    with db.transaction():
        if not db.try_lock(LOCK):
            return False
        with db.separate_connection():
            oldest = changes.oldest_unapplied()
            small = oldest and not oldest.small and changes.oldest_unapplied(small=True)
            change = small if small and not small.keeps_its_turn else oldest
            if change is None or change.stage != "applying":
                return False
            _attempt(change, settings, overtakes=change is not oldest)
    return True


def _attempt(change: db.Row, settings: PricingSettings, *, overtakes: bool) -> None:
    logger.set_correlation_id(change.correlation_id)
    if change.tries >= lifecycle.MAX_TRIES:
        return lifecycle.fail(
            change.id, "worker_crashed", f"applying the change crashed its worker {lifecycle.MAX_TRIES} times"
        )
    changes.update(change.id, tries=change.tries + 1)  # committed first, so that a crash leaves it counted
    try:
        with db.transaction():
            return _apply(change, settings, overtakes)
    except (Permanent, _MustWait) as fault:
        if isinstance(fault, Permanent) and not overtakes:
            return lifecycle.fail(change.id, fault.code, fault.detail)
        return changes.update(change.id, keeps_its_turn=True, tries=0)  # it may rely on what it overtook


def _apply(change: db.Row, settings: PricingSettings, overtakes: bool) -> None:
    part, last = changes.take_part(change.id)
    if dependents := _erased_along(part):
        if overtakes:  # an older change may bring more of them
            raise _MustWait
        part |= dependents
    draft, dirty = Draft(settings.currency, change.position), Affected()
    outcomes = {name: list(draft.lay(name, patches)) for name, patches in part.items()}
    # A file was reviewed whole before its first part. A row that has been spoilt since is left out.
    report = {"report": _review(change, outcomes, overtakes)} if change.kind == "records" else {}
    if not change.dry_run:
        for name, laid_here in outcomes.items():
            for laid in laid_here:
                if change.force or laid.effect in CHANGED:
                    dirty.add(name, laid.before.record, laid.after.record)
            if overtakes:
                pairs = zip(part[name], laid_here, strict=True)
                overtakers.note(name, (Overtaker(change.position, x.key, patch, x.before) for patch, x in pairs))
            if draft.overtakers[name]:
                _lay_overtakers(change, draft, name, dirty)
            if draft.overlay[name]:
                catalogue.write(name, draft.overlay[name])
        batches.enqueue(change.id, dirty)
    changes.update(change.id, tries=0, stage="calculating" if last else "applying", **report)
    if last:
        overtakers.forget_settled()
        logger.info("change applied", change=change.id)


def _review(change: db.Row, outcomes: Outcomes, overtakes: bool) -> dict[str, Any]:
    """The report of a change that was sent as lists."""
    tally, review = PatchSummary(change.dry_run), Review(dry_run=change.dry_run)
    for name, laid_here in outcomes.items():
        for number, laid in enumerate(laid_here):
            if problem := laid.fault or laid.suspicious_move:
                said = f'{name}[{number}] ("{laid.key}"): `{problem[0]}` {problem[1]}'
                if laid.fault:
                    raise Permanent("invalid_record", f"{said}; nothing was applied")
                review.warnings.add("large_change", said)
            tally.add(name, laid)
    review.add(outcomes)
    if overtakes and any(each["code"] != "large_change" for each in review.warnings.listed()):
        raise _MustWait  # what it misses may be in an older change
    return (change.report or {}) | tally.report() | review.report()


def _erased_along(part: Part) -> Part:
    """Erasing a coupon or SKU takes the records about it along, or a new one with its id would inherit them."""
    along: Part = {}
    for name in part.keys() & {"coupons", "skus"}:
        for patch in part[name]:
            if is_erasure(name, patch):
                for other, found in catalogue.dependents(name, patch["id"]).items():
                    along.setdefault(other, list(part.get(other, ()))).extend(erasure(other, each) for each in found)
    return along


def _lay_overtakers(change: db.Row, draft: Draft, name: str, dirty: Affected) -> None:
    overtakers = draft.overtakers[name]
    again = list(draft.lay(name, [each.patch for each in overtakers]))
    for laid in again:
        draft.overlay[name][laid.key] = laid.after
        dirty.add(name, laid.before.record, laid.after.record)
    # One that no longer fits has been reported as completed, so its record stays as it left it.
    for key in {laid.key for laid in again if laid.fault}:
        del draft.overlay[name][key]
    renewed = [each._replace(before=laid.before) for each, laid in zip(overtakers, again, strict=True)]
    overtakers.renew(change.position, name, renewed)
