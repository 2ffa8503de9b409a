from backroom.backbone.pipeline import Pipeline
from backroom.pricing import changes, gauges, reading, store
from backroom.pricing.feeds.jobs import FEEDS
from backroom.pricing.routes import routes
from backroom.pricing.settings import PricingSettings

PRICING = Pipeline(
    name="pricing",
    routes=[routes],
    own_routes=[reading.routes],
    settings=PricingSettings,
    health=store.health,
    events=[
        "price.changed",
        "pricing_change.completed",
        "pricing_change.failed",
        "pricing.completed",
        "pricing.failed",
    ],
    gauges=gauges.read,
    jobs=FEEDS,
    on_settings=changes.wake_calculator,
)
