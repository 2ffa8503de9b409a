"""Schemathesis sends what docs/openapi.json allows, and what it forbids, to a stack of its own."""

import json

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, assume, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from backroom.local import project
from backroom.local.commands.prices.api import apply
from support import artwork, documents
from support.launcher import up

pytestmark = pytest.mark.thorough
SCHEMA = schemathesis.openapi.from_path(project.ROOT / "docs/openapi.json")
OPERATIONS = {each.ok().label: each.ok() for each in SCHEMA.get_all_operations()}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The API, and things that exist, so that requests get past their 404."""
    with up(tmp_path_factory.mktemp("schema")) as stack:
        api = stack.api
        api.set(captcha={"stock": 1})
        apply(api, {"skus": [{"id": "mug", "price": "9.50", "currency": "CNY"}]})
        template = artwork.template(api)
        site = api.post("/v1/captcha/sites", {"name": "a", "hostnames": ["shop.example"], "types": ["work"]})
        file_id = api.send(documents.word("a"))
        known = {
            **dict.fromkeys(["template", "template_id"], template),
            **dict.fromkeys(["source", "file_id"], file_id),
            "sku": "mug",
            "sitekey": site["sitekey"],
            "job_id": api.convert(file_id)["id"],
            "submission_id": artwork.submit(api, template, {})["id"],
        }
        yield api, known


def with_known(value, known):
    if isinstance(value, dict):
        return {
            name: known[name] if name in known and isinstance(each, str) else with_known(each, known)
            for name, each in value.items()
        }
    return [with_known(each, known) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("label", sorted(OPERATIONS, key=lambda label: label.startswith("DELETE")))
def test_no_request_is_answered_with_a_server_error(shop, pytestconfig, label):
    api, known = shop
    cases = st.one_of(OPERATIONS[label].as_strategy(generation_mode=mode) for mode in GenerationMode)

    @seed(pytestconfig.getoption("seed"))
    @settings(max_examples=60, derandomize=False, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(cases, st.booleans())
    def send(case, of_what_exists):
        assume("://" not in json.dumps(case.body, default=str))  # the stack must be given no host to call
        if of_what_exists:
            case.path_parameters, case.query, case.body = with_known(
                [case.path_parameters, case.query, case.body], known
            )
        headers = {"Authorization": f"Bearer {api.key}", "Origin": "https://shop.example"}
        reply = case.call(base_url=api.url, headers=headers, allow_redirects=False)
        assert reply.status_code < 500, f"{reply.request.url} {reply.request.body!r:.2000}"

    send()
    assert "internal_error" not in json.dumps(api.get("/v1/status"))
