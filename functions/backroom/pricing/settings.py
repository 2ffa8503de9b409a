from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from backroom.backbone.settings import Section
from backroom.pricing.money import Currency


class PricingSettings(Section):
    section = "pricing"

    currency: Annotated[Currency, Field(description="Of a new SKU or coupon that names none")] = "CNY"
    time_zone: ZoneInfo = Field(default=ZoneInfo("UTC"), description="Of a time that has no offset")
    batch_size: int = Field(default=500, ge=1, le=5000, description="SKUs calculated at a time")
