"""Warnings about records that have no effect or look mistaken, such as a coupon that applies to no SKU.

They are not errors, because the missing SKU or relation may come in a later change.
"""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial

from backroom.pricing.changes.draft import PatchResults
from backroom.pricing.rules.inputs import faults
from backroom.pricing.rules.inputs.offers import ALL, Scope, end_of, scope_of, scope_of_tax, start_of
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.rules.inputs.reports import ChangeWarning
from backroom.pricing.rules.values import money
from backroom.pricing.store.queue.batches import SCOPE_COLUMNS
from backroom.pricing.store.records import catalogue
from backroom.pricing.store.records.catalogue_reader import CatalogueReader, SkuKind, kind_of

_SHOWN = 20  # the most warnings that are listed for each code
_CANDIDATES, _NEIGHBOURS = 1000, 100
_SINGULAR = {"coupons": "coupon", "activities": "activity", "relations": "relation", "blocks": "block"}
_SCOPES = {"sku": "id", "listing": "listing", "shop": "shop", "url": "URL", "category": "category"}

# (code, detail). A detail that takes queries to write is a function, which is called only if it is shown.
_Findings = Iterator[tuple[str, str | Callable[[], str]]]


class Warnings:
    def __init__(self) -> None:
        self._shown: list[ChangeWarning] = []
        self._counts: Counter[str] = Counter()

    def add(self, code: str, detail: str | Callable[[], str]) -> None:
        self._counts[code] += 1
        if self._counts[code] <= _SHOWN:
            self._shown.append(ChangeWarning(code=code, detail=detail if isinstance(detail, str) else detail()))

    def inspect(self, reader: CatalogueReader, results: PatchResults, now: int) -> None:
        for code, detail in _Inspection(reader, results, now).run():
            self.add(code, detail)

    def listed(self) -> list[ChangeWarning]:
        hidden = [(code, count - _SHOWN) for code, count in self._counts.items() if count > _SHOWN]
        return self._shown + [
            ChangeWarning(code=code, detail=f"and {more:,} more of this kind") for code, more in hidden
        ]


