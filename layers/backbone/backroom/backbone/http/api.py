"""Powertools' resolver with our conventions: keys, scopes, idempotency, request ids and problem+json."""

import base64
import json
import re
import time
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import parse_qs

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.event_handler.api_gateway import ResponseBuilder, Route
from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter
from aws_lambda_powertools.utilities.typing import LambdaContext

from backroom.backbone import limits
from backroom.backbone.errors import Outage, Problem
from backroom.backbone.http import keys, problems, publishable_keys, request_body
from backroom.backbone.http.idempotency import ApiCall, Reply
from backroom.backbone.http.keys import Scope
from backroom.backbone.models import Accepted
from backroom.backbone.monitoring.logs import Event, logger
from backroom.backbone.stores import aws

Limit = Annotated[int, Query(ge=1, le=limits.LIST_ITEMS)]
After = Annotated[int, Query(ge=0, lt=2**63, description="The `next` of the page before")]
Wait = Annotated[float, Query(ge=0, description=f"Seconds to wait for the end, at most {limits.WAIT_SECONDS}")]

_REQUEST_ID = re.compile(r"[\w.=:-]{1,128}", re.ASCII)


class Routes(APIGatewayHttpRouter):
    """Routes that any one of `scopes` opens. Without scopes, those under /v1 are open to `admin` alone."""

    def __init__(self, tag: str, *scopes: Scope) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.tag = tag
        self.scopes = scopes or ("admin",)

    @property
    def call(self) -> ApiCall:
        call: ApiCall = self.api_resolver.context["call"]  # type: ignore[union-attr]
        return call


def accepted(collection: str, work_id: str) -> Response[Accepted]:
    body = Accepted(id=work_id, status="pending")
    return Response(202, "application/json", body, headers={"Location": f"{collection}/{work_id}"})


def no_content() -> Response[None]:
    return Response(204, body=None)


