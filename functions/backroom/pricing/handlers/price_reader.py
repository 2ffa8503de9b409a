"""PriceReader: serves price reads. It is a function of its own so that other requests cannot starve it."""

from backroom.backbone.http.api import Api
from backroom.backbone.monitoring.logs import logged
from backroom.pricing.api import price_routes

handler = logged(Api(price_routes.routes))
