"""The client's IP address, for rate limits."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2
from pydantic import Field, IPvAnyNetwork

from backroom.backbone.settings import Section


class ClientSettings(Section):
    section = "clients"

    trusted_proxies: list[IPvAnyNetwork] = Field(
        default=[], max_length=200, description="Whose X-Forwarded-For is believed"
    )


def address_of(request: APIGatewayProxyEventV2) -> str:
    """The client's address, as a network. X-Forwarded-For is believed only from trusted proxies.

    An IPv6 address is widened to its /64, because one household has all of those addresses.
    """
    address = _address(request.request_context.http.source_ip)
    hops = request.headers.get("x-forwarded-for", "").split(",")
    trusted = ClientSettings.current().trusted_proxies if hops != [""] else []
    # Read from the right, and stop at the first untrusted address: the client may have made up all before it.
    while hops and any(address in network for network in trusted):
        try:
            address = _address(hops.pop())
        except ValueError:
            break
    return str(ip_network((address, 64 if address.version == 6 else 32), strict=False))


def _address(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text.strip())
    return getattr(address, "ipv4_mapped", None) or address
