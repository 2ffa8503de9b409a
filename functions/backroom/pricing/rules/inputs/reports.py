"""A change's report, as it is stored and as the API shows it. docs/pricing-reference.md explains each field."""

from collections.abc import Sequence
from typing import Literal

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from backroom.backbone.errors import FieldError
from backroom.backbone.models import Model

Effect = Literal["created", "updated", "deleted", "unchanged", "stale", "bad"]
ShopFormat = Literal["shopify", "woocommerce", "google"]
SkipReason = Literal["picture", "parent", "draft", "no_price"]


class ChangeWarning(Model):
    code: str
    detail: str


class Difference(TypedDict):
    key: str
    effect: Effect
    fields: dict[str, list[str | int | bool | Sequence[str] | None]]  # each as [before, after]
    list: str


class PriceDrop(TypedDict):
    sku: str
    track: str
    at: str | None
    currency: str
    before: str
    after: str
    percent: int


@with_config(ConfigDict(extra="allow"))
class Report(TypedDict, total=False):
    """Which fields it has depends on the kind of change."""

    created: int
    updated: int
    deleted: int
    unchanged: int
    stale: int
    time_zone: str
    currencies: list[str]
    assumed_currency: str
    warnings: list[ChangeWarning]
    # Only in a dry run's report. A recalibration has `examples` too: the ids of SKUs that had drifted.
    examples: list[Difference] | list[str]
    skus_changed: int
    skus_not_compared: int
    largest_drops: list[PriceDrop]
    # Only in the report of a change of records that is a dry run, or was given `if_unchanged`.
    fingerprint: str
    # Only in a recalibration's report.
    drifted: int
    # Only in the report of an imported file.
    rows: int
    bad: int
    errors: list[str]
    row_errors: list[FieldError]
    ignored_columns: list[str]
    format: ShopFormat
    skipped: dict[SkipReason, int]
    sales: dict[str, int]
    within: dict[str, str]
    sheet: str
    encoding: str | None
    list: str
