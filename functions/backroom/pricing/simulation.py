"""What a SKU would cost under some changes, and why each other coupon lost. Nothing is stored."""

from typing import Any

from pydantic import Field

from backroom.backbone import database as db
from backroom.backbone.errors import Problem, not_found
from backroom.backbone.models import Model
from backroom.pricing import catalogue, prices, timelines
from backroom.pricing.patches import Draft
from backroom.pricing.rules import history, reasons, timeline, times
from backroom.pricing.rules.offers import Offers
from backroom.pricing.rules.quotes import Price, Quoter
from backroom.pricing.rules.reasons import Rejection
from backroom.pricing.rules.records import Count, Id, Lists
from backroom.pricing.rules.terms import Track
from backroom.pricing.rules.times import Moment
from backroom.pricing.settings import PricingSettings


class SimulationRequest(Model):
    changes: Lists = Field(default_factory=Lists)
    sku: Id
    at: Moment | None = None
    track: Track = "normal"
    region: str | None = None
    quantity: Count = 1


class Simulation(Price):
    rejected: list[Rejection]


class AppliedCoupon(Model):
    coupon: dict[str, Any]
    value: str | None = Field(description="What it takes off, when it is part of the price")
    rejection: Rejection | None


def simulate(request: SimulationRequest) -> Simulation:
    return _simulate(request)[0]


def coupons_of(sku: str, at: str | None, track: Track) -> list[AppliedCoupon]:
    """The SKU's related coupons: those in its price, then the others with their reasons."""
    result, offers = _simulate(SimulationRequest.model_construct(sku=sku, at=at, track=track))
    used = [step for step in result.steps if step.kind != "activity" and step.amount.startswith("-")]
    return [
        *(AppliedCoupon(coupon=offers.coupons[step.id], value=step.amount[1:], rejection=None) for step in used),
        *(AppliedCoupon(coupon=offers.coupons[lost.coupon], value=None, rejection=lost) for lost in result.rejected),
    ]


def _simulate(request: SimulationRequest) -> tuple[Simulation, Offers]:
    settings = PricingSettings.current()
    with db.transaction(snapshot=True):
        draft = Draft(settings.currency)
        for name, patches in request.changes.normalised(settings.time_zone).items():
            for number, laid in enumerate(draft.lay(name, patches)):
                if laid.fault:
                    raise Problem(422, "invalid_record", f"changes.{name}[{number}]: `{laid.fault[0]}` {laid.fault[1]}")
        offers, row = catalogue.offers([request.sku], draft.overlay), timelines.stored([request.sku]).get(request.sku)
    if request.sku not in offers.skus:
        raise not_found("SKU", request.sku)
    now, at = times.now(), prices.moment(request.at)
    rules, sku = offers.terms(request.sku)
    single, earlier = timeline.build(rules, sku), timeline.decode(row.document, {}) if row and row.document else None
    past = history.carry(row.past if row else None, earlier, single, now)
    built = single if request.quantity == 1 else timeline.build(rules, sku, request.quantity)
    price = Quoter(built, past, request.track, request.region or "").price(at)
    price.prior_price = Quoter(single, past, request.track).prior_price(at)  # it is that of one unit
    rejected = reasons.rejected(
        offers, built, request.track, at, (coupon.id for coupon in request.changes.coupons), request.region or ""
    )
    return Simulation(**dict(price), rejected=rejected), offers
