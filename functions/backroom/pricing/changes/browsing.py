"""What someone who plans a promotion asks: which groups of SKUs exist, what a coupon would reach, and what is on."""

from typing import Literal

from pydantic import Field

from backroom.backbone import limits
from backroom.backbone.models import Model, Page
from backroom.backbone.stores import search
from backroom.pricing.rules.inputs.marketplaces import Word
from backroom.pricing.rules.inputs.offers import scope_of
from backroom.pricing.rules.inputs.records import Scope, Target
from backroom.pricing.rules.values.money import Currency
from backroom.pricing.store.records import browsing, catalogue
from backroom.pricing.store.records.browsing import Grouping

_TIMED: tuple[Literal["coupons", "activities"], ...] = ("coupons", "activities")


class SkuGroup(Model):
    name: str
    skus: int


class ReachTarget(Model):
    scope: Scope
    target: Target | None = Field(default=None, description="The scope `all` has none")


class ReachRequest(Model):
    relations: list[ReachTarget] = Field(max_length=limits.CHANGE_RECORDS)
    blocks: list[ReachTarget] = Field(default=[], max_length=limits.CHANGE_RECORDS)
    currency: Currency | None = None
    marketplace: Word | None = None
    layer: Word | None = None


class Reach(Model):
    skus: int = Field(description="How many the coupon would be a candidate for")
    left_out: int = Field(description="Related and not blocked, but unfit for its currency, marketplace or layer")
    currencies: list[str] = Field(description="Of all those SKUs, the commonest first")


class CalendarEntry(Model):
    kind: Literal["coupons", "activities"]
    id: str = Field(description="The first of its records")
    title: str | None
    starts_at: str | None
    ends_at: str | None
    records: int = Field(description="Activities, or coupons with a code, that share a title and window are one entry")


class Calendar(Model):
    entries: list[CalendarEntry]
    complete: bool = Field(description=f"False if a kind has over {limits.LIST_ITEMS} entries; ask for fewer days")


def groups(grouping: Grouping, part: str, limit: int) -> Page[SkuGroup]:
    wanted = search.key(part.strip()) or ""
    found = [each for each in browsing.skus_by(grouping).items() if wanted in (search.key(each[0]) or "")]
    found.sort(key=lambda each: (search.key(each[0]) != wanted, -each[1], each[0]))
    return Page(items=[SkuGroup(name=name, skus=skus) for name, skus in found[:limit]])


def reach(request: ReachRequest) -> Reach:
    related, blocked = (
        [scope_of(each.model_dump(exclude_none=True)) for each in links]
        for links in (request.relations, request.blocks)
    )
    found = browsing.skus_in(related, blocked)
    layers = {name: [layer.name for layer in policy.layers] for name, policy in catalogue.marketplaces().items()}
    reached = sum(
        each.skus
        for each in found
        if request.currency in (None, each.currency)
        and request.marketplace in (None, each.marketplace)
        and request.layer in (None, *layers[each.marketplace])
    )
    return Reach(
        skus=reached,
        left_out=sum(each.skus for each in found) - reached,
        currencies=list(dict.fromkeys(each.currency for each in found)),
    )


def calendar(since: int, until: int) -> Calendar:
    most = limits.LIST_ITEMS
    found = {kind: browsing.promotions(kind, since, until, most + 1) for kind in _TIMED}
    return Calendar(
        entries=[CalendarEntry(kind=kind, **row._asdict()) for kind, rows in found.items() for row in rows[:most]],
        complete=all(len(rows) <= most for rows in found.values()),
    )
