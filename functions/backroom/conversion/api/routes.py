"""The routes that start a conversion and list the engines."""

from aws_lambda_powertools.event_handler import Response

from backroom.backbone.http.routes import Routes, accepted
from backroom.backbone.models import Accepted, Page
from backroom.conversion.api import engines
from backroom.conversion.api.engines import EngineView
from backroom.conversion.jobs import conversions
from backroom.conversion.jobs.models import ConversionRequest

routes = Routes("conversion", "conversion")


@routes.post("/v1/conversions", status_code=202)
def create_conversion(request: ConversionRequest) -> Response[Accepted]:
    """Start a job. Its `result` is a `ConversionResult`."""
    return accepted("/v1/jobs", conversions.submit(request, routes.call))


@routes.get("/v1/conversion/engines")
def list_engines() -> Page[EngineView]:
    """List the engines and their health. An engine without a recent health probe is probed now."""
    return Page(items=engines.views())