class _Inspection:
    def __init__(self, reader: CatalogueReader, results: PatchResults, now: int) -> None:
        self._reader, self._now = reader, now
        self._sent = defaultdict[str, list[Fields]](list)
        for name in results.keys() - {"skus"}:
            self._sent[name] = list(
                {each.key: each.after.record for each in results[name] if not each.after.deleted}.values()
            )
        self._new_skus = {each.key: each.after.record for each in results.get("skus", ()) if each.effect == "created"}
        # A coupon that keeps its layer and currency applies to the same SKUs as before, so it is not checked again.
        self._same_reach = {
            result.key
            for result in results.get("coupons", ())
            if result.effect == "updated"
            and all(
                result.before.record.get(field) == result.after.record.get(field) for field in ("layer", "currency")
            )
        }

    def run(self) -> _Findings:
        yield from self._empty_windows()
        yield from self._links()
        yield from self._activities_and_taxes()
        yield from self._waiting_activities()
        yield from self._freights()

    def _empty_windows(self) -> _Findings:
        for name in ("coupons", "activities"):
            for rule in self._sent[name]:
                if start_of(rule) == end_of(rule):
                    yield "empty_window", f'the {_SINGULAR[name]} "{rule["id"]}" ends as it starts, so it never applies'

    def _links(self) -> _Findings:
        reader, sent = self._reader, self._sent
        links = [(name, link) for name in ("relations", "blocks") for link in sent[name]]
        own = {coupon["id"] for coupon in sent["coupons"]} - self._same_reach
        coupons = {
            each["id"]: each for each in reader.live("coupons", "key", own | {each["coupon"] for _, each in links})
        }
        unended = {name for name, coupon in coupons.items() if end_of(coupon) > self._now}
        related = {name: set[Scope]() for name in sorted(own & unended)}
        for relation in [*reader.live("relations", "coupon", related), *sent["relations"]]:
            if relation["coupon"] in unended:
                related.setdefault(relation["coupon"], set()).add(scope_of(relation))
        scopes = {scope_of(link) for _, link in links if "target" in link}.union(*related.values())
        samples = reader.samples(scopes)
        for name, link in links:
            if link["coupon"] not in coupons:
                yield "unknown_coupon", partial(self._no_coupon, _SINGULAR[name], link["coupon"])
            if "target" in link and scope_of(link) not in samples:
                whose = f'the {_SINGULAR[name]} of "{link["coupon"]}"'
                yield "unknown_target", partial(self._no_sku, whose, scope_of(link))
        for name, reached in related.items():
            if name in own and reached.isdisjoint(samples):
                why = "none of its relations names one" if reached else "it has no relation"
                yield "unused_coupon", f'the coupon "{name}" applies to no SKU: {why}'
            given_away = (samples[each] for each in sorted(reached) if _gives_away(coupons[name], samples.get(each)))
            if sku := next(given_away, None):
                price = f'the price of "{sku["id"]}", {sku["price"]} {sku["currency"]}'
                yield "large_change", f'the coupon "{name}" takes off more than nine tenths of {price}'
        yield from self._unusable_coupons([(coupons[name], reached) for name, reached in related.items()], samples)

    def _unusable_coupons(
        self, related: Sequence[tuple[Fields, set[Scope]]], sample: Mapping[Scope, Fields]
    ) -> _Findings:
        """Warn of coupons whose layer or currency fits no SKU of a scope that they are related to.

        One sample SKU is tried first. All of the scope's SKUs are read only if the coupon does not fit the sample.
        """
        layers = {name: [layer.name for layer in policy.layers] for name, policy in catalogue.marketplaces().items()}

        def is_offered(coupon: Fields, marketplace: str) -> bool:
            has_layer = coupon.get("free_freight") or coupon["layer"] in layers[marketplace]
            return has_layer and coupon.get("marketplace", marketplace) == marketplace

        def fits(coupon: Fields, kinds: set[SkuKind]) -> bool:
            return any(is_offered(coupon, at) and coupon.get("currency", own) == own for at, own in kinds)

        doubts = [
            (coupon, scope)
            for coupon, scopes in related
            for scope in sorted(scopes)
            if scope in sample and not fits(coupon, {kind_of(sample[scope])})
        ]
        kinds, reported = self._reader.kinds({scope for _, scope in doubts}), set[str]()
        for coupon, scope in doubts:
            if coupon["id"] in reported or not kinds.get(scope) or fits(coupon, kinds[scope]):
                continue
            reported.add(coupon["id"])
            where = "any SKU" if scope == ALL else f'the {scope[0]} "{scope[1]}"'
            detail = f'the coupon "{coupon["id"]}" does not apply to {where}'
            if currencies := sorted({own for at, own in kinds[scope] if is_offered(coupon, at)}):
                yield "currency_mismatch", f"{detail}: it is in {coupon['currency']}, not {' or '.join(currencies)}"
            elif "marketplace" in coupon and all(at != coupon["marketplace"] for at, _ in kinds[scope]):
                yield "unused_coupon", f"{detail}: it is kept to the marketplace {coupon['marketplace']}"
            else:
                marketplace = coupon.get("marketplace") or min(kinds[scope])[0]
                lacks = f'the marketplace {marketplace} has no layer "{coupon["layer"]}"'
                yield "layer_not_in_marketplace", f"{detail}: {lacks}, only {', '.join(layers[marketplace])}"

    def _activities_and_taxes(self) -> _Findings:
        sales, taxes = self._sent["activities"], self._sent["taxes"]
        skus = {sku["id"]: sku for sku in self._reader.live("skus", "key", (each["sku"] for each in sales))}
        for sale in sales:
            if (sku := skus.get(sale["sku"])) is None:
                yield "unknown_target", partial(self._no_sku, f'the activity "{sale["id"]}"', ("sku", sale["sku"]))
            elif "deposit_worth" not in sale and end_of(sale) > self._now:
                offered, usual = (money.to_minor(each["price"], sku["currency"]) for each in (sale, sku))
                if offered >= usual:
                    prices = f'its price {sale["price"]} is not below the {sku["price"]} of "{sku["id"]}"'
                    yield "no_reduction", f'the activity "{sale["id"]}" does not apply: {prices}'
        taxed = set(map(scope_of_tax, taxes)) - {ALL}
        for scope in sorted(taxed - self._reader.samples(taxed).keys()):
            yield "unknown_target", partial(self._no_sku, "a tax", scope)

    def _waiting_activities(self) -> _Findings:
        """Check activities that were sent before their SKUs, now that there is a price to compare them with."""
        sent = {sale["id"] for sale in self._sent["activities"]}
        for sale in self._reader.live("activities", "sku", self._new_skus):
            move = faults.large_change("activities", self._new_skus[sale["sku"]], sale)
            if move and sale["id"] not in sent and end_of(sale) > self._now:
                yield "large_change", f'with the activity "{sale["id"]}", the price of "{sale["sku"]}" {move.problem}'

    def _freights(self) -> _Findings:
        shops = {("shop", freight["shop"]) for freight in self._sent["freights"]}
        for shop in sorted(shops - self._reader.samples(shops).keys()):
            yield "unknown_target", partial(self._no_sku, "a freight", shop)
        for freight in self._sent["freights"]:
            if re.fullmatch(r"[A-Z]{2,3}(\s*[,;/| ]\s*[A-Z]{2,3})+|.+[;|、].+", freight.get("region", "")):
                detail = f'the region "{freight["region"]}" of the shop "{freight["shop"]}" is taken as one name'
                yield "several_regions", f"{detail}; send a freight for each region"

    def _no_coupon(self, link: str, coupon: str) -> str:
        return f'a {link} names the coupon "{coupon}", which does not exist{self._nearest("coupons", "key", coupon)}'

    def _no_sku(self, whose: str, scope: Scope) -> str:
        if scope[0] == "category":
            nearest = _did_you_mean(scope[1], self._reader.some_categories(_CANDIDATES))
        else:
            nearest = self._nearest("skus", SCOPE_COLUMNS[scope[0]], scope[1])
        return f'{whose} reaches nothing: no SKU has the {_SCOPES[scope[0]]} "{scope[1]}"{nearest}'

    def _nearest(self, name: str, column: str, wanted: str) -> str:
        """A "did you mean" hint, from the column's first values and, in a long list, those that start alike."""
        candidates = self._reader.values_from(name, column, "", _CANDIDATES)
        if len(candidates) >= _CANDIDATES:
            for spelling in {wanted, wanted.strip(), wanted.lower(), wanted.upper(), wanted.title()}:
                for start in (spelling[:-2], spelling[:-1]):
                    candidates += self._reader.values_from(name, column, start, _NEIGHBOURS)
        return _did_you_mean(wanted, candidates)


def _did_you_mean(wanted: str, candidates: Sequence[str]) -> str:
    folded = {each.casefold(): each for each in candidates}
    close = difflib.get_close_matches(wanted.casefold(), folded, n=1)
    return f'; did you mean "{folded[close[0]]}"?' if close else ""


def _gives_away(coupon: Fields, sku: Fields | None) -> bool:
    if sku is None or coupon.get("currency", sku["currency"]) != sku["currency"]:
        return False
    if coupon.get("free_freight") or "buy" in coupon:
        return False
    price = Decimal(sku["price"])
    worth = Decimal(coupon["amount"]) if "amount" in coupon else price * Decimal(coupon["percent"]) / 100
    reached = Decimal(coupon.get("min_spend", 0)) <= price and coupon.get("min_quantity", 1) == 1
    return reached and 10 * min(worth, Decimal(coupon.get("cap", worth))) > 9 * price > 0
