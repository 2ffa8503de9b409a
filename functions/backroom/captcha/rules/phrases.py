"""What the widget and the prompts say, in each language. A model translated it, and no native speaker has read it."""

import json
import re
from pathlib import Path
from typing import Any

PHRASES: dict[str, dict[str, Any]] = json.loads(Path(__file__).with_name("phrases.json").read_bytes())


def language(asked: str | None, otherwise: str = "en") -> str:
    """From such as "pt-BR" or "zh_CN"."""
    code = re.split("[-_]", (asked or "").lower())[0]
    return code if code in PHRASES else otherwise


def prompt(lang: str, name: str, *subject: str) -> str:
    return str(PHRASES[lang]["prompts"][name].format(*subject))
