"""Bundles widget.js with its styles and phrases into the one script that a page loads."""

import functools
import json
from pathlib import Path

from backroom.captcha.rules.phrases import PHRASES


@functools.cache
def bundle() -> str:
    code, style = (Path(__file__).with_name(name).read_text("utf-8") for name in ("widget.js", "widget.css"))
    phrases = {lang: each["widget"] for lang, each in PHRASES.items()}
    return f"({code})({json.dumps(phrases, ensure_ascii=False)}, {json.dumps(style)});\n"