class Api(APIGatewayHttpResolver):
    """A function's handler: `handler = logged(Api(routes))`."""

    def __init__(self, *groups: Routes, headers: dict[str, str] | None = None) -> None:
        super().__init__(enable_validation=True)
        self._headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", **(headers or {})}
        self.exception_handler(Exception)(problems.respond)
        self.not_found(self._no_route)
        for group in groups:
            self.include_router(group)
            for route in self.routes:
                if not route.tags:
                    route.tags = [group.tag]
                    route.security = [{"key": [s]} for s in group.scopes] if _is_keyed(route.path) else []
        self._for_pages = [route for route in self.routes if {"key": ["composition:preview"]} in (route.security or [])]

    @property
    def routes(self) -> list[Route]:
        return [*self._static_routes, *self._dynamic_routes]

    def __call__(self, event: Event, context: LambdaContext) -> Reply:
        started = time.monotonic()
        offered = event["headers"].get("x-request-id", "")
        request_id = offered if _REQUEST_ID.fullmatch(offered) else event["requestContext"]["requestId"]
        logger.set_correlation_id(request_id)
        for_pages = any(route.rule.match(event["rawPath"]) for route in self._for_pages)
        asks_first = for_pages and event["requestContext"]["http"]["method"] == "OPTIONS"
        reply: Reply = {"statusCode": 204, "headers": {}} if asks_first else self.resolve(event, context)
        if _overflows(reply):
            refusal = Problem(422, "too_large", "the answer would pass 6 MB; ask for less at a time")
            reply = ResponseBuilder[Any](problems.respond(refusal)).build(self.current_event)
        with suppress(Outage):
            reply["headers"] |= publishable_keys.cors_headers(event["headers"].get("origin")) if for_pages else {}
        reply["headers"] = self._headers | reply["headers"] | {"X-Request-Id": request_id}
        logger.info("request", status=reply["statusCode"], ms=round((time.monotonic() - started) * 1000))
        return reply

    @staticmethod
    def _compile_regex(rule: str, base_regex: str = "^{}$") -> re.Pattern[str]:
        """A path arrives decoded, so a user's id may hold any character: a `sku` or a `key` even a slash."""
        pattern = re.sub(r"<(\w+)>", lambda m: f"(?P{m[0]}{'.+' if m[1] in ('sku', 'key') else '[^/]+'})", rule)
        return re.compile(base_regex.format(pattern))

    def _call_route(self, route: Route, route_arguments: dict[str, str]) -> ResponseBuilder[Any]:
        """Powertools validates before it runs any middleware, and a caller must be refused before that."""
        request = self.current_event
        # The route's pattern is logged and not the path, which may hold a link's token.
        logger.append_keys(route=f"{route.method} {route.path if route.tags else '(no route)'}")
        try:
            call = self._admit(route) if _is_keyed(request.path) else None
            self._read(route)
            if call is None:
                return super()._call_route(route, route_arguments)
            self.append_context(call=call)  # type: ignore[no-untyped-call]
            resolve = super()._call_route
            reply = call.answer(lambda: resolve(route, route_arguments).build(request))
            body = base64.b64decode(reply["body"]) if reply.get("isBase64Encoded") else reply["body"]
            return ResponseBuilder(Response(reply["statusCode"], None, body, reply["headers"]))
        except Exception as error:
            return ResponseBuilder(problems.respond(error))

    def _admit(self, route: Route) -> ApiCall:
        request = self.current_event
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        key = keys.authenticate(token)
        if route.security:
            key.require(*(option["key"][0] for option in route.security))
        idempotency_key = request.headers.get("idempotency-key")
        if key.origins:
            publishable_keys.check_request(key, request)
        # Visitors share a publishable key, and one must not get another's answer.
        if route.method != "POST" or not idempotency_key or key.origins:
            return ApiCall(key)
        data = request_body.content(request)
        # The same JSON in another key order is the same request.
        said = request_body.parse_json(data or b"{}") if route.dependant.body_params else data.hex()
        content = json.dumps([request.raw_query_string, said], sort_keys=True)
        return ApiCall.repeatable(key, token, request.path, idempotency_key, content)

    def _read(self, route: Route) -> None:
        request = self.current_event
        if "\0" in request.path or "%00" in request.raw_query_string:
            raise Problem(422, "invalid_request", "the URL holds a NUL character; remove it")
        if route.security and (unknown := parse_qs(request.raw_query_string).keys() - _parameters(route)):
            raise Problem(422, "invalid_request", f"{min(unknown)}: unknown query parameter")
        if route.dependant.body_params:
            # A body is JSON whatever its Content-Type says: `curl -d` calls it a form.
            request.raw_event["headers"]["content-type"] = "application/json"
            request.__dict__["json_body"] = request_body.parse_json(request_body.content(request) or b"{}")

    def _no_route(self, _: Exception) -> Response[str]:
        path, method = self.current_event.path, self.current_event.http_method
        if allowed := ", ".join(sorted({route.method for route in self.routes if route.rule.match(path)})):
            raise Problem(405, "method_not_allowed", f"{path} takes {allowed}, not {method}", {"Allow": allowed})
        raise Problem(
            404, "not_found", f"this stack has no route {path}; GET /v1/status names the pipelines that it runs"
        )


def _overflows(reply: Reply) -> bool:
    """Lambda would drop it, and the caller get a bare 500. As JSON, a character takes 12 bytes at most."""
    return len(reply.get("body") or "") > aws.PAYLOAD_BYTES / 13 and len(json.dumps(reply)) > aws.PAYLOAD_BYTES - 4096


def _parameters(route: Route) -> set[str]:
    """A misspelt filter must not give the unfiltered answer. Paging and waiting are harmless where they do nothing."""
    declared = (getattr(each.type_, "model_fields", [each.name]) for each in route.dependant.query_params)
    return {"limit", "after", "wait"}.union(*declared)


def _is_keyed(path: str) -> bool:
    return path == "/v1" or path.startswith("/v1/")
