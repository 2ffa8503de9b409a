"""The engine `chromium`: Leafer itself, in one warm browser for each worker, driven by `chromium_process`."""

from dataclasses import asdict, dataclass

from backroom.backbone.supervisor import Supervisor
from backroom.composition.scene import Node

BROWSER = Supervisor("chromium", "backroom.composition.chromium_process")


@dataclass(frozen=True)
class Drawing:
    """All that an engine is given. Pictures and fonts are files that have been checked."""

    page: Node
    pictures: dict[str, str]
    fonts: list[dict[str, str]]
    width: int
    height: int
    pixel_ratio: float
    format: str
    target: str


def draw(drawing: Drawing, seconds: float) -> None:
    BROWSER.ask(asdict(drawing), seconds)
