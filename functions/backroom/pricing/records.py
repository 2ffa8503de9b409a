"""The lists of records that a change carries. A field that is left out keeps its value, and null clears it."""

import json
from collections.abc import Iterator
from datetime import tzinfo
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from backroom.backbone import limits
from backroom.backbone.models import Metadata, Model
from backroom.pricing import money, times
from backroom.pricing.money import Amount, Currency, Percent
from backroom.pricing.price import Layer, Track
from backroom.pricing.times import Moment

Id = Annotated[str, Field(min_length=1, max_length=200)]
Target = Annotated[str, Field(min_length=1, max_length=500)]
Title = Annotated[str, Field(max_length=1000)]
Scope = Literal["sku", "listing", "shop", "url"]
Fields = dict[str, Any]


class Record(Model):
    key_fields: ClassVar[tuple[str, ...]] = ("id",)
    required: ClassVar[tuple[str, ...]] = ()

    deleted: bool = False
    updated_at: Moment | None = Field(default=None, description="A record older than the stored one is ignored")

    @classmethod
    def key(cls, fields: Fields) -> str:
        parts = [fields.get(name) for name in cls.key_fields]
        return str(parts[0]) if len(parts) == 1 else json.dumps(parts, ensure_ascii=False)

    @classmethod
    def faults(cls, whole: Fields) -> Iterator[str]:
        """What is wrong with a record once it has been laid over the stored one."""
        yield from (f"has no `{name}`" for name in cls.required if name not in whole)
        if "starts_at" in whole and "ends_at" in whole and whole["ends_at"] <= whole["starts_at"]:
            yield "ends before it starts"
        for name in ("price", "amount", "min_spend", "cap") if "currency" in whole else ():
            if name in whole and not money.fits(whole[name], whole["currency"]):
                yield f"has a `{name}` with more decimals than {whole['currency']} has"

    def normalised(self, zone: tzinfo) -> Fields:
        fields = self.model_dump(mode="json", exclude_unset=True)
        for name in ("starts_at", "ends_at", "updated_at"):
            if fields.get(name):
                moment = times.read(fields[name], zone, closing=name == "ends_at")
                fields[name] = moment.isoformat(timespec="microseconds")
        return fields


class Sku(Record):
    required = ("price",)

    id: Id
    marketplace: Literal["generic"] | None = None
    price: Amount | None = None
    currency: Currency | None = None
    listing: Id | None = None
    shop: Id | None = None
    url: Target | None = None
    title: Title | None = None


class _Promotion(Record):
    id: Id
    track: Track | None = None
    starts_at: Moment | None = None
    ends_at: Moment | None = None
    title: Title | None = None


class Coupon(_Promotion):
    required = ("layer",)

    layer: Layer | None = None
    amount: Amount | None = None
    percent: Percent | None = None
    min_spend: Amount | None = None
    min_quantity: int | None = Field(default=None, ge=1, le=10**6)
    repeat: bool | None = Field(default=None, description="`amount` counts once for each `min_spend`")
    cap: Amount | None = None
    currency: Currency | None = None

    @classmethod
    def faults(cls, whole: Fields) -> Iterator[str]:
        yield from super().faults(whole)
        if ("amount" in whole) == ("percent" in whole):
            yield "needs either `amount` or `percent`; clear the other with null"
        if whole.get("repeat") and not ("amount" in whole and Decimal(whole.get("min_spend", 0))):
            yield "repeats, so it needs an `amount` and a `min_spend` above 0"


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

    @classmethod
    def faults(cls, whole: Fields) -> Iterator[str]:
        yield from super().faults(whole)
        deposit = Decimal(whole.get("deposit", 0))
        if not deposit <= Decimal(whole.get("deposit_worth", deposit)) <= Decimal(whole["price"]):
            yield "needs a `deposit_worth` between its `deposit` and its `price`"


class Tax(Record):
    key_fields = ("sku",)
    required = ("percent",)

    sku: Id
    percent: Annotated[Decimal, Field(ge=0, le=1000, decimal_places=6)] | None = None


LISTS: dict[str, type[Record]] = {
    "skus": Sku,
    "coupons": Coupon,
    "relations": Relation,
    "blocks": Block,
    "activities": Activity,
    "taxes": Tax,
}


class ChangeRequest(Model):
    skus: list[Sku] = []
    coupons: list[Coupon] = []
    relations: list[Relation] = []
    blocks: list[Block] = []
    activities: list[Activity] = []
    taxes: list[Tax] = []
    force: bool = Field(default=False, description="Announce the SKUs' prices even where they did not change")
    metadata: Metadata = {}

    @model_validator(mode="before")
    @classmethod
    def _not_too_many(cls, given: Any) -> Any:
        lists = given.values() if isinstance(given, dict) else ()
        if sum(len(records) for records in lists if isinstance(records, list)) > limits.CHANGE_RECORDS:
            raise ValueError(f"a change has at most {limits.CHANGE_RECORDS:,} records; split it")
        return given

    def normalised(self, zone: tzinfo) -> dict[str, list[Fields]]:
        return {name: [record.normalised(zone) for record in getattr(self, name)] for name in LISTS}
