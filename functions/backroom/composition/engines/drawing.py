from dataclasses import dataclass

from backroom.composition.scene import Node


@dataclass(frozen=True)
class Drawing:
    """All that an engine is given. Each Text has its `layout`, and each `url` names one of `pictures`."""

    page: Node
    pictures: dict[str, str]
    x: float  # of the picture's corner, in the scene
    y: float
    width: int
    height: int
    pixel_ratio: float
    scratch: str  # a file that the engine may write
