"""Whether the stack can work, for a proxy or a monitor."""

from collections.abc import Callable
from typing import Literal

from aws_lambda_powertools.event_handler import Response
from botocore.exceptions import BotoCoreError, ClientError
from pydantic import Field

from backroom.backbone.errors import Outage
from backroom.backbone.http.routes import Routes
from backroom.backbone.models import Model
from backroom.backbone.stores import aws, cache, objects
from backroom.backbone.stores import database as db
from backroom.operations import pipelines

routes = Routes("status")

Status = Literal["ok", "degraded", "down"]
State = Literal["up", "full", "down"]

_FULL = "the disk is full, or nearly, and uploads are refused; delete files or jobs, or free space on it"


class Readiness(Model):
    status: Status
    stores: dict[str, State]
    detail: str | None = Field(default=None, exclude_if=lambda detail: detail is None)


@routes.head("/health", include_in_schema=False)
@routes.get("/health")
def check_health() -> Response[Readiness]:
    """503 when PostgreSQL or S3 is out. A 200 and `degraded` without Redis, or when no more files fit."""
    stores = {"database": _state(lambda: db.value("SELECT true")), "files": _state(lambda: objects.size("health") or 1)}
    is_down = "down" in stores.values()
    if {each.name for each in pipelines.deployed()} != {"composition"}:
        stores["cache"] = _state(lambda: cache.run([("EXISTS", "health")]))
    status: Status = "down" if is_down else "ok" if set(stores.values()) == {"up"} else "degraded"
    readiness = Readiness(status=status, stores=stores, detail=_FULL if stores["files"] == "full" else None)
    return Response(503 if is_down else 200, "application/json", readiness)


def _state(answers: Callable[[], object]) -> State:
    try:
        return "up" if answers() else "down"
    except (Outage, BotoCoreError, ClientError) as error:
        return "full" if aws.is_out_of_space(error) else "down"
