"""Biome and tsc on every JavaScript file below the current folder, except those that biome.jsonc lists as exempt.

tsc has no such list: it checks an excluded file as soon as another imports it. So its errors in them are dropped here.
"""

import re
import subprocess
import sys
from pathlib import Path

TOOLS = Path(sys.prefix) / "javascript/node_modules/.bin"


def main() -> int:
    exempt = re.findall(r'^\s*"!(.+)"', Path("biome.jsonc").read_text(), re.MULTILINE)
    errors = [f"biome.jsonc: {name} is gone; correct or remove its line" for name in exempt if not Path(name).is_file()]
    errors += type_errors(exempt)
    for error in errors:
        print(error, file=sys.stderr)
    biome = subprocess.run([TOOLS / "biome", "check", "--error-on-warnings", "--no-errors-on-unmatched"])
    return 1 if errors or biome.returncode else 0


def type_errors(exempt: list[str]) -> list[str]:
    tsc = subprocess.run([TOOLS / "tsc", "--pretty", "false"], capture_output=True, text=True)
    # An error starts with `path(line,column)`, and its further lines are indented.
    errors = re.findall(r"^\S.*(?:\n .*)*", tsc.stdout, re.MULTILINE)
    if tsc.returncode and not errors:
        return [f"tsc ended with code {tsc.returncode}: {tsc.stderr}"]
    return [error for error in errors if not error.startswith(tuple(f"{name}(" for name in exempt))]


if __name__ == "__main__":
    sys.exit(main())
