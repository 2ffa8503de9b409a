"""The seven lists of records. A field that is left out keeps its value, and null clears it."""

import json
from collections.abc import Iterator
from datetime import tzinfo
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from backroom.backbone import limits
from backroom.backbone.models import Model
from backroom.pricing.rules.marketplaces import Word
from backroom.pricing.rules.terms import Track, region_key
from backroom.pricing.rules.values import money, times
from backroom.pricing.rules.values.money import Amount, Currency, Percent, TaxPercent
from backroom.pricing.rules.values.times import Moment

Id = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]
Target = Annotated[str, Field(min_length=1, max_length=500, coerce_numbers_to_str=True)]
Title = Annotated[str, Field(max_length=1000)]
Count = Annotated[int, Field(ge=1, le=10**6)]
Scope = Literal["sku", "listing", "shop", "url"]
ListName = Literal["skus", "coupons", "relations", "blocks", "activities", "taxes", "freights"]
Fields = dict[str, Any]

AMOUNTS = ("price", "amount", "min_spend", "cap", "deposit", "deposit_worth", "free_from")
MOMENTS = ("starts_at", "ends_at", "preheat_at", "updated_at")


class Record(Model):
    key_fields: ClassVar[tuple[str, ...]] = ("id",)
    required: ClassVar[tuple[str, ...]] = ()

    deleted: bool | None = False
    updated_at: Moment | None = Field(default=None, description="A record older than the stored one is ignored")

    def normalised(self, zone: tzinfo) -> Fields:
        given = self.model_fields_set
        fields = {name: value for name, value in vars(self).items() if name in given}
        for name in MOMENTS:
            if fields.get(name):
                fields[name] = times.normalise(fields[name], zone, name == "ends_at")
        return fields


class Sku(Record):
    required = ("price",)

    id: Id
    marketplace: Word | None = Field(default=None, description="`generic` by default")
    price: Amount | None = None
    currency: Currency | None = None
    listing: Id | None = None
    shop: Id | None = None
    url: Target | None = None
    title: Title | None = None
    purchase_limit: Count | None = None


class _Promotion(Record):
    id: Id
    track: Track | None = None
    subsidy: bool | None = None
    starts_at: Moment | None = None
    ends_at: Moment | None = None
    preheat_at: Moment | None = None
    title: Title | None = None

    @model_validator(mode="after")
    def _days_in_order(self) -> Self:
        """Once a closing date has become the next midnight, the day before would look like an empty window."""
        start, end = self.starts_at, self.ends_at
        if start and end and len(start) == len(end) == len("2027-01-31") and end < start:
            raise ValueError("`ends_at` is before `starts_at`")
        return self


class Coupon(_Promotion):
    required = ("layer",)

    layer: Word | None = None
    amount: Amount | None = None
    percent: Percent | None = None
    min_spend: Amount | None = None
    min_quantity: Count | None = None
    repeat: bool | None = Field(default=None, description="`amount` counts once for each `min_spend`")
    cap: Amount | None = None
    group: Id | None = None
    currency: Currency | None = None


class Relation(Record):
    key_fields = ("coupon", "scope", "target")

    coupon: Id
    scope: Scope
    target: Target


class Block(Record):
    key_fields = ("coupon", "scope", "target")

    coupon: Id
    scope: Scope | None = Field(default=None, description="Without one, the coupon is blocked everywhere")
    target: Target | None = None

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.scope is None) != (self.target is None):
            raise ValueError("needs both `scope` and `target`, or neither")
        return self


class Activity(_Promotion):
    required = ("sku", "price")

    sku: Id | None = None
    price: Amount | None = None
    deposit: Amount | None = None
    deposit_worth: Amount | None = None
    currency: Currency | None = Field(default=None, description="If it is given, its SKU must have the same")


class Tax(Record):
    key_fields = ("sku",)
    required = ("percent",)

    sku: Id
    percent: TaxPercent | None = None


class Freight(Record):
    key_fields = ("shop", "region")
    required = ("amount",)

    shop: Id
    region: Id | None = Field(default=None, description="Without one, it is the shop's default")
    amount: Amount | None = None
    free_from: Amount | None = None
    currency: Currency | None = Field(default=None, description="If it is given, the shop's SKUs must have the same")


