"""How a pipeline describes itself to `operations`, which serves its routes, settings, status and jobs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from backroom.backbone.http.routes import Routes
from backroom.backbone.jobs.kinds import AnyJobKind
from backroom.backbone.monitoring.health import Health
from backroom.backbone.monitoring.metrics import Gauges
from backroom.backbone.settings import Section


@dataclass(frozen=True)
class Pipeline:
    name: str
    routes: Sequence[Routes]
    settings: type[Section]
    health: Callable[[], Health]
    events: Sequence[str]
    # Read each minute, for the alarms and the dashboard.
    gauges: Callable[[], Gauges]
    jobs: AnyJobKind | None = None
    # Routes that one of the pipeline's own functions serves. `operations` only puts them in the OpenAPI file.
    own_routes: Sequence[Routes] = ()
    # Called after its settings have changed.
    on_settings: Callable[[], object] | None = None
