"""The engine `chromium`: Leafer itself, in one warm browser for each worker, driven by `chromium_process`."""

import mmap
from pathlib import Path
from typing import Any

from PIL import Image

from backroom.backbone.errors import EngineFailed, Retryable
from backroom.backbone.supervisor import Supervisor
from backroom.composition.engines.drawing import Drawing

BROWSER = Supervisor("chromium", "backroom.composition.engines.chromium_process", megabytes=1700)


def draw(drawing: Drawing, seconds: float) -> Image.Image:
    target = Path(drawing.scratch)
    target.unlink(missing_ok=True)
    try:
        BROWSER.ask(vars(drawing), seconds)
    except EngineFailed as failure:
        BROWSER.stop()  # Leafer may still be waiting for that drawing
        # A browser that stalled is replaced, and the next one will most likely do.
        raise Retryable(failure.code, failure.detail) if failure.code == "timeout" else failure from None
    if target.stat().st_size != 4 * drawing.width * drawing.height:
        raise EngineFailed("bad_output", f"Chromium did not give {drawing.width} × {drawing.height} pixels")
    with target.open("rb") as file:
        pixels: Any = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return Image.frombuffer("RGBA", (drawing.width, drawing.height), pixels, "raw", "RGBA", 0, 1)
