"""Prepares the input of the price calculation from stored records.

`Offers` finds the coupons, activities, tax and freights that apply to a SKU, and converts them to the types of
terms.py.
"""

import weakref
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from backroom.pricing.rules.inputs.marketplaces import Marketplace
from backroom.pricing.rules.inputs.records import AMOUNTS, MOMENTS, Fields
from backroom.pricing.rules.inputs.usage import UNUSED, Shopper, Usage, budget_left, limit_reached
from backroom.pricing.rules.ruleset import RuleSet
from backroom.pricing.rules.terms import MOST_STOCK_UP, Activity, Coupon, Freight, Policy, Sku, Tax, region_key
from backroom.pricing.rules.values import money, times, urls

Scope = tuple[str, str]
ALL = ("all", "")


def scopes_of(sku: Fields) -> list[tuple[str, str]]:
    """Each (scope, target) by which a relation or a block can name this SKU, such as ("shop", "acme")."""
    scopes = [ALL, ("sku", sku["id"])]
    for scope in ("listing", "shop"):
        if scope in sku:
            scopes.append((scope, sku[scope]))
    if "url" in sku:
        scopes.append(("url", urls.without_tracking(sku["url"])))
    if "categories" in sku:
        scopes += [("category", name) for name in sku["categories"]]
    return scopes


def scope_of(link: Fields) -> tuple[str, str]:
    """The (scope, target) of a relation or a block."""
    if "target" not in link:
        return ALL
    return link["scope"], urls.without_tracking(link["target"]) if link["scope"] == "url" else link["target"]


def scope_of_tax(tax: Fields) -> Scope:
    return next(((scope, tax[scope]) for scope in ("sku", "category") if scope in tax), ALL)


def end_of(rule: Fields) -> int:
    return times.instant_of(rule["ends_at"]) if "ends_at" in rule else times.NEVER


def start_of(rule: Fields) -> int:
    return times.instant_of(rule["starts_at"]) if "starts_at" in rule else times.ALWAYS


