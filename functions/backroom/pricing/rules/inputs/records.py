"""The models of the lists of records: SKUs, coupons, relations, blocks, activities, taxes, freights and history.

What a user sends is a patch: a field that it leaves out keeps its stored value, and null clears it.
"""

import json
from datetime import tzinfo
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from backroom.backbone import limits
from backroom.backbone.models import Model
from backroom.pricing.rules.inputs.marketplaces import Word
from backroom.pricing.rules.terms import Track, region_key
from backroom.pricing.rules.values import times
from backroom.pricing.rules.values.money import Amount, Currency, Percent, TaxPercent
from backroom.pricing.rules.values.times import Moment

Id = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True)]
Target = Annotated[str, Field(min_length=1, max_length=500, coerce_numbers_to_str=True)]
Title = Annotated[str, Field(max_length=1000)]
Count = Annotated[int, Field(ge=1, le=10**6)]
Scope = Literal["sku", "listing", "shop", "url", "category", "all"]
Categories = Annotated[
    list[Target], Field(max_length=limits.CATEGORIES), AfterValidator(lambda names: list(dict.fromkeys(names)) or None)
]
Code = Annotated[str, Field(max_length=200, pattern=r"\S", coerce_numbers_to_str=True)]
# Codes as a customer typed them. An unknown code gets a reason, and a blank one is ignored.
Codes = Annotated[
    list[Annotated[str, Field(max_length=1000, coerce_numbers_to_str=True)]],
    Field(max_length=limits.CART_CODES, description="In any letter case"),
]
Customer = Annotated[Id | None, Field(description="Your id for the customer, for `uses_per_customer`")]
ListName = Literal["skus", "coupons", "relations", "blocks", "activities", "taxes", "freights", "history"]
# A record or a patch as it is stored: the fields of its `Record` model that are set, already validated. It is a plain
# dict because patches are merged by field name, whatever their list, and a large import handles millions.
Fields = dict[str, Any]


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
    categories: Categories | None = None
    product: Id | None = Field(default=None, description="Shared by the offers of one article, such as its GTIN")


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
        """Refuse an end date before the start date.

        The later check would miss an error of one day, because an end date is stored as the following midnight.
        """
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
    code: Code | None = Field(default=None, description="It counts only in a cart or simulation that gives this code")
    buy: Count | None = Field(default=None, description="For each `buy` units, `get` more have `percent` taken off")
    get: Count | None = None
    free_freight: bool | None = Field(default=None, description="In place of a value. It needs no `layer`")
    uses: Count | None = Field(default=None, description="How many orders may use it")
    uses_per_customer: Count | None = None
    budget: Amount | None = Field(default=None, description="The most that it takes off all orders together")
    marketplace: Word | None = Field(default=None, description="It applies only to this marketplace's SKUs")


def _check_target(scope: Scope | None, target: str | None) -> None:
    if scope == "all" and target is not None:
        raise ValueError("has the scope `all`, which takes no `target`")
    if scope not in (None, "all") and target is None:
        raise ValueError(f"has the scope `{scope}`, which needs a `target`")


class Relation(Record):
    key_fields = ("coupon", "scope", "target")

    coupon: Id
    scope: Scope
    target: Target | None = Field(default=None, description="The scope `all` has none")

    @model_validator(mode="after")
    def _target_fits_scope(self) -> Self:
        _check_target(self.scope, self.target)
        return self


class Block(Record):
    key_fields = ("coupon", "scope", "target")

    coupon: Id
    scope: Scope | None = Field(default=None, description="Without one, the coupon is blocked everywhere")
    target: Target | None = None

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if self.scope != "all" and (self.scope is None) != (self.target is None):
            raise ValueError("needs both `scope` and `target`, or neither")
        _check_target(self.scope, self.target)
        return self


