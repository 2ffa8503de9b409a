"""What the last probes found, which Redis keeps for a while."""

from collections.abc import Mapping

from backroom.backbone import workers
from backroom.backbone.models import Model
from backroom.backbone.stores import cache
from backroom.conversion.rules.catalogue import ENGINES
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.settings import ConversionSettings


class EngineView(Model):
    name: str
    types: list[str]
    families: list[str]
    faithful: bool
    enabled: bool
    healthy: bool | None  # unknown while the engine or the check is switched off


def known() -> dict[str, bool]:
    found = cache.run([("GET", _key(name)) for name in ENGINES], eager=False) or []
    return {name: state == "up" for name, state in zip(ENGINES, found, strict=False) if state}


def record(findings: Mapping[str, bool], seconds: int) -> None:
    commands = [("SET", _key(name), "up" if up else "down", "EX", seconds) for name, up in findings.items()]
    cache.run(commands, eager=False)


def watched(settings: ConversionSettings) -> list[str]:
    return [name for name in ENGINES if settings.health.enabled and settings.engines.get(name, True)]


def engines() -> list[EngineView]:
    settings = ConversionSettings.current()
    states = known()
    if unknown := [name for name in watched(settings) if name not in states]:
        states |= workers.ask_worker("conversion", {"probe": unknown})
    return [
        EngineView(
            name=name,
            types=list(engine.types),
            families=list(dict.fromkeys(FAMILIES[kind] for kind in engine.types)),
            faithful=engine.faithful,
            enabled=settings.engines.get(name, True),
            healthy=states[name] if name in watched(settings) else None,
        )
        for name, engine in ENGINES.items()
    ]


def _key(name: str) -> str:
    return f"{{engines}}:{name}"
