"""Powertools' resolver with our conventions: keys, scopes, idempotency, request ids and problem+json."""

import json
import re
import time
from typing import Any
from urllib.parse import parse_qs

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.event_handler.api_gateway import ResponseBuilder, Route
from aws_lambda_powertools.event_handler.middlewares import NextMiddleware
from aws_lambda_powertools.event_handler.middlewares.openapi_validation import (
    OpenAPIRequestValidationMiddleware,
    OpenAPIResponseValidationMiddleware,
)
from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone.errors import Problem, invalid_field
from backroom.backbone.http import keys, problems, publishable_keys, request_body
from backroom.backbone.http.idempotency import ApiCall
from backroom.backbone.http.routes import Routes
from backroom.backbone.models import JsonObject
from backroom.backbone.monitoring.logs import Event, logger
from backroom.backbone.stores import aws

_REQUEST_ID = re.compile(r"[\w.=:-]{1,128}", re.ASCII)


class Api(APIGatewayHttpResolver):
    """The handler of a function that serves HTTP: `handler = logged(Api(routes))`."""

    def __init__(self, *groups: Routes, headers: dict[str, str] | None = None) -> None:
        super().__init__()
        self._headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", **(headers or {})}
        # Validation is added by hand, after the key check. Powertools' `enable_validation` would run before that check.
        validate_request = OpenAPIRequestValidationMiddleware()  # type: ignore[no-untyped-call]
        # The method is passed unbound, or Powertools would inspect its signature again in each request.
        self.use([Api._check_request, validate_request, OpenAPIResponseValidationMiddleware()])
        self.exception_handler(Exception)(problems.respond)
        self.not_found(self._no_route)
        self._browser_routes: list[Route] = []
        for group in groups:
            self.include_router(group)
            for route in (route for route in self.routes if not route.tags):
                route.tags = [group.tag]
                route.security = [{"key": [scope]} for scope in group.scopes] if _needs_key(route.path) else []
                self._browser_routes += [route] if group.from_browsers else []
        self._routes_by_name = {(route.method, route.openapi_path): route for route in self.routes}

    @property
    def routes(self) -> list[Route]:
        return [*self._static_routes, *self._dynamic_routes]

    def __call__(self, event: Event, context: LambdaContext) -> JsonObject:
        started = time.monotonic()
        offered = event["headers"].get("x-request-id", "")
        request_id = offered if _REQUEST_ID.fullmatch(offered) else event["requestContext"]["requestId"]
        logger.set_correlation_id(request_id)
        # API Gateway decodes a path, except for the percent sign.
        event = event | {"rawPath": event["rawPath"].replace("%25", "%")}
        allows_cors = any(route.rule.match(event["rawPath"]) for route in self._browser_routes)
        is_preflight = allows_cors and event["requestContext"]["http"]["method"] == "OPTIONS"
        reply: JsonObject = {"statusCode": 204, "headers": {}} if is_preflight else self.resolve(event, context)
        if _is_too_large(reply):
            refusal = Problem(422, "too_large", "the answer would pass 6 MB; ask for less at a time")
            reply = ResponseBuilder[Any](problems.respond(refusal)).build(self.current_event)
        if allows_cors and (origin := event["headers"].get("origin")):
            is_public = is_preflight or reply["statusCode"] == 503
            reply["headers"] |= publishable_keys.cors_headers(origin, even_in_outage=is_public)
        reply["headers"] = self._headers | reply["headers"] | {"X-Request-Id": request_id}
        logger.info("request", status=reply["statusCode"], ms=round((time.monotonic() - started) * 1000))
        return reply

    @staticmethod
    def _compile_regex(rule: str, base_regex: str = "^{}$") -> re.Pattern[str]:
        """Lets a path parameter hold any character, and a `sku` or a `key` even a slash.

        Paths arrive decoded, and Powertools has no public way to change the characters that it matches.
        """
        pattern = re.sub(r"<(\w+)>", lambda m: f"(?P{m[0]}{'.+' if m[1] in ('sku', 'key') else '[^/]+'})", rule)
        return re.compile(base_regex.format(pattern))

    def _check_request(self, next_middleware: NextMiddleware) -> Response[Any]:
        """The first middleware: checks the API key and the input. It also runs for a path that has no route."""
        request = self.current_event
        route = self._routes_by_name.get((request.http_method.upper(), self.request.route))
        # The route's pattern is logged and not the path, which may hold a link's token.
        logger.append_keys(route=f"{request.http_method} {route.path if route else '(no route)'}")
        call = self._authenticate(route) if _needs_key(request.path) else None
        self._check_input(route)
        if call is None:
            return next_middleware(self)
        self.append_context(call=call)  # type: ignore[no-untyped-call]
        return call.respond_once(lambda: next_middleware(self))

    def _authenticate(self, route: Route | None) -> ApiCall:
        request = self.current_event
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        key = keys.authenticate(token)
        if route and route.security:
            key.require(*(option["key"][0] for option in route.security))
        if key.origins:
            publishable_keys.check_request(key, request)
        idempotency_key = request.headers.get("idempotency-key")
        # Idempotency-Key is ignored for a publishable key: visitors share that key, and could get each other's answers.
        if request.http_method != "POST" or not idempotency_key or key.origins:
            return ApiCall(key)
        data = request_body.content(request)
        # The same JSON with its keys in another order is the same request.
        body = request_body.parse_json(data or b"{}") if route and route.dependant.body_params else data.hex()
        content = json.dumps([request.raw_query_string, body], sort_keys=True)
        return ApiCall.repeatable(key, token, request.path, idempotency_key, content)

    def _check_input(self, route: Route | None) -> None:
        request = self.current_event
        if "\0" in request.path or "%00" in request.raw_query_string:
            raise Problem(422, "invalid_request", "the URL holds a NUL character; remove it")
        if route is None:
            return
        if route.security and (unknown := parse_qs(request.raw_query_string).keys() - _query_parameters(route)):
            raise invalid_field(min(unknown), "unknown query parameter")
        if route.dependant.body_params:
            # A body is JSON whatever its Content-Type says: `curl -d` calls it a form.
            request.raw_event["headers"]["content-type"] = "application/json"
            request.json_body = request_body.parse_json(request_body.content(request) or b"{}")

    def _no_route(self, _: Exception) -> Response[str]:
        path, method = self.current_event.path, self.current_event.http_method
        if allowed := ", ".join(sorted({route.method for route in self.routes if route.rule.match(path)})):
            raise Problem(405, "method_not_allowed", f"{path} takes {allowed}, not {method}", {"Allow": allowed})
        raise Problem(
            404, "not_found", f"this stack has no route {path}; GET /v1/status names the pipelines that it runs"
        )


def _is_too_large(reply: JsonObject) -> bool:
    """Whether the reply exceeds Lambda's size limit. Lambda would drop it, and the caller would get a bare 500."""
    could_be = len(reply.get("body") or "") > aws.PAYLOAD_BYTES / 13  # in JSON, a character takes 12 bytes at most
    return could_be and len(json.dumps(reply)) > aws.PAYLOAD_BYTES - 4096


def _query_parameters(route: Route) -> set[str]:
    """The query parameters that the route accepts. Others are refused, so that a misspelt filter is not ignored."""
    declared = (getattr(each.type_, "model_fields", [each.name]) for each in route.dependant.query_params)
    return {"limit", "after", "wait"}.union(*declared)  # always accepted, since ignoring them is harmless


def _needs_key(path: str) -> bool:
    return path == "/v1" or path.startswith("/v1/")
