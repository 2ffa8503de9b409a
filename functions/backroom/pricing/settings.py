from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from backroom.backbone.settings import JobSettings
from backroom.pricing.rules.money import Currency


class PricingSettings(JobSettings):
    section = "pricing"

    # The calculator's MaximumConcurrency in template.yaml is higher, to leave room for small changes.
    concurrency: int = Field(default=2, ge=1, le=16, description="Large batches, and files, that are worked on at once")
    batch_size: int = Field(default=500, ge=1, le=5000, description="SKUs calculated at a time")
    currency: Annotated[Currency, Field(description="Of a new SKU or coupon that names none")] = "CNY"
    time_zone: ZoneInfo = Field(default=ZoneInfo("UTC"), description="Of a time that has no offset")
    max_delete_percent: float = Field(
        default=10, ge=0, le=100, description="The most of a list that a file may replace away"
    )
    recalibrate_hours: int = Field(default=24, ge=0, le=8760, description="Between full recalibrations; 0 for never")
