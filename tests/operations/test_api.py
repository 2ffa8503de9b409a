"""The OpenAPI document as a stack serves it, and the `errors` of the shared routes."""

import json
import os
import subprocess
import sys

import jsonschema
import pytest

from backroom.backbone import limits
from backroom.backbone.stores import aws
from backroom.local import project
from backroom.operations.api import pages
from backroom.operations.api.reference.examples import EXAMPLES
from support import artwork, documents

DOCUMENT = (project.ROOT / "docs/openapi.json").read_text("utf-8")
SCHEMAS = json.loads(DOCUMENT)["components"]["schemas"]


def test_a_stack_serves_the_documented_openapi_file_and_then_goes_on_working(api):
    reply = api.raw("GET", "/openapi.json", keyed=False)
    assert (reply.headers["Content-Type"], reply.text) == ("application/json; charset=utf-8", DOCUMENT)
    cached = api.raw("GET", "/openapi.json", keyed=False, headers={"If-None-Match": reply.headers["ETag"]})
    assert cached.status_code == 304
    assert api.get("/v1/me")["scopes"] == ["admin"]


def test_generating_the_document_leaves_the_routes_with_the_api_that_serves_them():
    # In a process of its own, because importing the handler binds the routes to it.
    script = """
from backroom.operations.api import routes
from backroom.operations.api.reference import openapi
from backroom.operations.handlers import api
serving = [group.api_resolver for group in routes.SHARED]
openapi.document()
assert all(group.api_resolver is each is not None for group, each in zip(routes.SHARED, serving))
"""
    switches = {f"WITH_{name.upper()}": "true" for name in project.PIPELINES}
    subprocess.run([sys.executable, "-c", script], env=os.environ | switches, check=True)


def test_no_two_models_of_the_api_share_a_name():
    """Both would get their module's path as their name, which changes whenever a file is moved."""
    assert [name for name in SCHEMAS if name.startswith("backroom__")] == []


def test_each_kinds_result_has_the_schema_that_the_document_gives_it(api):
    submission = artwork.submit(api, artwork.template(api), {})
    jobs = {
        "ItemFiles": submission["items"][0],
        "ConversionResult": api.post("/v1/conversions", {"source": api.send(documents.word("a"))}),
        "PricingJobResult": api.post("/v1/pricing/exports", {}),
    }
    for model, job in jobs.items():
        reference = {"$ref": f"#/components/schemas/{model}"}
        assert reference in SCHEMAS["JobView"]["properties"]["result"]["anyOf"]
        jsonschema.validate(api.finish("/v1/jobs", job)["result"], reference | {"components": {"schemas": SCHEMAS}})


@pytest.mark.parametrize("model", ["KeyRequest", "NewKey", "Key", "Me"])
def test_the_document_lists_a_keys_possible_scopes(model):
    assert {"admin", *project.PIPELINES} < set(SCHEMAS[model]["properties"]["scopes"]["items"]["enum"])


@pytest.mark.parametrize(
    ("method", "route", "body", "path", "code"),
    [
        ("GET", "/v1/jobs?kind=printing", None, "kind", "invalid_value"),
        ("PATCH", "/v1/settings", {"printing": {}}, "printing", "invalid_value"),
        ("PATCH", "/v1/settings", {"pricing": {"concurrency": 0}}, "pricing.concurrency", "invalid_value"),
        ("POST", "/v1/keys", {"name": "a", "scopes": ["admin", "root"]}, "scopes[1]", "invalid_value"),
        ("POST", "/v1/keys", {"scopes": ["admin"]}, "name", "missing_field"),
        ("POST", "/v1/uploads", {"name": "a", "size": limits.FILE_BYTES + 1}, "size", "too_large"),
        ("POST", "/v1/webhooks", {"url": "https://shop.example", "events": ["paid"]}, "events", "invalid_value"),
    ],
)
def test_a_refusal_of_one_field_names_it_in_errors(api, method, route, body, path, code):
    refusal = api.refusal(method, route, body)
    assert [(each.path, each.code) for each in refusal.errors] == [(path, code)]
    assert refusal.detail.endswith(refusal.errors[0].detail)


def test_a_webhooks_refused_address_is_an_error_of_its_url(api, mock):
    refusal = api.refusal("POST", "/v1/webhooks", {"url": mock.url})
    assert [(each.path, each.code, each.detail) for each in refusal.errors] == [
        ("url", "address_refused", refusal.detail)
    ]


OPERATIONS = {
    operation["operationId"]: operation | {"method": method.upper(), "path": path}
    for path, operations in json.loads(DOCUMENT)["paths"].items()
    for method, operation in operations.items()
}


def validate(value, body):
    """`body` is an operation's request body, or one of its responses."""
    schema = body["content"]["application/json"]["schema"] | {"components": {"schemas": SCHEMAS}}
    jsonschema.Draft202012Validator(schema).validate(value)


def test_every_example_in_the_document_fits_its_schema():
    for name in EXAMPLES:
        body = OPERATIONS[name]["requestBody"]
        for example in body["content"]["application/json"]["examples"].values():
            validate(example["value"], body)
    with pytest.raises(jsonschema.ValidationError):
        validate({"conversion": {"word": {"fallback": "no"}}}, OPERATIONS["change_settings"]["requestBody"])


def test_the_examples_of_settings_and_coupons_work_and_read_back_as_documented(api):
    for example in EXAMPLES["change_settings"].values():
        api.set(**example)
    validate(api.get("/v1/settings"), OPERATIONS["read_settings"]["responses"]["200"])
    text = json.dumps([each for each in EXAMPLES["create_change"].values() if "source" not in each])
    for name in ("MUG", "TEN", "NEW", "WELCOME", "gifts"):  # other tests share the catalogue
        text = text.replace(f'"{name}', f'"example-{name}')
    for example in json.loads(text):
        assert api.finish("/v1/pricing/changes", api.post("/v1/pricing/changes", example))["status"] == "completed"
    validate(api.get("/v1/pricing/coupons?id=example-NEW"), OPERATIONS["list_records"]["responses"]["200"])
    cart = {"lines": [{"sku": "example-MUG", "quantity": 2}], "codes": ["example-WELCOME"]}
    assert api.post("/v1/pricing/carts", cart)["total"] == EXAMPLES["create_redemption"]["An order"]["total"]


def test_every_file_of_the_console_and_the_reference_fits_in_a_lambda_reply(stack):
    sizes = [len(json.dumps(path.read_text("utf-8"))) for path in pages._files().values()]
    assert max(*sizes, len(json.dumps(DOCUMENT))) < aws.PAYLOAD_BYTES / 2
