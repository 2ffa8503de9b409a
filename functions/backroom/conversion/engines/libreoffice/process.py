"""LibreOffice's child process. It starts one soffice, loads printer.py into it, and passes requests on to that."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import uno
from com.sun.star.beans import NamedValue
from com.sun.star.connection import NoConnectException

from backroom.backbone.engines.channel import serve
from backroom.backbone.errors import EngineFailed
from backroom.conversion.engines import fonts
from backroom.conversion.engines.libreoffice import installation

_PRINTER = "vnd.openoffice.pymodule:backroom.conversion.engines.libreoffice.printer"
_ALWAYS_RECALCULATE, _RESTART_EXIT_CODE = 0, 81
_SETTINGS: dict[str, dict[str, object]] = {
    "Office.Common/Security/Scripting": {
        "BlockUntrustedRefererLinks": True,  # without it, linked pictures are fetched even when links are not updated
        "DisableMacrosExecution": True,
        "MacroSecurityLevel": 3,
    },
    # Recalculate on loading, or formulas without a saved result would show 0. xlsx.prepare has already replaced the
    # other formulas by their results.
    "Office.Calc/Formula/Load": {"OOXMLRecalcMode": _ALWAYS_RECALCULATE},
    "Office.Common/Misc": {"UseLocking": False},
    "Office.Common/Undo": {"Steps": 0},
    "Office.Linguistic/SpellChecking": {"IsSpellAuto": False},
    "Office.Writer/AutoFunction/Completion": {"Enable": False, "CollectWords": False},
    "Office.Recovery/RecoveryInfo": {"Enabled": False},
    "Office.Common/History": {"PickListSize": 0},
}


class Office:
    def __init__(self) -> None:
        fonts.configure(Path.home())
        context = start_soffice(Path.home() / "profile")
        create = context.ServiceManager.createInstanceWithContext
        self._desktop = create("com.sun.star.frame.Desktop", context)
        factory = create("com.sun.star.loader.Python", context).activate("Printer", "", _PRINTER, None)
        self._printer = factory.createInstanceWithContext(context)

    def check(self) -> None:
        self._desktop.getActiveFrame()  # it waits for soffice's global lock, so it notices a hang

    def run(self, request: dict[str, Any]) -> dict[str, bool]:
        reply = json.loads(self._printer.execute((NamedValue("request", json.dumps(request)),)))
        if "failure" in reply:
            raise EngineFailed(*reply["failure"])
        return dict(reply)


def start_soffice(profile: Path) -> Any:
    """Returns its UNO component context."""
    _write_settings(profile)
    pipe = f"pipe,name=backroom{os.getpid()};urp;"
    command = [
        str(installation.soffice()),
        *("--headless", "--norestore", "--nologo", "--nodefault"),
        f"-env:UserInstallation={profile.as_uri()}",
        f"--accept={pipe}",
    ]
    # soffice spends a fifth of its time in glibc's malloc. Where jemalloc is not installed, the loader ignores this.
    environment = os.environ | {"LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": "narenas:1"}
    # The Python inside soffice takes its packages from the first python3 on the PATH, which must be the one with UNO.
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), environment["PATH"]])
    office = subprocess.Popen(command, env=environment)
    here = uno.getComponentContext()
    resolver = here.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", here)
    while True:
        with contextlib.suppress(NoConnectException):
            context = resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
            _unlink_pipes(profile)
            return context
        if office.poll() == _RESTART_EXIT_CODE:  # soffice asks for a restart after it has set up a new profile
            office = subprocess.Popen(command, env=environment)
        elif office.returncode is not None:
            raise RuntimeError(f"soffice exited with {office.returncode}")
        time.sleep(0.02)


def _unlink_pipes(profile: Path) -> None:
    """Remove soffice's two sockets from /tmp, so that nobody else can connect and a kill leaves nothing behind."""
    digest = hashlib.md5(profile.as_uri().encode("utf-16-le"), usedforsecurity=False).digest()
    for name in (f"backroom{os.getpid()}", "SingleOfficeIPC_" + "".join(f"{byte:x}" for byte in digest)):
        Path(f"/tmp/OSL_PIPE_{os.getuid()}_{name}").unlink(missing_ok=True)


def _write_settings(profile: Path) -> None:
    items = "".join(
        f'<item oor:path="/org.openoffice.{path}"><prop oor:name="{name}">'
        f"<value>{str(value).lower()}</value></prop></item>"
        for path, values in _SETTINGS.items()
        for name, value in values.items()
    )
    (profile / "user").mkdir(parents=True)
    (profile / "user/registrymodifications.xcu").write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
    )


if __name__ == "__main__":
    serve(Office)
