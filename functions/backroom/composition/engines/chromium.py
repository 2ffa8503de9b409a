"""The engine `chromium`: Leafer itself, in one warm browser for each worker, driven by `chromium_process`."""

from pathlib import Path

from PIL import Image

from backroom.backbone.errors import EngineFailed, Retryable
from backroom.backbone.supervisor import Supervisor
from backroom.composition.engines.drawing import Drawing

BROWSER = Supervisor("chromium", "backroom.composition.engines.chromium_process", megabytes=1800)


def draw(drawing: Drawing, seconds: float) -> Image.Image:
    target = Path(drawing.scratch)
    target.unlink(missing_ok=True)
    try:
        BROWSER.ask(vars(drawing), seconds)
    except EngineFailed as failure:
        # A browser that stalled is replaced, and the next one will most likely do.
        raise Retryable(failure.code, failure.detail) if failure.code == "timeout" else failure from None
    pixels = target.read_bytes()
    if len(pixels) != 4 * drawing.width * drawing.height:
        raise EngineFailed("bad_output", f"Chromium did not give {drawing.width} × {drawing.height} pixels")
    return Image.frombuffer("RGBA", (drawing.width, drawing.height), pixels, "raw", "RGBA", 0, 1)
