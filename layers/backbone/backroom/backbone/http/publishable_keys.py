"""Publishable keys, which stand in a shop's page for anyone to read. Each works from its origins only, and slowly."""

from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from backroom.backbone.errors import Problem
from backroom.backbone.http import client_ip, rate_limits
from backroom.backbone.http.keys import Key
from backroom.backbone.stores import database as db


def check_request(key: Key, request: APIGatewayProxyEventV2) -> None:
    if (origin := request.headers.get("origin", "")) not in key.origins:
        raise Problem(403, "origin_refused", f'the key "{key.name}" does not work from "{origin[:100]}"')
    rate_limits.count_request(
        {f"{key.id} {client_ip.address_of(request)}": key.requests_per_minute, key.id: 50 * key.requests_per_minute}
    )


def cors_headers(origin: str | None) -> dict[str, str]:
    """What lets a page call and read, if some key is bound to its origin."""
    if not origin or not db.value(
        "SELECT true FROM keys WHERE :origin = ANY(origins) AND revoked_at IS NULL LIMIT 1", origin=origin
    ):
        return {}
    return {
        "Access-Control-Allow-Origin": origin,
        "Access-Control-Allow-Headers": "Authorization, Content-Type",
        "Access-Control-Expose-Headers": "Retry-After, X-Findings",
        "Access-Control-Max-Age": "7200",
        "Vary": "Origin",
    }
