import pytest

from backroom.local.commands.prices import apply
from support.api import unique


@pytest.fixture
def sku(api):
    made = {
        "id": unique("sku"),
        "price": "100",
        "listing": unique(),
        "shop": unique(),
        "url": f"https://a.example/{unique()}",
    }
    apply(api, {"skus": [made]})
    return made
