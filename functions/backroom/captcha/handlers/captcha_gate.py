"""The function that visitors' browsers and sites' servers call. It needs no key."""

from backroom.backbone.http.api import Api
from backroom.backbone.monitoring.logs import logged
from backroom.captcha.api import public_routes

# Any page may ask. Which pages are served is decided by each site's hostnames, and no cookie is involved.
_CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Content-Type",
    "Access-Control-Expose-Headers": "Retry-After",
    "Access-Control-Max-Age": "86400",
}

handler = logged(Api(public_routes.routes, headers=_CORS))
