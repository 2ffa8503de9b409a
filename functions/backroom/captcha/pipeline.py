from backroom.backbone.monitoring.health import Health
from backroom.backbone.pipeline import Pipeline
from backroom.captcha import gauges, public, shelves, stock, store
from backroom.captcha.routes import routes
from backroom.captcha.settings import CaptchaSettings


def _health() -> Health:
    backlog = sum(max(0, level.target - level.ready) for level in stock.levels())
    return Health(
        backlog=backlog,
        workers=shelves.producers(),
        p95_ms=None,
        failures=store.day_failures(),
        hours=store.day_hours(),
    )


CAPTCHA = Pipeline(
    name="captcha",
    routes=[routes],
    own_routes=[public.routes],
    settings=CaptchaSettings,
    health=_health,
    events=[],
    gauges=gauges.read,
    on_settings=stock.adjust,
)
