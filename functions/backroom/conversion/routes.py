from aws_lambda_powertools.event_handler import Response

from backroom.backbone.api import Routes, accepted
from backroom.backbone.models import Accepted
from backroom.conversion import conversions
from backroom.conversion.conversions import ConversionRequest

routes = Routes("conversion", "conversion")


@routes.post("/v1/conversions", status_code=202)
def create_conversion(request: ConversionRequest) -> Response[Accepted]:
    """The job's `result` is `{files, pages, engine, degraded, cached, warnings}`."""
    return accepted("/v1/jobs", conversions.submit(request, routes.call))
