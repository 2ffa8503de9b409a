"""What an engine is given to draw."""

from dataclasses import dataclass
from pathlib import Path

from backroom.composition.rendering.bitmap import Bitmap
from backroom.composition.scene.nodes import Node


@dataclass(frozen=True)
class Drawing:
    """The input of an engine. Each Text in `page` already has its `layout`, and each `url` is a key of `pictures`."""

    page: Node
    pictures: dict[str, Bitmap]
    x: float  # x and y are the output's top left corner, in the scene's units
    y: float
    width: int
    height: int
    pixel_ratio: float
    scratch: Path  # a folder that the engine may write in
