"""Applies changes to the records, one part at a time, and queues the SKUs that they affect.

Changes take effect in the order in which they were accepted. A small one does not wait for a large one, but the
result is the same as if it had: see store/queue/overtakers.py.
"""

from backroom.backbone.errors import Permanent
from backroom.backbone.models import Error
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import database as db
from backroom.pricing.changes import lifecycle
from backroom.pricing.changes.draft import CHANGED, Draft, PatchResult, PatchResults, fingerprint, invalid_records
from backroom.pricing.changes.review.review import Review
from backroom.pricing.changes.summary import PatchSummary
from backroom.pricing.rules.inputs.records import erasure, is_erasure
from backroom.pricing.rules.inputs.reports import Report
from backroom.pricing.settings import PricingSettings
from backroom.pricing.store import redemptions
from backroom.pricing.store.queue import batches, changes, overtakers
from backroom.pricing.store.queue.batches import Affected
from backroom.pricing.store.queue.changes import ChangeRow, Part
from backroom.pricing.store.queue.overtakers import OvertakingPatch
from backroom.pricing.store.records import catalogue
from backroom.pricing.store.records.catalogue_reader import CatalogueReader

LOCK = "pricing intake"  # held by whoever writes records or queues SKUs
_LINKS = ("relations", "blocks")


class _MustWait(Exception):
    """A small change may depend on an older one, so it cannot overtake it."""


def apply_next(settings: PricingSettings) -> bool:
    """Apply one part. False if there is none, or if another worker is applying."""
    with db.transaction():
        if not db.try_lock(LOCK):
            return False
        with db.separate_connection():
            oldest = changes.oldest_unapplied()
            small = changes.oldest_unapplied(small=True) if oldest and not oldest.small else None
            change = small if small and not small.keeps_its_turn else oldest
            if change is None or change.stage != "applying":
                return False
            _try_to_apply(change, settings, overtakes=change is not oldest)
    return True


def _try_to_apply(change: ChangeRow, settings: PricingSettings, *, overtakes: bool) -> None:
    logger.set_correlation_id(change.correlation_id)
    if change.tries >= lifecycle.MAX_TRIES:
        detail = f"applying the change crashed its worker {lifecycle.MAX_TRIES} times"
        lifecycle.fail(change.id, Error(code="worker_crashed", detail=detail))
        return
    changes.count_try(change.id)  # committed first, so that a crash leaves it counted
    try:
        with db.transaction():
            _apply_part(change, settings, overtakes)
    except _MustWait:
        changes.forbid_overtaking(change.id)
    except Permanent as error:
        if overtakes:  # it may be valid once the older changes have been applied
            changes.forbid_overtaking(change.id)
        else:
            lifecycle.fail(change.id, Error.of(error))


def _apply_part(change: ChangeRow, settings: PricingSettings, overtakes: bool) -> None:
    part, is_last = changes.take_part(change.id)
    if with_dependents := _erase_dependents(part):
        if overtakes:  # an older change may add more dependents
            raise _MustWait
        part |= with_dependents
    draft = Draft(settings.currency, change.position)
    results = {list_name: list(draft.apply(list_name, patches)) for list_name, patches in part.items()}
    # A file was reviewed whole before its first part. A row that has become invalid since is left out.
    report = _review(change, results, overtakes) if change.kind == "records" else None
    if not change.dry_run:
        if overtakes:
            _keep_overtaking_patches(change, part, results)
        _write(change, draft, results)
        if erased := [patch["id"] for patch in part.get("coupons", ()) if is_erasure("coupons", patch)]:
            redemptions.forget(erased)
    changes.mark_part_applied(change.id, report, was_last=is_last)
    if is_last:
        overtakers.delete_unneeded()
        logger.info("change applied", change=change.id)


