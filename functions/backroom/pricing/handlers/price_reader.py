"""The function that reads prices. It is apart from the API so that nothing starves it."""

from backroom.backbone.http.api import Api
from backroom.backbone.monitoring.logs import logged
from backroom.pricing.api import price_routes

handler = logged(Api(price_routes.routes))