class Offers:
    """Some SKUs and the records that affect their prices. Other records are ignored.

    `cutoffs` maps a target (such as a SKU's id or shop) to a time. The target's coupons and activities that had ended
    by that time may be missing from `lists`. `usage` says how far the coupons that have limits have been redeemed.
    """

    def __init__(
        self,
        lists: Mapping[str, Iterable[Fields]],
        marketplaces: Mapping[str, Marketplace],
        cutoffs: Mapping[str, int] | None = None,
        usage: Mapping[str, Usage] | None = None,
    ) -> None:
        self._cutoffs, self._usage = cutoffs, usage or {}
        self.skus = {record["id"]: record for record in lists["skus"]}
        self.coupons = {record["id"]: record for record in lists["coupons"]}
        self.marketplaces = marketplaces
        self._related, self._blocked = _by_scope(lists["relations"]), _by_scope(lists["blocks"])
        self._taxes = defaultdict[Scope, dict[str, Tax]](dict)
        for tax in lists["taxes"]:
            region = region_key(tax.get("region", ""))
            self._taxes[scope_of_tax(tax)][region] = Tax(money.rate(tax["percent"]), tax.get("included", False))
        self._activities = _group_by("sku", lists["activities"])
        self._freight_records = _group_by("shop", lists["freights"])
        self._budgets = {
            name: left
            for name, record in self.coupons.items()
            if (left := budget_left(record, self.usage(name))) is not None
        }
        # Caching bound methods would make a reference cycle, and leave all of this to the garbage collector.
        weak_self = weakref.proxy(self)
        self._rules = cache(partial(Offers._make_rules, weak_self))
        self._freights = cache(partial(Offers._make_freights, weak_self))
        self.unavailable = cache(partial(Offers._why_unavailable, weak_self))
        self.policy = cache(partial(Offers._make_policy, weak_self))
        self.coupon = cache(partial(Offers._make_coupon, weak_self))

    def usage(self, coupon_id: str) -> Usage:
        return self._usage.get(coupon_id, UNUSED)

    def related(self, sku: Fields) -> set[str]:
        return _in_scopes(self._related, scopes_of(sku))

    def blocked(self, sku: Fields) -> set[str]:
        return _in_scopes(self._blocked, scopes_of(sku))

    def _why_unavailable(self, coupon_id: str, marketplace: str, currency: str, shopper: Shopper | None) -> str | None:
        """Why a coupon is in no rule set for this marketplace, currency and shopper, or None if it can be."""
        record = self.coupons[coupon_id]
        if record.get("marketplace", marketplace) != marketplace:
            return "marketplace"
        if record.get("currency", currency) != currency:
            return "currency"
        layers = self.marketplaces[marketplace].layers
        if not (record.get("free_freight") or any(layer.name == record["layer"] for layer in layers)):
            return "layer"
        if "code" in record and not (shopper and shopper.gave(record["code"])):
            return "code"
        return limit_reached(record, self.usage(record["id"]), shopper.uses.get(record["id"], 0) if shopper else 0)

    def rules(self, sku_id: str, shopper: Shopper | None = None) -> RuleSet:
        return self._rules_of(self.skus[sku_id], scopes_of(self.skus[sku_id]), shopper)

    def terms(
        self, sku_id: str, *, price: int | None = None, since: int = times.ALWAYS, shopper: Shopper | None = None
    ) -> tuple[RuleSet, Sku]:
        """The arguments of `timeline.build` for one SKU: its rule set, and the SKU with its activities and charges.

        `price` replaces the SKU's own. The timeline will start at `since`, or at the SKU's latest cutoff if that is
        later. A stored timeline has no `shopper`.
        """
        record = self.skus[sku_id]
        scopes = scopes_of(record)
        return self._rules_of(record, scopes, shopper), self._sku(record, scopes, price, since)

    def sku(self, sku_id: str) -> Sku:
        return self._sku(self.skus[sku_id], scopes_of(self.skus[sku_id]), None, times.ALWAYS)

    def _sku(self, record: Fields, scopes: Sequence[Scope], price: int | None, since: int) -> Sku:
        currency = record["currency"]
        price = money.to_minor(record["price"], currency) if price is None else price
        if self._cutoffs:
            since = max(since, *(self._cutoffs.get(target, since) for _, target in scopes))
        activities = sorted([_activity(each, currency) for each in self._activities.get(record["id"], ())])
        taxes = self._taxes_of(scopes) if self._taxes else {}
        tax_rate, tax_included = taxes.pop("", (0, False))
        return Sku(
            record["id"],
            currency,
            price,
            [activity for activity in activities if activity.unit_price < price],
            tax_rate,
            record.get("purchase_limit"),
            self._freights(record.get("shop"), currency) or None,
            since,
            tax_included,
            taxes or None,
            record.get("title"),
        )

    def _taxes_of(self, scopes: Sequence[Scope]) -> dict[str, Tax]:
        """A SKU's taxes by region. Its own records win, then its categories' in their order, then those for all."""
        taxes: dict[str, Tax] = {}
        for kind in ("sku", "category", "all"):
            for scope in scopes:
                if scope[0] == kind and scope in self._taxes:
                    taxes = self._taxes[scope] | taxes
            if "" in taxes:  # it holds in every other region too, so less specific records do not count
                break
        return taxes

    def _rules_of(self, sku: Fields, scopes: Sequence[Scope], shopper: Shopper | None) -> RuleSet:
        coupon_ids = _in_scopes(self._related, scopes)
        if self._blocked:
            coupon_ids -= _in_scopes(self._blocked, scopes)
        capped = self._capped(sku, shopper) if self._budgets else None
        return self._rules(marketplace_of(sku), sku["currency"], frozenset(coupon_ids), capped, shopper)

    def _capped(self, sku: Fields, shopper: Shopper | None) -> frozenset[str]:
        """The coupons whose remaining budget is to cap their value.

        A stored timeline leaves out a budget that is too large to matter to it. Otherwise each redemption would reprice
        every SKU of the coupon. `store.redemptions.skus_above` asks the same question in SQL.
        """
        if shopper:
            return frozenset(self._budgets)
        freights = self._freights(sku.get("shop"), sku["currency"]).values()
        most = max([MOST_STOCK_UP * money.to_minor(sku["price"], sku["currency"]), *(each.amount for each in freights)])
        return frozenset(name for name, left in self._budgets.items() if left < most)

    def _make_policy(self, marketplace: str, currency: str) -> Policy:
        return self.marketplaces[marketplace].policy(currency)

    def _make_freights(self, shop: str | None, currency: str) -> dict[str, Freight]:
        return {
            region_key(each.get("region", "")): Freight(
                money.to_minor(each["amount"], currency),
                money.to_minor(each["free_from"], currency) if "free_from" in each else None,
                each.get("free_after_discounts", False),
            )
            for each in sorted(self._freight_records.get(shop or "", ()), key=lambda each: each.get("region", ""))
        }

    def _make_rules(
        self,
        marketplace: str,
        currency: str,
        coupon_ids: frozenset[str],
        capped: frozenset[str] | None,
        shopper: Shopper | None,
    ) -> RuleSet:
        records = filter(None, map(self.coupons.get, coupon_ids))
        usable = (each["id"] for each in records if not self.unavailable(each["id"], marketplace, currency, shopper))
        coupons = (self.coupon(name, currency, name in (capped or ())) for name in usable)
        return RuleSet(self.policy(marketplace, currency), coupons)

    def _make_coupon(self, coupon_id: str, currency: str, is_capped: bool = True) -> Coupon:
        """Convert a coupon's record to a `terms.Coupon`. Fields are matched by name, and `percent` becomes `rate`."""
        record = self.coupons[coupon_id]
        terms = {name: _term(name, value, currency) for name, value in record.items() if name in Coupon._fields}
        if "percent" in record:
            terms |= {"rate": money.rate(record["percent"]), "repeat": False}
        if "buy" in record:
            terms["min_quantity"] = max(record.get("min_quantity", 1), record["buy"] + record["get"])
        if record.get("free_freight"):
            terms["layer"] = ""
        terms["budget"] = left = self._budgets.get(coupon_id) if is_capped else None
        if left is not None:
            terms["cap"] = min(terms.get("cap", left), left)
        return Coupon(**terms)


