"""Printers' published requirements, as defaults for a template's `print`. docs/print-files.md names the sources."""

from typing import Literal, NamedTuple

PresetName = Literal["gelato", "lulu", "printful"]


class Preset(NamedTuple):
    format: Literal["png", "pdf"]
    settings: dict[str, float | bool]


PRESETS: dict[str, Preset] = {
    "gelato": Preset("pdf", {"bleed_mm": 4, "safe_mm": 4, "min_text_pt": 7, "all_cmyk": True}),
    "lulu": Preset("pdf", {"bleed_mm": 3.175, "safe_mm": 12.7, "dpi": 300}),
    "printful": Preset("png", {"dpi": 300, "min_dpi": 150}),
}
