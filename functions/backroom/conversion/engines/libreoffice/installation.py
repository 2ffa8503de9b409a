"""Finds LibreOffice, and a Python that can drive it."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

_MACOS = "/Applications/LibreOffice.app/Contents/MacOS"


def search_path() -> str:
    # The application's own folder comes first, because Homebrew puts a wrapper script on the PATH.
    return os.pathsep.join([_MACOS, os.environ.get("PATH", os.defpath)])


def soffice() -> Path | None:
    found = shutil.which("soffice", path=search_path())
    return Path(found).resolve() if found else None


def uno_python() -> str | None:
    """A Python that can `import uno`: the one bundled with LibreOffice, or else the system's."""
    program = soffice()
    if program is None:
        return None
    for python in (program.with_name("python"), program.parents[1] / "Resources/python", Path("/usr/bin/python3")):
        if python.exists() and subprocess.run([python, "-c", "import uno"], capture_output=True).returncode == 0:
            return str(python)
    return None
