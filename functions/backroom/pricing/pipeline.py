from backroom.backbone.pipeline import Pipeline
from backroom.pricing import routes, store
from backroom.pricing.settings import PricingSettings

PRICING = Pipeline(
    name="pricing",
    routes=[routes.changing],
    own_routes=[routes.reading],
    settings=PricingSettings,
    health=store.health,
    events=["price.changed", "pricing.completed", "pricing.failed"],
)
