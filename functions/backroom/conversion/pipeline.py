from backroom.backbone.jobs import store
from backroom.backbone.pipeline import Pipeline
from backroom.conversion.conversions import CONVERSIONS, ConversionSettings
from backroom.conversion.routes import routes

CONVERSION = Pipeline(
    name="conversion",
    routes=[routes],
    settings=ConversionSettings,
    health=lambda: store.health("conversion"),
    events=["conversion.completed", "conversion.failed"],
    jobs=CONVERSIONS,
)
