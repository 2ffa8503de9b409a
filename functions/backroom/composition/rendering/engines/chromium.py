"""The engine `chromium`, which draws with Leafer itself. Each worker keeps one browser open, in a child process."""

import numpy as np
from PIL import Image

from backroom.backbone.engines.supervisor import Supervisor
from backroom.backbone.errors import EngineFailed, Retryable
from backroom.composition.rendering.bitmap import as_image
from backroom.composition.rendering.engines.drawing import Drawing
from backroom.composition.scene.nodes import Node

BROWSER = Supervisor("chromium", "backroom.composition.rendering.engines.chromium_process", megabytes=1700)


def draw(drawing: Drawing, seconds: float) -> Image.Image:
    target, files = drawing.scratch / "pixels", {}
    target.unlink(missing_ok=True)
    for name, picture in drawing.pictures.items():
        # The browser reads each file once, from this machine, so compressing it well would only cost time.
        files[name] = str(drawing.scratch / f"{name}.{'bmp' if picture.is_opaque else 'png'}")
        (picture.image.convert("RGB") if picture.is_opaque else picture.image).save(files[name], compress_level=1)
    try:
        BROWSER.ask(
            vars(drawing) | {"page": _as_json(drawing.page), "pictures": files, "scratch": str(target)}, seconds
        )
    except EngineFailed as failure:
        BROWSER.stop()  # Leafer may still be waiting for that drawing
        # A stalled browser has now been stopped, and a retry with a new one will most likely succeed.
        raise Retryable(failure.code, failure.detail) if failure.code == "timeout" else failure from None
    if target.stat().st_size != 4 * drawing.width * drawing.height:
        raise EngineFailed("bad_output", f"Chromium did not give {drawing.width} × {drawing.height} pixels")
    return as_image(np.asarray(np.memmap(target, np.uint8, "r", shape=(drawing.height, drawing.width, 4))), "RGBA")


def _as_json(node: Node) -> Node:
    """The node without the `letters` of its texts, which hold fonts and are only for PDFs."""
    if "layout" in node:
        return node | {
            "layout": node["layout"] | {"lines": [line | {"letters": []} for line in node["layout"]["lines"]]}
        }
    return node | {"children": list(map(_as_json, node["children"]))} if "children" in node else node
