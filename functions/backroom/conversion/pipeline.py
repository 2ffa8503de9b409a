from backroom.backbone.jobs import store
from backroom.backbone.monitoring import metrics
from backroom.backbone.pipeline import Pipeline
from backroom.conversion.conversions import CONVERSIONS
from backroom.conversion.routes import routes
from backroom.conversion.settings import ConversionSettings

CONVERSION = Pipeline(
    name="conversion",
    routes=[routes],
    settings=ConversionSettings,
    health=lambda: store.health("conversion"),
    events=["conversion.completed", "conversion.failed"],
    gauges=lambda: metrics.of_jobs("conversion"),
    jobs=CONVERSIONS,
)
