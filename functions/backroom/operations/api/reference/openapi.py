"""The OpenAPI document, generated from the routes of every function. `make openapi` writes it to docs/."""

import copy
import functools
import json
from typing import Any

from aws_lambda_powertools.event_handler.openapi.models import HTTPBearer
from pydantic import Field, create_model

from backroom.backbone.http import problems
from backroom.backbone.http.api import Api
from backroom.backbone.models import JsonObject, Model
from backroom.operations import pipelines
from backroom.operations.api.reference.examples import EXAMPLES
from backroom.operations.api.routes import SHARED
from backroom.operations.api.settings import SHARED_SECTIONS
from backroom.pricing.rules.inputs import records

_JSON = "application/json"
_REFERENCE = "#/components/schemas/{model}"
_INTRODUCTION = """\
Send `Authorization: Bearer KEY` to every route under `/v1`.

- Slow work answers 202 with an id. Read it with `?wait=20` until its `status` is `completed` or `failed`.
- A *source* is a URL, or the id that `POST /v1/files` gave. The examples write `file_ID` for such an id.
- An error is `application/problem+json`, with a stable `code` and a `detail` that names the cause.

**Try** sends a real request to this stack. See also the [console](console) and [openapi.json](openapi.json).
"""
_TAGS = {
    "composition": "Templates, previews and orders of personalised artwork.",
    "customizer": "What the shopper's widget calls, and the designs that it saves.",
    "conversion": "Documents, web pages, mail and pictures to PDF, page pictures or text.",
    "captcha": "Sites, challenges and verifying tokens.",
    "pricing": "SKUs, coupons and sales, and the prices and carts that follow from them.",
    "jobs": "The work that a pipeline has accepted.",
    "files": "Uploads, results and links to them.",
    "webhooks": "Events that are posted to your server.",
    "keys": "API keys and their scopes.",
    "settings": "What can be changed while the stack runs.",
    "status": "Health, backlog and dead letters.",
}
_SITEVERIFY = {
    "type": "object",
    "required": ["secret", "response"],
    "properties": {
        "secret": {"type": "string", "description": "The site's secret"},
        "response": {"type": "string", "description": "The token from the widget"},
        "sitekey": {"type": "string", "description": "If it is given, the secret must be this site's"},
        "idempotency_key": {"type": "string", "description": "With the same one, a token can be verified again"},
    },
}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "With the same key, the same body gives the same answer and another body a 422",
    "schema": {"type": "string"},
}
_PROBLEM = {
    "description": "A refusal. `code` is stable, and `detail` names the cause",
    "content": {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}},
}


def document() -> JsonObject:
    groups = [*SHARED, *(group for each in pipelines.ALL for group in (*each.routes, *each.own_routes))]
    # Include copies of the route groups. Including a group binds it to this Api, which would break the Api that is
    # serving requests with it.
    api = Api(*map(copy.copy, groups))
    with_id_in_path = {route.func for route in api.routes if "<" in route.path}
    for route in api.routes:
        # One function may serve both forms of a route: with an id in the path, and with it in the query.
        is_query_form = route.func in with_id_in_path and "<" not in route.path
        route.operation_id = route.func.__name__ + ("_by_query" if is_query_form else "")
        route.summary = route.operation_id.replace("_", " ").capitalize()
    api.configure_openapi(title="backroom", version="1", security_schemes={"key": HTTPBearer()})
    spec: JsonObject = json.loads(api.get_openapi_json_schema())

    # Powertools describes its own validation errors, which `problems` replaces.
    schemas = spec["components"]["schemas"]
    for unused in ("HTTPValidationError", "ResponseValidationError", "ValidationError"):
        schemas.pop(unused, None)
    schemas["ProblemDetails"] = problems.ProblemDetails.model_json_schema(ref_template=_REFERENCE)
    schemas |= schemas["ProblemDetails"].pop("$defs")
    spec["components"]["responses"] = {"Problem": _PROBLEM}
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = {"$ref": "#/components/responses/Problem"}
            if method == "post" and path.startswith("/v1/"):
                operation.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
    spec["info"]["description"] = _INTRODUCTION
    spec["tags"] = [{"name": name, "description": description} for name, description in _TAGS.items()]
    _describe_settings(spec)
    _describe_untyped_bodies(spec["paths"])
    for operations in spec["paths"].values():
        for operation in operations.values():
            _add_examples(operation)
            _name_scopes(operation)
    return spec


