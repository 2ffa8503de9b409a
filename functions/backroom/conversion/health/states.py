"""Each engine's health, as the last probe found it. Redis keeps it until it expires."""

from collections.abc import Mapping, Sequence

from backroom.backbone import workers
from backroom.backbone.models import Model
from backroom.backbone.stores import cache
from backroom.conversion.rules.catalogue import ENGINES
from backroom.conversion.settings import ConversionSettings


class ProbeRequest(Model):
    engines: list[str]


class ProbeReply(Model):
    healthy: dict[str, bool]


PROBE = workers.Operation("conversion", "probe", ProbeRequest, ProbeReply)


def known() -> dict[str, bool]:
    """Whether each engine is healthy. Those without a recent probe are left out."""
    found = cache.run([("GET", _key(name)) for name in ENGINES], eager=False) or []
    return {name: state == "up" for name, state in zip(ENGINES, found, strict=False) if state}


def record(healthy: Mapping[str, bool], seconds: int) -> None:
    commands = [("SET", _key(name), "up" if up else "down", "EX", seconds) for name, up in healthy.items()]
    cache.run(commands, eager=False)


def monitored_engines(settings: ConversionSettings) -> list[str]:
    return [name for name in ENGINES if settings.health.enabled and settings.engines.get(name, True)]


def known_or_probed(engines: Sequence[str]) -> dict[str, bool]:
    """Whether each of these engines is healthy. The worker is asked to probe any that has no recent probe."""
    healthy = known()
    if unknown := [name for name in engines if name not in healthy]:
        healthy |= PROBE.call(ProbeRequest(engines=unknown)).healthy
    return {name: healthy[name] for name in engines}


def _key(name: str) -> str:
    return f"{{engines}}:{name}"
