"""What a SKU would cost under some changes, and why each other coupon lost. Nothing is stored."""

from pydantic import Field

from backroom.backbone.errors import Problem, not_found
from backroom.backbone.models import Model
from backroom.backbone.stores import database as db
from backroom.pricing.changes.draft import Draft, invalid_records
from backroom.pricing.changes.review import review
from backroom.pricing.changes.review.review import Review
from backroom.pricing.rules import timeline
from backroom.pricing.rules.display import rejections
from backroom.pricing.rules.display.quotes import Price, Quoter
from backroom.pricing.rules.display.rejections import Rejection
from backroom.pricing.rules.inputs.offers import Offers
from backroom.pricing.rules.inputs.records import Codes, Count, Customer, Fields, Id, Lists
from backroom.pricing.rules.inputs.reports import ChangeWarning
from backroom.pricing.rules.inputs.usage import Shopper
from backroom.pricing.rules.storage import formats
from backroom.pricing.rules.storage.formats import Decoder
from backroom.pricing.rules.terms import Track
from backroom.pricing.rules.values import times
from backroom.pricing.rules.values.times import Moment
from backroom.pricing.settings import PricingSettings, WithTimeZone
from backroom.pricing.store import redemptions
from backroom.pricing.store.prices import timelines
from backroom.pricing.store.queue import batches
from backroom.pricing.store.records.catalogue_reader import CatalogueReader
from backroom.pricing.timelines import prices
from backroom.pricing.timelines.histories import Histories

_ERRORS_SHOWN = 20


class SimulationRequest(WithTimeZone):
    changes: Lists = Field(default_factory=Lists)
    sku: Id
    at: Moment | None = None
    track: Track = "normal"
    region: str | None = None
    quantity: Count = 1
    codes: Codes = []
    customer: Customer = None


class Simulation(Price):
    rejected: list[Rejection]
    warnings: list[ChangeWarning] = Field(description="Those that `changes` would get")


class AppliedCoupon(Model):
    coupon: Fields
    value: str | None = Field(description="What it takes off, when it is part of the price")
    rejection: Rejection | None


def simulate(request: SimulationRequest) -> Simulation:
    return _simulate(request)[0]


def coupons_of(sku: str, at: str | None, track: Track) -> list[AppliedCoupon]:
    """The SKU's related coupons: those in its price, then the others with their reasons.

    Coupons with a code are left out, because any key that may read prices may ask this.
    """
    result, offers = _simulate(SimulationRequest.model_construct(sku=sku, at=at, track=track), with_codes=False)
    used = [step for step in result.steps if step.kind != "activity" and step.amount.startswith("-")]
    return [
        *(AppliedCoupon(coupon=offers.coupons[step.id], value=step.amount[1:], rejection=None) for step in used),
        *(
            AppliedCoupon(coupon=offers.coupons[lost.coupon], value=None, rejection=lost)
            for lost in result.rejected
            if lost.coupon
        ),
    ]


def _simulate(request: SimulationRequest, *, with_codes: bool = True) -> tuple[Simulation, Offers]:
    settings = PricingSettings.current()
    zone, checked = request.zone(settings), Review(dry_run=False)
    with db.transaction(snapshot=True):
        draft = Draft(settings.currency)
        results = {name: list(draft.apply(name, each)) for name, each in request.changes.normalised(zone).items()}
        if invalid := invalid_records(results):
            path, _, fault = invalid[0]
            errors = [each.fault.at(f"changes.{each.path}") for each in invalid[:_ERRORS_SHOWN]]
            raise Problem(422, "invalid_record", f"changes.{path}: `{fault.field}` {fault.problem}", errors=errors)
        if results:
            checked.add(results)
        has_ended_rules = batches.has_ended_rules(review.affected_by(results))
        reader, rows = CatalogueReader(draft.overlay), timelines.stored([request.sku])
        offers = reader.offers([request.sku], codes=request.codes if with_codes else None)
        shopper = Shopper(request.codes, redemptions.uses_by(request.customer, offers.coupons))
        decoder = Decoder(timelines.rule_documents(rows.values()))
    if request.sku not in offers.skus:
        raise not_found("SKU", request.sku)
    now, at, days = times.now(), prices.parse_time(request.at, zone), settings.prior_price_days
    (rules, sku), row = offers.terms(request.sku), rows.get(request.sku)
    single = timeline.build(rules, sku)
    earlier = decoder.timeline(row.document, row.rules) if row and row.document else None
    past = formats.decode_history(row.history, earlier or single) if row and row.history else None
    past = Histories(now, days, offers, lambda: offers).updated(past, earlier, single, has_ended_rules)
    built = timeline.build(offers.rules(request.sku, shopper), sku, request.quantity)
    price = Quoter(built, past, request.track, request.region or "").price(at)
    one_unit = Quoter(single, past, request.track, request.region or "", lambda: days)
    price.prior_price, price.reduction_percent = one_unit.reduction(at)
    sent = [coupon.id for coupon in request.changes.coupons]
    rejected = rejections.rejected(offers, built, request.track, at, sent, request.region or "", shopper)
    return Simulation(**dict(price), rejected=rejected, warnings=checked.warnings.listed()), offers
