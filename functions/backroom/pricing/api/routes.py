"""The routes that change and inspect pricing records."""

from typing import Annotated, Self

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from pydantic import BaseModel, Field, model_validator

from backroom.backbone import limits
from backroom.backbone.http.routes import After, Limit, Routes, Search, Wait, accepted
from backroom.backbone.models import Accepted, Metadata, Model, Page, Source
from backroom.pricing.changes import admin, lifecycle, policies
from backroom.pricing.changes.lifecycle import Change
from backroom.pricing.feeds import jobs
from backroom.pricing.feeds.options import FileOptions
from backroom.pricing.rules.inputs.marketplaces import Marketplace
from backroom.pricing.rules.inputs.records import LISTS, Fields, Id, ListName, Lists
from backroom.pricing.rules.inputs.reports import Report
from backroom.pricing.settings import PricingSettings, WithTimeZone
from backroom.pricing.store.queue.changes import ChangeOptions, Kind
from backroom.pricing.store.records import catalogue
from backroom.pricing.store.records.catalogue import State
from backroom.pricing.timelines import recalibration, simulation
from backroom.pricing.timelines.recalibration import RecalibrationRequest, Verification
from backroom.pricing.timelines.simulation import Simulation, SimulationRequest

routes = Routes("pricing", "pricing")
_CHANGES = "/v1/pricing/changes"
_NAME = r"^[\w.-]{1,100}$"


class ChangeRequest(Lists, FileOptions, WithTimeZone):
    source: Source | None = Field(default=None, description="A CSV, XLSX or XML file, in the place of the lists")
    force: bool = Field(default=False, description="Announce the SKUs' prices even where they did not change")
    dry_run: bool = Field(default=False, description="Report what would change, and change nothing")
    if_unchanged: str | None = Field(
        default=None,
        pattern="^[0-9a-f]{64}$",
        description="A dry run's `fingerprint`. The change fails if one of its records has been changed since",
    )
    metadata: Metadata = {}

    @model_validator(mode="after")
    def _lists_or_a_file(self) -> Self:
        forbidden = {*LISTS, "if_unchanged"} if self.source else set(FileOptions.model_fields)
        if stray := sorted(self.model_fields_set & forbidden):
            raise ValueError(f"`{stray[0]}` {'cannot go with' if self.source else 'needs'} a `source`")
        return self


class Filters(BaseModel):
    """The fields by which records are looked up. Each list supports only some of them."""

    id: str | None = None
    sku: str | None = None
    coupon: str | None = None
    scope: str | None = None
    target: str | None = None
    marketplace: str | None = None
    listing: str | None = None
    shop: str | None = None
    url: str | None = None
    region: str | None = None
    starts_at: str | None = None
    category: str | None = None
    product: str | None = None
    code: str | None = None


class VerifyRequest(Model):
    skus: list[Id] = Field(min_length=1, max_length=limits.SKUS_PER_READ)


@routes.post(_CHANGES, status_code=202)
def create_change(request: ChangeRequest) -> Response[Accepted]:
    """Submits records or a file as one change. All of it is applied, or nothing."""
    options = ChangeOptions.from_fields(request)
    zone = request.zone(PricingSettings.current())
    if request.source:
        file = FileOptions.model_validate(dict(request), extra="ignore", by_name=True)
        return accepted(_CHANGES, jobs.start_import(request.source, file, zone, routes.call, options))
    report = Report(time_zone=zone.key)
    if request.if_unchanged:
        report["fingerprint"] = request.if_unchanged
    return accepted(_CHANGES, lifecycle.accept(request.normalised(zone), routes.call, options, report))


@routes.get(_CHANGES)
def list_changes(kind: Kind | None = None, limit: Limit = 50, after: After = 0) -> Page[Change]:
    """Newest first."""
    return lifecycle.list_changes(kind, after, limit)


@routes.get("/v1/pricing/changes/<change_id>")
def read_change(change_id: str, wait: Wait = 0) -> Change:
    return lifecycle.get(change_id, wait)


@routes.post("/v1/pricing/simulate")
def simulate_price(request: SimulationRequest) -> Simulation:
    """Prices a SKU as if `changes` had been applied, and stores nothing."""
    return simulation.simulate(request)


@routes.post("/v1/pricing/verify")
def verify_prices(request: VerifyRequest) -> Verification:
    """Compares these SKUs' stored timelines with fresh ones."""
    return recalibration.verify(list(dict.fromkeys(request.skus)))


@routes.post("/v1/pricing/recalibrations", status_code=202)
def recalibrate_prices(request: RecalibrationRequest) -> Response[Accepted]:
    """Calculates every SKU again, and reports and repairs those that had drifted."""
    return accepted(_CHANGES, recalibration.start(request, routes.call))


@routes.get("/v1/pricing/marketplaces")
def list_marketplaces(id: str | None = None) -> Page[Marketplace]:
    return Page(items=[policy for name, policy in catalogue.marketplaces().items() if id in (None, name)])


@routes.put("/v1/pricing/marketplaces", status_code=202)
def save_marketplace_by_query(id: Annotated[str, Query(pattern=_NAME)], policy: Marketplace) -> Response[Accepted]:
    return accepted(_CHANGES, policies.replace(id, policy, routes.call))


@routes.delete("/v1/pricing/marketplaces", status_code=202)
def delete_marketplace_by_query(id: str) -> Response[Accepted]:
    return accepted(_CHANGES, policies.replace(id, None, routes.call))


@routes.get("/v1/pricing/marketplaces/<name>")
def read_marketplace(name: str) -> Marketplace:
    return policies.get(name)


@routes.put("/v1/pricing/marketplaces/<name>", status_code=202)
def save_marketplace(name: Annotated[str, Path(pattern=_NAME)], policy: Marketplace) -> Response[Accepted]:
    """The policy is stored at once, and the change reprices its SKUs."""
    return accepted(_CHANGES, policies.replace(name, policy, routes.call))


@routes.delete("/v1/pricing/marketplaces/<name>", status_code=202)
def delete_marketplace(name: str) -> Response[Accepted]:
    """A built-in marketplace goes back to its own policy."""
    return accepted(_CHANGES, policies.replace(name, None, routes.call))


@routes.get("/v1/pricing/<records>")
def list_records(
    records: ListName,
    filters: Annotated[Filters, Query()],
    q: Search = "",
    state: State | None = None,
    limit: Limit = 50,
    after: str = "",
) -> Page[Fields]:
    """`q` finds SKUs, coupons and activities by words from their names. `state` is for the last two."""
    return admin.list_records(records, filters.model_dump(exclude_none=True), q, state, after, limit)


@routes.delete("/v1/pricing/<records>", status_code=202)
def delete_record_by_fields(records: ListName, key: Annotated[Filters, Query()]) -> Response[Accepted]:
    """The query holds the fields of one record's key, such as `?coupon=A&scope=shop&target=B`."""
    return accepted(_CHANGES, admin.erase(records, key.model_dump(exclude_none=True), routes.call))


@routes.get("/v1/pricing/<records>/<key>")
def read_record(records: ListName, key: str) -> Fields:
    return admin.get(records, admin.key_in_path(records, key))


@routes.delete("/v1/pricing/<records>/<key>", status_code=202)
def delete_record(records: ListName, key: str) -> Response[Accepted]:
    return accepted(_CHANGES, admin.erase_by_path(records, key, routes.call))