def marketplace_of(sku: Fields) -> str:
    marketplace: str = sku.get("marketplace", "generic")
    return marketplace


def _in_scopes(by_scope: Mapping[Scope, set[str]], scopes: Sequence[Scope]) -> set[str]:
    return set().union(*filter(None, map(by_scope.get, scopes)))


def _term(name: str, value: Any, currency: str) -> Any:
    if name in AMOUNTS:
        return money.to_minor(value, currency)
    return times.instant_of(value) if name in MOMENTS else value


def _activity(record: Fields, currency: str) -> Activity:
    deposit = money.to_minor(record["deposit"], currency) if "deposit" in record else 0
    extra_worth = money.to_minor(record["deposit_worth"], currency) - deposit if "deposit_worth" in record else 0
    return Activity(
        money.to_minor(record["price"], currency) - extra_worth,
        record["id"],
        deposit,
        record.get("subsidy", False),
        record.get("track", "normal"),
        start_of(record),
        end_of(record),
        times.instant_of(record["preheat_at"]) if "preheat_at" in record else None,
        record.get("title"),
    )


def _group_by(field: str, records: Iterable[Fields]) -> dict[str, list[Fields]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record[field]].append(record)
    return grouped


def _by_scope(records: Iterable[Fields]) -> dict[Scope, set[str]]:
    grouped = defaultdict[Scope, set[str]](set)
    for record in records:
        grouped[scope_of(record)].add(record["coupon"])
    return grouped