def _describe_settings(spec: JsonObject) -> None:
    """The routes take plain objects, because their sections depend on which pipelines are deployed."""
    sections = {each.name: each.settings for each in pipelines.ALL} | SHARED_SECTIONS
    fields: dict[str, Any] = {name: (section, Field(default_factory=section)) for name, section in sections.items()}
    settings = create_model("Settings", __base__=Model, **fields).model_json_schema(ref_template=_REFERENCE)
    schemas = spec["components"]["schemas"]
    schemas |= settings.pop("$defs") | {"Settings": settings}
    operations = spec["paths"]["/v1/settings"]
    operations["patch"]["requestBody"]["content"] = _json(_as_patch(settings, schemas))
    for operation in operations.values():
        operation["responses"]["200"]["content"] = _json(_reference("Settings"))


def _as_patch(schema: JsonObject, schemas: JsonObject) -> JsonObject:
    """The schema of a JSON merge patch, in which any field may be null."""
    own = _resolve(schema, schemas)
    if "properties" not in own:
        return own
    fields = {name: _as_patch(field, schemas) for name, field in own["properties"].items()}
    nullable = {name: each | {"type": [each["type"], "null"]} for name, each in fields.items() if "type" in each}
    for field in nullable.values():
        if "enum" in field:
            field["enum"] = [*field["enum"], None]
    return own | {"properties": fields | nullable}


def _describe_untyped_bodies(paths: JsonObject) -> None:
    """These routes read or write their bodies by themselves, so their signatures do not tell."""
    binary = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    paths["/v1/files"]["post"]["requestBody"] = {"required": True, "content": binary}
    forms = {media_type: {"schema": _SITEVERIFY} for media_type in ("application/x-www-form-urlencoded", _JSON)}
    paths["/captcha/siteverify"]["post"]["requestBody"] = {"required": True, "content": forms}
    paths["/captcha/api.js"]["get"]["responses"]["200"]["content"] = {"text/javascript": {"schema": {"type": "string"}}}
    record = {"anyOf": [_reference(model.__name__) for model in records.LISTS.values()]}
    fields = {"items": {"type": "array", "items": record}, "next": {"type": ["string", "null"]}}
    page = {"type": "object", "properties": fields}
    paths["/v1/pricing/{records}"]["get"]["responses"]["200"]["content"] = _json(page)
    paths["/v1/pricing/{records}/{key}"]["get"]["responses"]["200"]["content"] = _json(record)


def _add_examples(operation: JsonObject) -> None:
    """Also marks a body as optional if an example leaves it empty."""
    examples = EXAMPLES.get(operation["operationId"].removesuffix("_by_query"), {})
    if examples:
        operation["requestBody"]["content"][_JSON]["examples"] = {
            f"example_{number}": {"summary": title, "value": value}
            for number, (title, value) in enumerate(examples.items(), 1)
        }
        operation["requestBody"]["required"] = {} not in examples.values()


def _name_scopes(operation: JsonObject) -> None:
    """RapiDoc does not show the scopes of a bearer key."""
    scopes = " or ".join(f"`{option['key'][0]}`" for option in operation.get("security", []))
    needs = f"Needs a key with the scope {scopes}." if scopes else "Needs no key."
    operation["description"] = f"{operation.get('description', '')}\n\n{needs}".strip()


def _reference(model: str) -> JsonObject:
    return {"$ref": _REFERENCE.format(model=model)}


def _resolve(schema: JsonObject, schemas: JsonObject) -> JsonObject:
    resolved: JsonObject = schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    return resolved


def _json(schema: JsonObject) -> JsonObject:
    return {_JSON: {"schema": schema}}


@functools.cache
def as_text() -> str:
    return json.dumps(document(), indent=1, sort_keys=True, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    print(as_text(), end="")
