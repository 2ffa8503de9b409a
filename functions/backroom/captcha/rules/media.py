"""The types of challenge, and the picture and sound files that each has."""

from typing import Literal

# Those that are generated ahead of time. `work`, a proof of work, has no media and needs no stock.
StockedType = Literal["click_text", "click_icon", "word_order", "spatial", "slider", "swap", "voice"]
ChallengeType = Literal[StockedType, "work"]
# What a visitor may ask for instead of a picture.
Alternative = Literal["voice", "work"]

# The stock is spread evenly over this many groups of backgrounds, so that it looks varied.
GROUPS = 16
WIDTH, HEIGHT = 640, 320  # pictures are drawn at this size
WIDTHS = (320, 480, 640)  # and stored at each of these widths
VOICE_FILE = "voice.mp3"


def width_for(wanted: float) -> int:
    """The smallest stored width that need not be enlarged."""
    return next((width for width in WIDTHS if width >= wanted), WIDTH)


def file_names(type: str, width: int) -> list[str]:
    """The sound or the picture, followed by the slider's piece or the symbols to find."""
    if type == "voice":
        return [VOICE_FILE]
    if type in ("click_icon", "slider"):
        return [f"{width}.jpg", f"{width}.png"]
    return [f"{width}.jpg"]


def object_key(item_id: str, file_name: str) -> str:
    return f"captcha/{item_id}-{file_name}"
