"""Activities and freights are charged in their SKUs' currency. No change may put their amounts in another one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from backroom.backbone.errors import Permanent
from backroom.pricing.changes.draft import PatchResult
from backroom.pricing.rules.offers import end_of
from backroom.pricing.rules.records import Fields
from backroom.pricing.store.catalogue_reader import CatalogueReader

Outcomes = Mapping[str, Sequence[PatchResult]]


def check(view: CatalogueReader, outcomes: Outcomes, now: int) -> None:
    for conflict in (_of_activities(view, outcomes, now), _of_freights(view, outcomes)):
        if said := next(conflict, None):
            raise Permanent("invalid_record", f"{said}. Nothing was applied")


def _differs(laid: PatchResult, *fields: str) -> bool:
    return laid.effect == "updated" and all(laid.before.record.get(x) != laid.after.record.get(x) for x in fields)


def _is_converted(laid: PatchResult) -> bool:
    """A SKU that keeps its price only has its currency corrected, and so have its other amounts."""
    return _differs(laid, "currency", "price")


def _of_activities(view: CatalogueReader, outcomes: Outcomes, now: int) -> Iterator[str]:
    skus = {x.key: x for x in outcomes.get("skus", ()) if x.effect == "created" or _differs(x, "currency")}
    sent = {laid.key for laid in outcomes.get("activities", ())}
    for sale in view.live("activities", "sku", skus):
        sku = skus[sale["sku"]]
        if sale["id"] in sent or end_of(sale) <= now:
            continue
        own = sale.get("currency") or (sku.before.record["currency"] if _is_converted(sku) else sku.currency)
        if own != sku.currency:
            said = f'the SKU "{sku.key}" would be in {sku.currency}, but its activity "{sale["id"]}" is in {own}'
            yield f"{said}; send its new price in the same change, or delete it first"


def _of_freights(view: CatalogueReader, outcomes: Outcomes) -> Iterator[str]:
    arriving: dict[str, set[str]] = defaultdict(set)  # the currencies that come to each shop
    for laid in outcomes.get("skus", ()):
        if "shop" in laid.after.record and (laid.effect == "created" or _differs(laid, "shop") or _is_converted(laid)):
            arriving[laid.after.record["shop"]].add(laid.after.record["currency"])
    sent = [laid for laid in outcomes.get("freights", ()) if not laid.after.deleted]
    opened = {laid.after.record["shop"] for laid in sent if laid.effect == "created"}
    resent, freights = [laid.after.record for laid in sent], defaultdict[str, list[Fields]](list)
    for freight in view.live("freights", "shop", arriving.keys() | opened):
        if freight["amount"] != "0":
            freights[freight["shop"]].append(freight)
    # Mostly a shop's new SKUs are like any one of its others, and the rest need not be read.
    known = {
        shop: {sku["currency"]} for (_, shop), sku in CatalogueReader().samples([("shop", x) for x in freights]).items()
    }
    doubtful = [("shop", shop) for shop in sorted(freights) if shop in opened or arriving[shop] != known.get(shop)]
    before, after = CatalogueReader().kinds(doubtful), view.kinds(doubtful)
    for scope in doubtful:
        shop = scope[1]
        old, new = ({currency for _, currency in kinds.get(scope, ())} for kinds in (before, after))
        if not new or (new <= old and shop not in opened):
            continue
        said = f'the shop "{shop}" would have SKUs in {" and ".join(sorted(new))}'
        if len(new) > 1:
            yield f"{said}, but a freight has one currency; give each currency a shop of its own"
        for freight in freights[shop]:
            if own := {freight["currency"]} - new if "currency" in freight else freight not in resent and old - new:
                yield f"{said}, but its freight is in {min(own)}; send it in the same change, or delete it first"
