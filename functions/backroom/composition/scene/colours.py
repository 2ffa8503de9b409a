"""Parses colours as Leafer takes them: a CSS string, or {r, g, b, a}."""

import functools

from tinycss2.color3 import RGBA, parse_color

from backroom.composition.scene.nodes import number

Colour = tuple[float, float, float, float]  # red, green, blue and alpha, each from 0 to 1


def read(value: object, opacity: float = 1) -> Colour | None:
    """None if it is not a CSS level 3 colour. As in Leafer, `opacity` applies only to the form {r, g, b, a}."""
    if isinstance(value, str):
        return _parsed(value)
    if not isinstance(value, dict) or not {*"rgb"} <= value.keys() <= {*"rgba"}:
        return None
    parts = [number(value[name], -1) / 255 for name in "rgb"] + [number(value.get("a", 1), -1) * opacity]
    return (parts[0], parts[1], parts[2], parts[3]) if all(0 <= part <= 1 for part in parts) else None


@functools.lru_cache(1024)
def _parsed(text: str) -> Colour | None:
    found = parse_color(text) if len(text) < 100 and "/*" not in text else None
    if not isinstance(found, RGBA):
        return None
    red, green, blue, alpha = (min(1.0, max(0.0, part)) for part in found)
    return red, green, blue, alpha
