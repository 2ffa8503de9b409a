"""Refuses a change that would leave an activity or a freight in a different currency from its SKUs."""

from collections import defaultdict
from collections.abc import Iterator

from backroom.backbone.errors import Permanent
from backroom.pricing.changes.draft import PatchResult, PatchResults
from backroom.pricing.rules.inputs.offers import end_of
from backroom.pricing.rules.inputs.records import Fields
from backroom.pricing.store.records.catalogue_reader import CatalogueReader


def check(reader: CatalogueReader, results: PatchResults, now: int) -> None:
    for conflict in (_of_activities(reader, results, now), _of_freights(reader, results)):
        if detail := next(conflict, None):
            raise Permanent("invalid_record", f"{detail}. Nothing was applied")


def _differs(result: PatchResult, *fields: str) -> bool:
    return result.effect == "updated" and all(
        result.before.record.get(each) != result.after.record.get(each) for each in fields
    )


def _is_converted(result: PatchResult) -> bool:
    """Whether the SKU gets a new currency and price. With the same price, its currency is only being corrected."""
    return _differs(result, "currency", "price")


def _of_activities(reader: CatalogueReader, results: PatchResults, now: int) -> Iterator[str]:
    skus = {
        each.key: each for each in results.get("skus", ()) if each.effect == "created" or _differs(each, "currency")
    }
    sent = {result.key for result in results.get("activities", ())}
    for sale in reader.live("activities", "sku", skus):
        sku = skus[sale["sku"]]
        if sale["id"] in sent or end_of(sale) <= now:
            continue
        own = sale.get("currency") or (sku.before.record["currency"] if _is_converted(sku) else sku.currency)
        if own != sku.currency:
            detail = f'the SKU "{sku.key}" would be in {sku.currency}, but its activity "{sale["id"]}" is in {own}'
            yield f"{detail}; send its new price in the same change, or delete it first"


def _of_freights(reader: CatalogueReader, results: PatchResults) -> Iterator[str]:
    # Maps a shop to the currencies of its new, moved or converted SKUs.
    arriving: dict[str, set[str]] = defaultdict(set)
    for result in results.get("skus", ()):
        if "shop" in result.after.record and (
            result.effect == "created" or _differs(result, "shop") or _is_converted(result)
        ):
            arriving[result.after.record["shop"]].add(result.after.record["currency"])
    sent = [result for result in results.get("freights", ()) if not result.after.deleted]
    with_new_freight = {result.after.record["shop"] for result in sent if result.effect == "created"}
    resent, freights = [result.after.record for result in sent], defaultdict[str, list[Fields]](list)
    for freight in reader.live("freights", "shop", arriving.keys() | with_new_freight):
        if freight["amount"] != "0":
            freights[freight["shop"]].append(freight)
    # Compare with one sample SKU of each shop first. All of a shop's SKUs are read only if the currencies differ, or if
    # the shop gets a new freight.
    known = {
        shop: {sku["currency"]}
        for (_, shop), sku in CatalogueReader().samples([("shop", each) for each in freights]).items()
    }
    to_check = [
        ("shop", shop) for shop in sorted(freights) if shop in with_new_freight or arriving[shop] != known.get(shop)
    ]
    before, after = CatalogueReader().kinds(to_check), reader.kinds(to_check)
    for scope in to_check:
        shop = scope[1]
        old, new = ({currency for _, currency in kinds.get(scope, ())} for kinds in (before, after))
        if not new or (new <= old and shop not in with_new_freight):
            continue
        detail = f'the shop "{shop}" would have SKUs in {" and ".join(sorted(new))}'
        if len(new) > 1:
            yield f"{detail}, but a freight has one currency; give each currency a shop of its own"
        for freight in freights[shop]:
            # A freight that names no currency is in the shop's old one, unless this change sends it again.
            implied = new if freight in resent else old
            if own := ({freight["currency"]} if "currency" in freight else implied) - new:
                yield f"{detail}, but its freight is in {min(own)}; send it in the same change, or delete it first"
