"""What a pipeline hands to operations, which serves its routes, settings, status and jobs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from backroom.backbone.http.routes import Routes

from backroom.backbone.jobs.kinds import JobKind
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
    jobs: JobKind | None = None
    # Routes that a function of the pipeline's own serves. Operations only documents them.
    own_routes: Sequence[Routes] = ()
    # Called after its settings have changed.
    on_settings: Callable[[], object] | None = None
