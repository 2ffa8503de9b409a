import pytest


@pytest.fixture
def new_site(api, inside):
    """Sites that go with their test, and a small stock, so that producers do not slow the others."""
    api.set(captcha={"stock": 16})
    made = []

    def make(**fields):
        usual = {
            "name": "shop",
            "hostnames": ["https://Shop.example:8443/", "localhost", "http://[::1]:3000"],
            "types": ["click_text", "work"],
        }
        made.append(api.post("/v1/captcha/sites", usual | fields))
        return made[-1]

    yield make
    for each in made:
        api.call("DELETE", f"/v1/captcha/sites/{each['sitekey']}")


@pytest.fixture
def site(new_site):
    return new_site()