class Activity(_Promotion):
    required = ("sku", "price")

    sku: Id | None = None
    price: Amount | None = None
    deposit: Amount | None = None
    deposit_worth: Amount | None = None
    currency: Currency | None = Field(default=None, description="If it is given, its SKU must have the same")


class Tax(Record):
    key_fields = ("sku", "category", "region")
    required = ("percent",)

    sku: Id | None = Field(default=None, description="Without it and `category`, the tax is that of all SKUs")
    category: Target | None = None
    region: Id | None = None
    percent: TaxPercent | None = None
    included: bool | None = Field(default=None, description="Prices and coupons' amounts already hold the tax")

    @model_validator(mode="after")
    def _sku_or_category(self) -> Self:
        if self.sku and self.category:
            raise ValueError("has both `sku` and `category`; give one of them")
        return self


class Freight(Record):
    key_fields = ("shop", "region")
    required = ("amount",)

    shop: Id
    region: Id | None = Field(default=None, description="Without one, it is the shop's default")
    amount: Amount | None = None
    free_from: Amount | None = None
    free_after_discounts: bool | None = Field(default=None, description="`free_from` is tested after coupons")
    currency: Currency | None = Field(default=None, description="If it is given, the shop's SKUs must have the same")


class PastPrice(Record):
    key_fields = ("sku", "starts_at")
    required = ("price",)

    sku: Id
    starts_at: Moment
    ends_at: Moment | None = Field(default=None, description="Without it, until the SKU's next price starts")
    price: Amount | None = Field(default=None, description="What one unit cost, with tax and without freight")
    currency: Currency | None = Field(default=None, description="If it is given, its SKU must have the same")


LISTS: dict[str, type[Record]] = {
    "skus": Sku,
    "coupons": Coupon,
    "relations": Relation,
    "blocks": Block,
    "activities": Activity,
    "taxes": Tax,
    "freights": Freight,
    "history": PastPrice,
}


def _fields_of_type(field_type: object) -> tuple[str, ...]:
    fields = (each for record in LISTS.values() for each in record.model_fields.items())
    return tuple(dict.fromkeys(name for name, field in fields if field_type in get_args(field.annotation)))


# Field names, grouped by type. The type decides how a field is checked, read from a file and shown, so a new field of
# one of these types is handled automatically.
AMOUNTS = _fields_of_type(Amount)
MOMENTS = _fields_of_type(Moment)
COUNTS = _fields_of_type(Count)
FLAGS = _fields_of_type(bool)
WORDS = ("marketplace", "layer", "track", "scope")


class Lists(Model):
    skus: list[Sku] = []
    coupons: list[Coupon] = []
    relations: list[Relation] = []
    blocks: list[Block] = []
    activities: list[Activity] = []
    taxes: list[Tax] = []
    freights: list[Freight] = []
    history: list[PastPrice] = []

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
    if fields.get("region"):
        fields = fields | {"region": region_key(fields["region"])}
    elif name == "taxes" and fields.get("sku") and not fields.get("category"):
        return str(fields["sku"])
    return str(fields[names[0]]) if len(names) == 1 else json.dumps([*map(fields.get, names)], ensure_ascii=False)


def erasure(name: str, record: Fields) -> Fields:
    """The patch that deletes a record and clears all but its key. `"deleted": true` alone keeps the fields."""
    kind = LISTS[name]
    return (
        dict.fromkeys(kind.model_fields) | {field: record.get(field) for field in kind.key_fields} | {"deleted": True}
    )


def is_erasure(name: str, patch: Fields) -> bool:
    """Whether the patch deletes a record and also clears its required fields."""
    return bool(patch.get("deleted")) and all(patch.get(field, "") is None for field in LISTS[name].required)


def needs_currency(name: str, record: Fields) -> bool:
    """True for a SKU, and for a coupon with any amount. A coupon with only a percentage applies in every currency."""
    return name == "skus" or (name == "coupons" and any(record.get(field, "0") != "0" for field in AMOUNTS))
