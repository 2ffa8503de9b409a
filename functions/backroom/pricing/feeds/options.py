"""The options of an import and of an export."""

import codecs
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from backroom.backbone.errors import FieldError, Permanent
from backroom.backbone.models import Metadata, Model, Name
from backroom.pricing.feeds.parsing.values import categories
from backroom.pricing.rules.inputs.marketplaces import Word
from backroom.pricing.rules.inputs.records import Fields, Id, ListName
from backroom.pricing.rules.terms import Track
from backroom.pricing.rules.values.money import Currency
from backroom.pricing.rules.values.times import Moment
from backroom.pricing.settings import WithTimeZone


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError('is not an encoding, such as "utf-8" or "gbk"') from None
    return codecs.lookup(name).name


def _with_split_categories(defaults: Fields) -> Fields:
    """A command line can give `categories` only as text, so read that as a cell would be read."""
    text = defaults.get("categories")
    return defaults | {"categories": categories.read(text)} if isinstance(text, str) else defaults


class Within(Model):
    """A part of the catalogue. Without either field it is all of it."""

    shop: Id | None = None
    marketplace: Word | None = None

    @property
    def given(self) -> dict[str, str]:
        return {field: value for field, value in (("shop", self.shop), ("marketplace", self.marketplace)) if value}


class FileOptions(Model):
    model_config = ConfigDict(serialize_by_alias=True)

    list_name: ListName | None = Field(default=None, alias="list", description="When the columns do not tell")
    columns: dict[str, str | None] = Field(default={}, description="The field of each column so named; null ignores it")
    defaults: Annotated[Fields, AfterValidator(_with_split_categories)] = Field(
        default={}, description="For a field without a column, and for an empty cell"
    )
    replace: bool = Field(default=False, description="Delete the list's records that the file does not have")
    within: Within | None = Field(
        default=None, description="Whose records the file has. By default, the shop and marketplace of all its rows"
    )
    max_delete_percent: float | None = Field(default=None, ge=0, le=100, description="In the place of the setting")
    skip_bad_rows: bool = Field(default=False, description="Apply the good rows, and give the others back as a file")
    confirm_large_changes: bool = Field(default=False, description="Take prices that move over tenfold, or to zero")
    decimal: Literal[".", ","] | None = Field(default=None, description="When the file does not tell 1,299 from 1.299")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="When it does not tell what 01/02 is"
    )
    encoding: Annotated[Name, AfterValidator(_check_encoding)] | None = None
    sheet: Name | None = Field(default=None, description="When several sheets hold records")


ExportFormat = Literal["csv", "xlsx", "google"]


class Selection(Within, WithTimeZone):
    """Which SKUs an export or a feed has, and whose prices."""

    currency: Currency | None = Field(default=None, description="Only the SKUs in this currency")
    track: Track = "normal"
    region: str | None = None


class ExportRequest(Selection):
    format: ExportFormat = "csv"
    list_name: ListName | None = Field(
        default=None, alias="list", description="This list's records, as an import reads them, in place of prices"
    )
    decimal: Literal[".", ","] = Field(default=".", description="With a comma, a CSV file's cells are split by `;`")
    at: Moment | None = None
    changed_since: Moment | None = Field(default=None, description="Only SKUs whose prices changed, or were deleted")
    metadata: Metadata = {}

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        if self.format == "google" and (self.list_name or self.changed_since):
            raise ValueError("a Google feed has every SKU's price, and takes neither `list` nor `changed_since`")
        if self.list_name and (self.at or self.changed_since or self.region or self.track != "normal"):
            raise ValueError("`at`, `changed_since`, `region` and `track` are about prices, and cannot go with `list`")
        if self.list_name not in (None, "skus") and (self.given or self.currency):
            raise ValueError("`shop`, `marketplace` and `currency` choose SKUs, and cannot go with another `list`")
        return self


def invalid_option(option: str, detail: str, plain: str) -> Permanent:
    """The error for a file that needs this option given or corrected. `plain` is `detail` without the API's names."""
    return Permanent("invalid_file", detail, errors=[FieldError(option, "invalid_value", plain)])
