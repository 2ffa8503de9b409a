import pytest

from backroom.local.commands.prices.api import apply
from support.api import unique


@pytest.fixture(autouse=True)
def _currency(request):
    if "api" in request.fixturenames:  # tests of pure rules start no stack
        request.getfixturevalue("api").set(pricing={"currency": "CNY"})


@pytest.fixture
def sku(api, _currency):
    made = {
        "id": unique("sku"),
        "price": "100",
        "listing": unique(),
        "shop": unique(),
        "url": f"https://a.example/{unique()}",
    }
    apply(api, {"skus": [made]})
    return made
