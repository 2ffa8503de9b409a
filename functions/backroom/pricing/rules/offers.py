"""From records to the terms that the arithmetic takes."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping

from backroom.pricing.rules import money, times
from backroom.pricing.rules.marketplaces import Marketplace
from backroom.pricing.rules.records import Fields
from backroom.pricing.rules.ruleset import RuleSet
from backroom.pricing.rules.terms import Activity, Coupon, Policy, Sku

Scope = tuple[str | None, str | None]
EVERYWHERE = (None, None)


def scopes_of(sku: Fields) -> list[tuple[str, str]]:
    return [("sku", sku["id"]), *((scope, sku[scope]) for scope in ("listing", "shop", "url") if scope in sku)]


class Offers:
    """Some SKUs and the live records that bear on them. Records that do not are ignored."""

    def __init__(self, lists: Mapping[str, Iterable[Fields]], marketplaces: Mapping[str, Marketplace]) -> None:
        self.skus = {record["id"]: record for record in lists["skus"]}
        self.coupons = {record["id"]: record for record in lists["coupons"]}
        self.marketplaces = marketplaces
        self._related, self._blocked = _by_scope(lists["relations"]), _by_scope(lists["blocks"])
        self._taxes = {record["sku"]: money.rate(record["percent"]) for record in lists["taxes"]}
        self._activities, self._freights = _by("sku", lists["activities"]), _by("shop", lists["freights"])
        self._rules = functools.cache(self._make_rules)
        self._policy = functools.cache(self._make_policy)
        self._coupon = functools.cache(lambda coupon_id: coupon(self.coupons[coupon_id]))

    def related(self, sku: Fields) -> set[str]:
        return set().union(*filter(None, map(self._related.get, scopes_of(sku))))

    def blocked(self, sku: Fields) -> set[str]:
        return (
            set().union(*filter(None, map(self._blocked.get, [EVERYWHERE, *scopes_of(sku)])))
            if self._blocked
            else set()
        )

    def terms(self, sku_id: str) -> tuple[RuleSet, Sku]:
        record = self.skus[sku_id]
        currency = record["currency"]
        price = money.minor(record["price"], currency)
        activities = sorted(_activity(each, currency) for each in self._activities.get(sku_id, ()))
        freights = {
            each.get("region", ""): (money.minor(each["amount"], currency), _optional(each, "free_from", currency))
            for each in sorted(self._freights.get(record.get("shop", ""), ()), key=lambda each: each.get("region", ""))
        }
        sales = [activity for activity in activities if activity.unit_price < price]
        return (
            self._rules(
                record.get("marketplace", "generic"), currency, frozenset(self.related(record) - self.blocked(record))
            ),
            Sku(
                sku_id,
                currency,
                price,
                sales,
                self._taxes.get(sku_id, 0),
                record.get("purchase_limit"),
                freights or None,
            ),
        )

    def _make_policy(self, marketplace: str, currency: str) -> Policy:
        return self.marketplaces[marketplace].policy(currency)

    def _make_rules(self, marketplace: str, currency: str, coupon_ids: frozenset[str]) -> RuleSet:
        policy = self._policy(marketplace, currency)
        layers = {layer.name for layer in policy.layers}
        records = filter(None, map(self.coupons.get, coupon_ids))
        return RuleSet(
            policy, (self._coupon(r["id"]) for r in records if r["currency"] == currency and r["layer"] in layers)
        )


def coupon(record: Fields) -> Coupon:
    currency = record["currency"]
    return Coupon(
        record["id"],
        record["layer"],
        _optional(record, "amount", currency) or 0,
        money.rate(record["percent"]) if "percent" in record else None,
        _optional(record, "min_spend", currency) or 0,
        record.get("min_quantity", 1),
        record.get("repeat", False) and "amount" in record,
        _optional(record, "cap", currency),
        record.get("group"),
        *_when(record),
    )


def _activity(record: Fields, currency: str) -> Activity:
    deposit, worth = _optional(record, "deposit", currency) or 0, _optional(record, "deposit_worth", currency)
    extra_worth = 0 if worth is None else worth - deposit
    return Activity(money.minor(record["price"], currency) - extra_worth, record["id"], deposit, *_when(record))


def _when(record: Fields) -> tuple[bool, str, int, int, int | None]:
    """The fields that a coupon and an activity both end with."""
    return (
        record.get("subsidy", False),
        record.get("track", "normal"),
        times.instant_of(record["starts_at"]) if "starts_at" in record else times.ALWAYS,
        times.instant_of(record["ends_at"]) if "ends_at" in record else times.NEVER,
        times.instant_of(record["preheat_at"]) if "preheat_at" in record else None,
    )


def _optional(record: Fields, field: str, currency: str) -> int | None:
    return money.minor(record[field], currency) if field in record else None


def _by(field: str, records: Iterable[Fields]) -> dict[str, list[Fields]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record[field]].append(record)
    return grouped


def _by_scope(records: Iterable[Fields]) -> dict[Scope, set[str]]:
    grouped = defaultdict(set)
    for record in records:
        grouped[record.get("scope"), record.get("target")].add(record["coupon"])
    return grouped
