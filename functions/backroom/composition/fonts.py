"""A browser draws a font that it lacks in some other face, without a word. Here that is a failure."""

import functools
import re
import subprocess
from collections.abc import Collection
from pathlib import Path

from PIL import ImageFont

from backroom.backbone.errors import Permanent
from backroom.composition import scene
from backroom.composition.scene import Node

_GENERIC = {"cursive", "fantasy", "monospace", "sans-serif", "serif", "system-ui"}
# Faces with the same metrics, which fontconfig puts in the place of these.
_STAND_INS = {
    "arial": "liberation sans",
    "helvetica": "liberation sans",
    "times new roman": "liberation serif",
    "courier new": "liberation mono",
    "calibri": "carlito",
    "cambria": "caladea",
}
_WEIGHTS = {
    "thin": 100,
    "extralight": 200,
    "light": 300,
    "medium": 500,
    "semibold": 600,
    "extrabold": 800,
    "bold": 700,
    "black": 900,
}


def describe(path: Path) -> dict[str, str]:
    """A template's own font file, as a browser's FontFace is told about it."""
    try:
        family, style = ImageFont.truetype(path).getname()
    except OSError as error:
        raise Permanent("unreadable", "one of the template's `fonts` is not a font file") from error
    style = re.sub(r"\W", "", style or "").lower()
    weight = next((weight for name, weight in _WEIGHTS.items() if name in style), 400)
    slanted = "italic" in style or "oblique" in style
    return {
        "path": str(path),
        "family": family or "",
        "weight": str(weight),
        "style": "italic" if slanted else "normal",
    }


def settle(page: Node, own: Collection[str]) -> None:
    """Check each text's family, and quote it: unquoted, `Source Sans 3` makes a browser ignore the size too."""
    have = _installed() | _GENERIC | {family.lower() for family in own}
    for element in scene.elements(page):
        if not (element.is_text and element.node.get("fontFamily")):
            continue
        wanted = [name.strip(" '\"") for name in str(element.node["fontFamily"]).split(",")]
        found = [name for name in wanted if name.lower() in have or _STAND_INS.get(name.lower()) in have]
        if not found:
            text = f'text "{element.key}"' if element.key else "a text"
            detail = f'{text} is set in "{wanted[0]}", which is not installed; add it to the template\'s `fonts`'
            raise Permanent("missing_font", detail)
        element.node["fontFamily"] = ", ".join(name if name.lower() in _GENERIC else f'"{name}"' for name in found)


@functools.cache
def _installed() -> set[str]:
    listed = subprocess.run(["fc-list", "--format", "%{family},"], capture_output=True, text=True, check=True)
    return set(listed.stdout.lower().split(","))