def _erase_dependents(part: Part) -> Part:
    """The part's lists that gain patches to erase the records that refer to an erased coupon or SKU.

    Otherwise a new coupon or SKU with the same id would inherit those records.
    """
    extended: Part = {}
    for list_name in part.keys() & {"coupons", "skus"}:
        for patch in part[list_name]:
            if is_erasure(list_name, patch):
                for other, dependents in catalogue.dependents(list_name, patch["id"]).items():
                    patches = extended.setdefault(other, list(part.get(other, ())))
                    patches.extend(erasure(other, record) for record in dependents)
    return extended


def _review(change: ChangeRow, results: PatchResults, overtakes: bool) -> Report:
    """Check a change of records and return its report. Raises `Permanent` if it cannot be applied."""
    accepted = change.report or Report()
    if "fingerprint" in accepted and accepted["fingerprint"] != fingerprint(results):
        detail = "one of its records has been changed meanwhile, so nothing was applied; look at it again"
        raise Permanent("records_changed", detail)
    if change.dry_run:
        accepted = accepted | Report(fingerprint=fingerprint(results))
    if invalid := invalid_records(results):
        first = invalid[0]
        detail = f'{first.path} ("{first.key}"): `{first.fault.field}` {first.fault.problem}; nothing was applied'
        raise Permanent("invalid_record", detail, errors=[each.fault.at(each.path) for each in invalid])
    summary, review = PatchSummary(change.dry_run), Review(dry_run=change.dry_run)
    for list_name, of_list in results.items():
        for index, result in enumerate(of_list):
            if large := result.large_change:
                detail = f'{list_name}[{index}] ("{result.key}"): `{large.field}` {large.problem}'
                review.warnings.add("large_change", detail)
            summary.add(list_name, result)
    review.add(results)
    if overtakes and any(warning.code != "large_change" for warning in review.warnings.listed()):
        raise _MustWait  # an older change may still bring the records that the warnings miss
    return accepted | summary.report() | review.report()


def _keep_overtaking_patches(change: ChangeRow, part: Part, results: PatchResults) -> None:
    for list_name, patches in part.items():
        pairs = zip(patches, results[list_name], strict=True)
        kept = (OvertakingPatch(change.position, result.key, patch, result.before) for patch, result in pairs)
        overtakers.add(list_name, kept)


def _write(change: ChangeRow, draft: Draft, results: PatchResults) -> None:
    affected = Affected()
    linked = {each.after.record["coupon"] for name in _LINKS for each in results.get(name, ())}
    coded = {each["id"] for each in CatalogueReader(draft.overlay).live("coupons", "key", linked) if "code" in each}
    coded -= {each.key for each in results.get("coupons", ()) if not _needs_code("coupons", each, coded)}
    for list_name, of_list in results.items():
        for result in of_list:
            if change.force or (result.effect in CHANGED and not _needs_code(list_name, result, coded)):
                affected.add(list_name, result.before.record, result.after.record)
        if draft.overtaking[list_name]:
            _reapply_overtaking_patches(change, draft, list_name, affected)
        if draft.overlay[list_name]:
            catalogue.write(list_name, draft.overlay[list_name])
    batches.enqueue(change.id, affected)


def _needs_code(list_name: str, result: PatchResult, coded: set[str]) -> bool:
    """Whether a patch concerns only a coupon with a code. No timeline has those, so no SKU need be calculated."""
    if list_name == "coupons":
        return all(state.deleted or "code" in state.record for state in (result.before, result.after))
    return list_name in _LINKS and result.after.record["coupon"] in coded


def _reapply_overtaking_patches(change: ChangeRow, draft: Draft, list_name: str, affected: Affected) -> None:
    """Newer changes have overtaken this one. Apply their patches again on top, so that they come last."""
    newer = draft.overtaking[list_name]
    results = list(draft.apply(list_name, [each.patch for each in newer]))
    for result in results:
        draft.overlay[list_name][result.key] = result.after
        affected.add(list_name, result.before.record, result.after.record)
    # A patch that is now invalid was already reported as applied, so its record stays as that patch left it.
    for key in {result.key for result in results if result.fault}:
        del draft.overlay[list_name][key]
    updated = [each._replace(before=result.before) for each, result in zip(newer, results, strict=True)]
    overtakers.replace(change.position, list_name, updated)
