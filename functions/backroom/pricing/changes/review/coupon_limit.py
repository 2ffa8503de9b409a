"""The limit on coupons that are live on one SKU at the same time. Ended ones and those with a code do not count."""

from collections import Counter
from collections.abc import Sequence

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.pricing.changes.draft import PatchResult, PatchResults
from backroom.pricing.rules.inputs.offers import end_of, scope_of, scopes_of, start_of
from backroom.pricing.rules.ruleset import RuleSet
from backroom.pricing.rules.values import times
from backroom.pricing.store.queue.batches import Affected
from backroom.pricing.store.records import catalogue_reader
from backroom.pricing.store.records.catalogue_reader import CatalogueReader

_PAGE = 5000
# A change to one of these fields of a SKU or a coupon can make more coupons apply.
_FIELDS_THAT_SELECT_COUPONS = ("listing", "shop", "url", "categories", "marketplace", "currency", "layer", "code")


def check(reader: CatalogueReader, results: PatchResults, now: int) -> None:
    affected = Affected()
    linked = {each.after.record["coupon"] for each in results.get("relations", ())}
    coded = {coupon["id"] for coupon in reader.live("coupons", "key", linked) if "code" in coupon}
    for list_name, each in results.items():
        for result in each:
            has_code = "code" in result.after.record or result.after.record.get("coupon") in coded
            if not has_code and _may_add_coupons(list_name, result, now):
                affected.add(list_name, result.after.record)
    room = limits.LIVE_COUPONS - len(affected.coupons)
    if not (affected.skus or affected.scopes or affected.coupons):
        return
    if room >= 0 and catalogue_reader.unended_coupons(now, room + 1) <= room:
        return  # the whole catalogue has too few coupons to exceed the limit
    # A SKU's number of relations is a cheap upper bound. Its coupons are counted exactly only if that exceeds the
    # limit.
    added = Counter(scope_of(each.record)[1] for each in reader.overlay["relations"].values() if not each.deleted)
    added.update(scope_of(relation)[1] for relation in reader.live("relations", "coupon", affected.coupons))
    reached = reader.skus_reached(affected)
    for start in range(0, len(reached), _PAGE):
        records = reader.live("skus", "key", reached[start : start + _PAGE])
        targets = {sku["id"]: [target for _, target in scopes_of(sku)] for sku in records}
        counts = added + Counter(catalogue_reader.unended_coupons_by_target(set().union(*targets.values()), now))
        if suspects := [sku for sku, own in targets.items() if sum(counts[t] for t in own) > limits.LIVE_COUPONS]:
            _check_exactly(reader, sorted(suspects), now)


def _may_add_coupons(list_name: str, result: PatchResult, now: int) -> bool:
    before, after = result.before.record, result.after.record
    if list_name == "blocks":
        return result.effect == "deleted"
    if list_name not in ("skus", "coupons", "relations") or end_of(after) <= now:
        return False
    if result.effect != "updated":
        return result.effect == "created"
    widened = start_of(after) < start_of(before) or end_of(after) > end_of(before)
    return widened or any(before.get(field) != after.get(field) for field in _FIELDS_THAT_SELECT_COUPONS)


def _check_exactly(reader: CatalogueReader, skus: Sequence[str], now: int) -> None:
    offers, passed = reader.offers(skus), set[RuleSet]()
    for sku in skus:
        rules = offers.rules(sku)
        if rules not in passed:
            count, moment = _busiest_moment(rules, now)
            if count > limits.LIVE_COUPONS:
                when = "now" if moment == now else f"at {times.to_text(moment)}"
                raise Permanent(
                    "too_many_coupons",
                    f'the SKU "{sku}" would have {count:,} live coupons {when}, and at most {limits.LIVE_COUPONS} '
                    "may be live at once; end some, or relate them to fewer SKUs. Nothing was applied",
                )
            passed.add(rules)


def _busiest_moment(rules: RuleSet, now: int) -> tuple[int, int]:
    """The highest number of coupons that are live at once from now on, and the first moment at which that happens."""
    unended = [coupon for coupon in rules.coupons if coupon.ends_at > now]
    steps = [(max(coupon.starts_at, now), 1) for coupon in unended] + [(coupon.ends_at, -1) for coupon in unended]
    live, busiest = 0, (0, now)
    for moment, step in sorted(steps):
        live += step
        if live > busiest[0]:
            busiest = live, moment
    return busiest
