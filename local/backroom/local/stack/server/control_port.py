"""The control port: ministack's AWS API.

Whoever can use this port can run code. So it takes only calls that are signed with this stack's keys, and none from a
browser. No request to the public port is ever passed on to it.
"""

import re
from collections import defaultdict

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from backroom.backbone.errors import Problem
from backroom.local.stack.names import CPU_BOUND_INSTANCES, object_key
from backroom.local.stack.server import ministack_adapter
from backroom.local.stack.server.admission import Caller, ConcurrencyLimiter, Overloaded
from backroom.local.stack.server.s3_objects import S3Objects
from backroom.local.stack.server.transfers import Transfers

# A direct call to a worker: a preview, a check, or a captcha that is not in stock.
# Jobs do not pass through here. The state machine starts them, and the `concurrency` setting limits them.
_WORKER_CALL = re.compile(r"/2015-03-31/functions/([\w-]+-worker-\w+)/invocations")


class ControlPort:
    def __init__(self, transfers: Transfers, number: int) -> None:
        self.number = number
        self._objects = S3Objects(transfers)
        self._worker_limiters: dict[str, ConcurrencyLimiter] = defaultdict(
            lambda: ConcurrencyLimiter(CPU_BOUND_INSTANCES, per_caller=CPU_BOUND_INSTANCES, max_wait=20)
        )

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = Request(scope, receive), scope["path"]
        if not self._is_allowed(path, dict(request.headers)):
            raise Problem(403, "forbidden", "this port is for the stack's own functions")
        if (key := object_key(path)) and self._objects.serves(request, key):
            if refusal := await ministack_adapter.s3_refusal(scope):
                for message in refusal:
                    await send(message)
            else:
                await (await self._objects.answer(request, key))(scope, receive, send)
        elif worker := _WORKER_CALL.fullmatch(path):
            try:
                async with self._worker_limiters[worker[1]].slot(Caller()):
                    await ministack_adapter.ministack(scope, receive, send)
            except Overloaded:
                throttle = {"X-Amzn-ErrorType": "TooManyRequestsException"}
                await JSONResponse({"message": "Rate Exceeded."}, 429, throttle)(scope, receive, send)
        else:
            await ministack_adapter.ministack(scope, receive, send)

    def _is_allowed(self, path: str, headers: dict[str, str]) -> bool:
        is_from_browser = "origin" in headers or "sec-fetch-site" in headers
        is_own_host = headers.get("host") == f"127.0.0.1:{self.number}"
        is_ministack_admin = path.startswith("/_")
        return is_own_host and not (is_from_browser or is_ministack_admin) and ministack_adapter.is_own_caller(headers)
