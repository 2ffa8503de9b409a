"""An engine is healthy if it converts a small real document. Its version would not show that it is wedged."""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import pypdfium2

from backroom.backbone.errors import Failure
from backroom.backbone.monitoring.logs import logger
from backroom.backbone.stores import locks
from backroom.conversion.engines import runner
from backroom.conversion.health import states
from backroom.conversion.rules.catalogue import ENGINES, Task
from backroom.conversion.settings import ConversionSettings

_SECONDS = 10
# For when Redis is down: each engine's state, and when that lapses.
_remembered: dict[str, tuple[bool, float]] = {}


def scheduled() -> None:
    settings = ConversionSettings.current()
    with locks.holding("engine probes", settings.health.lock_seconds) as free:
        if free:
            check(states.watched(settings), settings.health.ttl_seconds)


def check(names: Sequence[str], ttl: int) -> dict[str, bool]:
    findings = {name: _works(name) for name in names}
    _remembered.update({name: (up, time.monotonic() + ttl) for name, up in findings.items()})
    states.record(findings, ttl)
    return findings


def is_healthy(name: str, ttl: int) -> bool:
    if (known := states.known().get(name)) is not None:
        return known
    up, lapses = _remembered.get(name, (False, 0))
    return up if time.monotonic() < lapses else check([name], ttl)[name]


def _works(name: str) -> bool:
    kind = ENGINES[name].types[0]
    sample = Path(__file__).with_name("samples") / f"probe.{kind}"
    with tempfile.TemporaryDirectory() as folder:
        # A copy, since an engine may rewrite its source.
        source, target = Path(folder) / sample.name, Path(folder) / "result.pdf"
        source.write_bytes(sample.read_bytes())
        try:
            runner.convert(name, Task(str(source), kind, str(target), last_page=1), _SECONDS)
            with pypdfium2.PdfDocument(target) as pdf:
                return "probe" in pdf[0].get_textpage().get_text_range()
        except (Failure, OSError, pypdfium2.PdfiumError) as error:
            logger.warning("an engine failed its probe", engine=name, cause=getattr(error, "detail", str(error)))
            return False
