"""Which engines get a turn at a document, and in what order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from backroom.backbone.errors import Permanent
from backroom.conversion.rules.catalogue import ENGINES, Engine


@dataclass(frozen=True)
class Requirements:
    type: str
    size: int
    pdfa: bool = False

    @property
    def profile(self) -> str:
        """Documents of one profile are alike enough to learn from each other's failures."""
        return f"{self.type} of {len(str(max(self.size, 999_999)))} digits"


@dataclass(frozen=True)
class Rules:
    priority: Sequence[str]
    fallback: bool
    size_threshold: float
    switches: Sequence[Mapping[str, bool]]


def candidates(rules: Rules, needs: Requirements, forced: str | None = None) -> list[str]:
    """The engines that may be tried. Raises when there is none, with each one's obstacle."""
    readers = [name for name in dict.fromkeys([*rules.priority, *ENGINES]) if needs.type in ENGINES[name].types]
    if forced and forced not in readers:
        raise Permanent("unsupported_type", f"{forced} does not read {needs.type}; {' and '.join(readers)} can")
    asked = [forced] if forced else readers if rules.fallback else readers[:1]
    obstacles = {name: _obstacle(ENGINES[name], rules, needs) for name in asked}
    if all(obstacles.values()):
        reasons = "; ".join(f"{name} {obstacle}" for name, obstacle in obstacles.items())
        raise Permanent("no_engine", f"no engine may convert this {needs.type} file: {reasons}")
    return [name for name in asked if not obstacles[name]]


def _obstacle(engine: Engine, rules: Rules, needs: Requirements) -> str | None:
    if not all(switch.get(engine.name, True) for switch in rules.switches):
        return "is switched off in the settings"
    if needs.size > rules.size_threshold and not engine.faithful:
        return f"is not given files over the size_threshold of {rules.size_threshold:,} bytes"
    if needs.pdfa and not engine.writes_pdfa:
        return "does not write PDF/A"
    return None


def order_by_failure_rate(engines: Sequence[str], failure_rates: Mapping[str, float]) -> list[str]:
    """Second engines trade places among themselves. None passes a faithful one, which may work this time."""
    seconds = iter(sorted((e for e in engines if not ENGINES[e].faithful), key=lambda e: failure_rates.get(e, 0)))
    return [name if ENGINES[name].faithful else next(seconds) for name in engines]


def healthy_first(engines: Sequence[str], is_healthy: Callable[[str], bool]) -> list[str]:
    """The sick go last, not out: a check can be wrong. No engine is asked about once a healthy one is found."""
    first = next((index for index, name in enumerate(engines) if is_healthy(name)), 0) if engines[1:] else 0
    return [*engines[first:], *engines[:first]]
