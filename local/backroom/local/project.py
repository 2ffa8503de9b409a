"""The project's own files, wherever it is installed, and the names of its pipelines and profiles."""

from collections.abc import Collection
from pathlib import Path
from typing import Literal

_PACKAGED = Path(__file__).with_name("project")

# Holds template.yaml, statemachines/, events/ and examples/: a copy inside the wheel, or else the checkout.
ROOT = _PACKAGED if _PACKAGED.exists() else Path(__file__).parents[3]

PIPELINES = ("composition", "conversion", "captcha", "pricing")
Profile = Literal["standard", "small"]


def is_needed(users: Collection[str], pipelines: Collection[str]) -> bool:
    """Whether these pipelines need something that `users` use. With no users named, every stack needs it."""
    return not users or not set(users).isdisjoint(pipelines)
