from backroom.backbone.monitoring.health import Health
from backroom.backbone.pipeline import Pipeline
from backroom.captcha import gauges
from backroom.captcha.api import public_routes
from backroom.captcha.api.routes import routes
from backroom.captcha.settings import CaptchaSettings
from backroom.captcha.stock import inventory
from backroom.captcha.store import sites, stock_items


def _health() -> Health:
    backlog = sum(max(0, level.target - level.ready) for level in inventory.levels())
    return Health(
        backlog=backlog,
        workers=stock_items.producers(),
        p95_ms=None,
        failures=sites.day_failures(),
        hours=sites.day_hours(),
    )


CAPTCHA = Pipeline(
    name="captcha",
    routes=[routes],
    own_routes=[public_routes.routes],
    settings=CaptchaSettings,
    health=_health,
    events=[],
    gauges=gauges.read,
    on_settings=inventory.adjust,
)
