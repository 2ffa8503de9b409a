"""Whether the stack can work, for a proxy or a monitor."""

from collections.abc import Callable
from typing import Literal

from aws_lambda_powertools.event_handler import Response
from botocore.exceptions import BotoCoreError, ClientError

from backroom.backbone import cache, objects
from backroom.backbone import database as db
from backroom.backbone.api import Routes
from backroom.backbone.errors import Outage
from backroom.backbone.models import Model
from backroom.operations import pipelines

routes = Routes("status")

Status = Literal["ok", "degraded", "down"]
State = Literal["up", "down"]


class Readiness(Model):
    status: Status
    stores: dict[str, State]


@routes.head("/health", include_in_schema=False)
@routes.get("/health")
def check_health() -> Response[Readiness]:
    """503 when PostgreSQL or S3 is out. Without Redis everything works, so that is a 200 and `degraded`."""
    stores = {"database": _state(lambda: db.value("SELECT true")), "files": _state(lambda: objects.size("health") or 1)}
    is_down = "down" in stores.values()
    if {each.name for each in pipelines.deployed()} != {"composition"}:
        stores["cache"] = _state(lambda: cache.run([("EXISTS", "health")]))
    status: Status = "down" if is_down else "degraded" if "down" in stores.values() else "ok"
    return Response(503 if is_down else 200, "application/json", Readiness(status=status, stores=stores))


def _state(answers: Callable[[], object]) -> State:
    try:
        return "up" if answers() else "down"
    except (Outage, BotoCoreError, ClientError):
        return "down"
