"""The options of an import and of an export."""

import codecs
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from backroom.backbone.errors import FieldError, Permanent
from backroom.backbone.models import Metadata, Model, Name
from backroom.pricing.rules.records import ListName
from backroom.pricing.rules.terms import Track
from backroom.pricing.rules.values.times import Moment
from backroom.pricing.settings import WithTimeZone


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError('is not an encoding, such as "utf-8" or "gbk"') from None
    return codecs.lookup(name).name


class FileOptions(Model):
    list_name: ListName | None = Field(default=None, alias="list", description="When the columns do not tell")
    columns: dict[str, str | None] = Field(default={}, description="The field of each column so named; null ignores it")
    defaults: dict[str, Any] = Field(default={}, description="For a field without a column, and for an empty cell")
    replace: bool = Field(default=False, description="Delete the list's records that the file does not have")
    max_delete_percent: float | None = Field(default=None, ge=0, le=100, description="In the place of the setting")
    skip_bad_rows: bool = Field(default=False, description="Apply the good rows, and give the others back as a file")
    confirm_large_changes: bool = Field(default=False, description="Take prices that move over tenfold, or to zero")
    decimal: Literal[".", ","] | None = Field(default=None, description="When the file does not tell 1,299 from 1.299")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(
        default=None, description="When it does not tell what 01/02 is"
    )
    encoding: Annotated[Name, AfterValidator(_check_encoding)] | None = None
    sheet: Name | None = Field(default=None, description="When several sheets hold records")


class ExportRequest(WithTimeZone):
    at: Moment | None = None
    track: Track = "normal"
    region: str | None = None
    changed_since: Moment | None = Field(default=None, description="Only SKUs whose prices changed, or were deleted")
    metadata: Metadata = {}


def invalid_option(option: str, detail: str, plain: str) -> Permanent:
    """The error for a file that needs this option given or corrected. `plain` is `detail` without the API's names."""
    return Permanent("invalid_file", detail, errors=[FieldError(option, "invalid_value", plain)])
