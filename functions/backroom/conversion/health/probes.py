"""Health probes. Each converts a small real document, because a version check would not show that an engine hangs."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import pypdfium2

from backroom.backbone.engines import chromium
from backroom.backbone.errors import Failure
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import locks
from backroom.backbone.stores.queues import Message
from backroom.conversion.engines import runner
from backroom.conversion.engines.chromium.client import BROWSER
from backroom.conversion.health import states
from backroom.conversion.health.states import ProbeReply, ProbeRequest
from backroom.conversion.rules.catalogue import ENGINES
from backroom.conversion.rules.task import Task
from backroom.conversion.settings import ConversionSettings

_TIMEOUT_SECONDS = 10
# This worker's own results, for when Redis is down: whether each engine is healthy, and when that expires.
_local_states: dict[str, tuple[bool, float]] = {}


def run_scheduled(_: Message) -> None:
    settings = ConversionSettings.current()
    with locks.holding("engine probes", settings.health.lock_seconds) as acquired:
        if acquired:
            with runner.without_keeping_libraries():  # most jobs never need them
                _probe(states.monitored_engines(settings), settings.health.ttl_seconds)


def run_on_request(request: ProbeRequest) -> ProbeReply:
    return ProbeReply(healthy=_probe(request.engines, ConversionSettings.current().health.ttl_seconds))


def is_healthy(name: str, ttl: int) -> bool:
    """Whether the engine passed its latest probe. If it has no recent one, it is probed now."""
    if (known := states.known().get(name)) is not None:
        return known
    healthy, expires = _local_states.get(name, (False, 0))
    return healthy if time.monotonic() < expires else _probe([name], ttl)[name]


def _probe(names: Sequence[str], ttl: int) -> dict[str, bool]:
    healthy = {name: _works(name) for name in names}
    _local_states.update({name: (healthy[name], time.monotonic() + ttl) for name in names})
    states.record(healthy, ttl)
    return healthy


def _works(name: str) -> bool:
    if name == "chromium" and not BROWSER.is_running:  # a stack that converts no HTML must start no browser
        return chromium.find() is not None
    kind = ENGINES[name].types[0]
    sample = Path(__file__).with_name("samples") / f"probe.{kind}"
    with tempfile.TemporaryDirectory() as folder:
        # A copy, since an engine may rewrite its source.
        source, target = Path(folder) / sample.name, Path(folder) / "result.pdf"
        source.write_bytes(sample.read_bytes())
        try:
            runner.convert(name, Task(str(source), kind, str(target), last_page=1), _TIMEOUT_SECONDS)
            with pypdfium2.PdfDocument(target) as pdf:
                if kind == "picture":
                    return any(pdf[0].get_objects())
                return "probe" in pdf[0].get_textpage().get_text_range()
        except (Failure, OSError, pypdfium2.PdfiumError) as error:
            logger.warning("an engine failed its probe", engine=name, cause=getattr(error, "detail", str(error)))
            return False
