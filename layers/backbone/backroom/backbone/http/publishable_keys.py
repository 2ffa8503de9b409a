"""Publishable keys, which anyone can read from a shop's page. Each works only from its origins, under a rate limit."""

from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from backroom.backbone.errors import Outage, Problem
from backroom.backbone.http import client_ip, rate_limits, store
from backroom.backbone.http.keys import Key


def check_request(key: Key, request: APIGatewayProxyEventV2) -> None:
    if (origin := request.headers.get("origin", "")) not in key.origins:
        raise Problem(403, "origin_refused", f'the key "{key.name}" does not work from "{origin[:100]}"')
    rate_limits.count_request(
        {f"{key.id} {client_ip.address_of(request)}": key.requests_per_minute, key.id: 50 * key.requests_per_minute}
    )


def cors_headers(origin: str, *, even_in_outage: bool) -> dict[str, str]:
    """CORS headers, if any publishable key allows this origin. All keys count, since a preflight request names none.

    While the keys cannot be read, `even_in_outage` allows every origin, so that a page can see the 503 and try again.
    """
    try:
        is_allowed = store.any_key_allows(origin)
    except Outage:
        is_allowed = even_in_outage
    if not is_allowed:
        return {}
    return {
        "Access-Control-Allow-Origin": origin,
        "Access-Control-Allow-Headers": "Authorization, Content-Type",
        "Access-Control-Expose-Headers": "Retry-After, X-Findings",
        "Access-Control-Max-Age": "7200",
        "Vary": "Origin",
    }
