"""Which engines may convert a document, and in what order."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from backroom.backbone.errors import Permanent
from backroom.conversion.rules.catalogue import ENGINES, Engine


@dataclass(frozen=True)
class Requirements:
    type: str
    size: int
    faithful: bool = False  # the request has options that no fallback engine follows

    @property
    def profile(self) -> str:
        """A label that groups documents by type and rough size. Failure rates are counted for each label."""
        return f"{self.type} of {len(str(max(self.size, 999_999)))} digits"


@dataclass(frozen=True)
class Rules:
    """The settings for one family. An engine must be on in all of the `switches`."""

    priority: Sequence[str]
    fallback: bool
    size_threshold: float
    switches: Sequence[Mapping[str, bool]]


def candidates(rules: Rules, needs: Requirements, forced: str | None = None) -> list[str]:
    """The engines that may be tried. If there is none, the error gives the reason for each."""
    able = [name for name in dict.fromkeys([*rules.priority, *ENGINES]) if needs.type in ENGINES[name].types]
    if forced and forced not in able:
        raise Permanent("unsupported_type", f"{forced} does not read {needs.type}; {' and '.join(able)} can")
    asked = [forced] if forced else able
    refusals = {name: _reason_to_skip(ENGINES[name], rules, needs) for name in asked}
    if all(refusals.values()):
        reasons = "; ".join(f"{name} {reason}" for name, reason in refusals.items())
        raise Permanent("no_engine", f"no engine may convert this {needs.type} file: {reasons}")
    usable = [name for name in asked if not refusals[name]]
    return usable if rules.fallback else usable[:1]


def _reason_to_skip(engine: Engine, rules: Rules, needs: Requirements) -> str | None:
    if not all(switch.get(engine.name, True) for switch in rules.switches):
        return "is switched off in the settings"
    if needs.size > rules.size_threshold and not engine.faithful:
        return f"is not given files over the size_threshold of {rules.size_threshold:,} bytes"
    if needs.faithful and not engine.faithful:
        return "does not follow the `office` options"
    return None


def order_by_failure_rate(engines: Sequence[str], failure_rates: Mapping[str, float]) -> list[str]:
    """Reorder the fallback engines, lowest failure rate first.

    A faithful engine keeps its place however often it has failed, because its result is better if it works.
    """
    fallbacks = iter(sorted((e for e in engines if not ENGINES[e].faithful), key=lambda e: failure_rates.get(e, 0)))
    return [name if ENGINES[name].faithful else next(fallbacks) for name in engines]


def healthy_first(engines: Sequence[str], is_healthy: Callable[[str], bool]) -> list[str]:
    """Move the unhealthy engines at the front to the end. They are not dropped, because a probe can be wrong."""
    first = next((index for index, name in enumerate(engines) if is_healthy(name)), 0) if engines[1:] else 0
    return [*engines[first:], *engines[:first]]
