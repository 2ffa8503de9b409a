"""CaptchaGate serves the routes that visitors' browsers and sites' servers call without an API key."""

from backroom.backbone.http.api import Api
from backroom.backbone.monitoring.logs import logged
from backroom.captcha.api.public_routes import CORS_HEADERS, routes

handler = logged(Api(routes, headers=CORS_HEADERS))