LISTS: dict[str, type[Record]] = {
    "skus": Sku,
    "coupons": Coupon,
    "relations": Relation,
    "blocks": Block,
    "activities": Activity,
    "taxes": Tax,
    "freights": Freight,
}


class Lists(Model):
    skus: list[Sku] = []
    coupons: list[Coupon] = []
    relations: list[Relation] = []
    blocks: list[Block] = []
    activities: list[Activity] = []
    taxes: list[Tax] = []
    freights: list[Freight] = []

    @model_validator(mode="before")
    @classmethod
    def _not_too_many(cls, given: Any) -> Any:
        lists = given.values() if isinstance(given, dict) else ()
        if sum(len(records) for records in lists if isinstance(records, list)) > limits.CHANGE_RECORDS:
            raise ValueError(f"a change has at most {limits.CHANGE_RECORDS:,} records; split it, or send a file")
        return given

    def normalised(self, zone: tzinfo) -> dict[str, list[Fields]]:
        given = {name: records for name in LISTS if (records := getattr(self, name))}
        return {name: [record.normalised(zone) for record in records] for name, records in given.items()}


def key_of(name: str, fields: Fields) -> str:
    names = LISTS[name].key_fields
    if name == "freights" and fields.get("region"):
        fields = fields | {"region": region_key(fields["region"])}
    return str(fields[names[0]]) if len(names) == 1 else json.dumps([*map(fields.get, names)], ensure_ascii=False)


def erasure(name: str, record: Fields) -> Fields:
    """The patch that deletes a record and, unlike `"deleted": true` alone, leaves only its key."""
    kind = LISTS[name]
    return (
        dict.fromkeys(kind.model_fields) | {field: record.get(field) for field in kind.key_fields} | {"deleted": True}
    )


def is_erasure(name: str, patch: Fields) -> bool:
    """It deletes, and clears what no record of its list can be without."""
    return bool(patch.get("deleted")) and all(patch.get(field, "") is None for field in LISTS[name].required)


def needs_currency(name: str, whole: Fields) -> bool:
    """A coupon with only a percentage applies in every currency."""
    return name == "skus" or (name == "coupons" and any(whole.get(field, "0") != "0" for field in AMOUNTS))


def suspicious_move(name: str, before: Fields, after: Fields) -> tuple[str, str] | None:
    """(field, how it moves), for a move that is more often a slip of the decimal mark or an empty cell than meant."""
    for field in (*AMOUNTS, "percent") if name != "taxes" else ():
        if field in before and field in after and before[field] not in ("0", after[field]):
            old, new = Decimal(before[field]), Decimal(after[field])
            if field == "price" and not new:
                return field, f"falls to zero, from {old}"
            converted = len({before.get("currency"), after.get("currency")} - {None}) > 1
            if new and not converted and not old / 10 <= new <= old * 10:
                return field, f"{'rises' if new > old else 'falls'} more than tenfold, from {old}"
    return None


def faults(name: str, whole: Fields, currency: str | None) -> Iterator[tuple[str, str]]:
    """(field, what is wrong with it), of a record that has been laid over the stored one."""
    for field in LISTS[name].required:
        if field not in whole:
            yield field, "is missing"
    for field in AMOUNTS:
        if currency and field in whole and not money.fits(whole[field], currency):
            yield field, f"has more decimals than {currency} has"
    if (
        "starts_at" in whole
        and "ends_at" in whole
        and times.instant_of(whole["ends_at"]) < times.instant_of(whole["starts_at"])
    ):
        yield "ends_at", "is before `starts_at`"
    if name == "coupons":
        if "amount" in whole and "percent" in whole:
            yield "amount", "cannot go with a `percent`; clear one of them"
        if "amount" not in whole and "percent" not in whole:
            yield "amount", "is missing, and so is `percent`"
        if whole.get("repeat") and "amount" in whole and whole.get("min_spend", "0") == "0":
            yield "repeat", "needs a `min_spend` above 0"
    if "deposit" in whole or "deposit_worth" in whole:
        deposit = Decimal(whole.get("deposit", 0))
        if not deposit <= Decimal(whole.get("deposit_worth", deposit)) <= Decimal(whole["price"]):
            yield "deposit_worth" if "deposit_worth" in whole else "deposit", "must lie between `deposit` and `price`"
