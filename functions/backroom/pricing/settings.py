from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field

from backroom.backbone.models import Model
from backroom.backbone.settings import JobSettings
from backroom.pricing.rules import history
from backroom.pricing.rules.values.money import Currency


def _load_zone(name: object) -> object:
    """Load a time zone by name.

    pydantic's own check does not give a validation error for a folder of zones, such as "Europe".
    """
    try:
        return ZoneInfo(name) if isinstance(name, str) else name
    except (LookupError, OSError, ValueError):
        raise ValueError('is not a time zone, such as "Europe/Berlin"') from None


TimeZone = Annotated[ZoneInfo, BeforeValidator(_load_zone)]


class PricingSettings(JobSettings):
    section = "pricing"

    # The calculator's MaximumConcurrency in template.yaml is higher, to leave room for small changes.
    concurrency: int = Field(default=2, ge=1, le=16, description="Large batches, and files, that are worked on at once")
    batch_size: int = Field(default=1000, ge=1, le=5000, description="SKUs calculated at a time")
    currency: Currency | None = Field(default=None, description="Of a new SKU or coupon that names none")
    time_zone: TimeZone = Field(default=ZoneInfo("UTC"), description="Of a time that has no offset")
    prior_price_days: int = Field(
        default=history.USUAL_DAYS, ge=1, le=history.MOST_DAYS, description="How far `prior_price` looks back"
    )
    history_days: int = Field(
        default=730, ge=0, le=36_500, description="How long a price that has ended stays in the history; 0 for ever"
    )
    max_delete_percent: float = Field(
        default=10, ge=0, le=100, description="The most of a list that a file may replace away"
    )
    recalibrate_hours: int = Field(default=24, ge=0, le=8760, description="Between full recalibrations; 0 for never")


class WithTimeZone(Model):
    """The fields of a request whose times may lack an offset."""

    time_zone: TimeZone | None = Field(default=None, description="Of its times without an offset; else the setting")
    user_time_zone: TimeZone | None = Field(default=None, description="Counts only while the setting is not set")

    def zone(self, settings: PricingSettings) -> ZoneInfo:
        """The zone for times without an offset: `time_zone`, else the setting if it is set, else the user's."""
        unset = "time_zone" not in settings.model_fields_set
        return self.time_zone or (self.user_time_zone if unset else None) or settings.time_zone
