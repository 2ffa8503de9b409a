"""The list of engines, with their switches and health."""

from backroom.backbone.models import Model
from backroom.conversion.health import states
from backroom.conversion.rules.catalogue import ENGINES
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.settings import ConversionSettings


class EngineView(Model):
    name: str
    types: list[str]
    families: list[str]
    faithful: bool
    enabled: bool
    healthy: bool | None  # None while the engine or the health check is switched off


def views() -> list[EngineView]:
    settings = ConversionSettings.current()
    healthy = states.known_or_probed(states.monitored_engines(settings))
    return [
        EngineView(
            name=name,
            types=list(engine.types),
            families=list(dict.fromkeys(FAMILIES[kind] for kind in engine.types)),
            faithful=engine.faithful,
            enabled=settings.engines.get(name, True),
            healthy=healthy.get(name),
        )
        for name, engine in ENGINES.items()
    ]
