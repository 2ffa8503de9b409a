"""How each pipeline is doing."""

from backroom.backbone.http.routes import Routes
from backroom.backbone.monitoring.health import Health
from backroom.operations import pipelines

routes = Routes("status", "composition", "conversion", "captcha", "pricing")


@routes.get("/v1/status")
def read_status() -> dict[str, Health]:
    """One entry for each pipeline of this stack that the key may use."""
    return {each.name: each.health() for each in pipelines.deployed() if routes.call.key.may(each.name)}
