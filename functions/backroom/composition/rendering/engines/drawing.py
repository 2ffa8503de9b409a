from dataclasses import dataclass
from pathlib import Path

from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.scene.nodes import Node


@dataclass(frozen=True)
class Drawing:
    """All that an engine is given. Each Text has its `layout`, and each `url` names one of `pictures`."""

    page: Node
    pictures: dict[str, Bitmap]
    x: float  # of the picture's top left corner, in the scene
    y: float
    width: int
    height: int
    pixel_ratio: float
    scratch: Path  # a folder that the engine may write in
