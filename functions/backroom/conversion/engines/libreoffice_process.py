"""LibreOffice's engine process. It runs on the Python that has `uno`, and owns one soffice over a named pipe."""

from __future__ import annotations

import contextlib
import hashlib
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.lang import IllegalArgumentException
from com.sun.star.task import ErrorCodeIOException

from backroom.backbone.engine_channel import serve
from backroom.backbone.errors import EngineFailed
from backroom.conversion import fonts
from backroom.conversion.engines import installation, libreoffice_sheets
from backroom.conversion.engines.libreoffice_gate import Gate

_NEVER, _ALWAYS_RECALCULATE, _RESTART = 0, 0, 81
_SETTINGS: dict[str, dict[str, object]] = {
    "Office.Common/Security/Scripting": {
        "BlockUntrustedRefererLinks": True,  # without it, linked pictures are fetched even when links are not updated
        "DisableMacrosExecution": True,
        "MacroSecurityLevel": 3,
    },
    # Whatever still tries to fetch meets a proxy that is not there.
    "Inet/Settings": {
        "ooInetProxyType": 2,
        **{f"ooInet{scheme}ProxyName": "127.0.0.1" for scheme in ("HTTP", "HTTPS")},
        **{f"ooInet{scheme}ProxyPort": 1 for scheme in ("HTTP", "HTTPS")},
    },
    # Only a workbook that was never calculated still has its formulas here. They would show 0.
    "Office.Calc/Formula/Load": {"OOXMLRecalcMode": _ALWAYS_RECALCULATE},
    "Office.Common/Misc": {"UseLocking": False},
    "Office.Common/History": {"PickListSize": 0},
}
_FAMILIES = {
    "word": ("com.sun.star.text.TextDocument", "writer_pdf_Export"),
    "sheet": ("com.sun.star.sheet.SpreadsheetDocument", "calc_pdf_Export"),
    "slides": ("com.sun.star.presentation.PresentationDocument", "impress_pdf_Export"),
    "visio": ("com.sun.star.drawing.DrawingDocument", "draw_pdf_Export"),
}
# The types that LibreOffice would not tell from their content, or would tell wrongly.
_FILTERS = {
    "txt": {"FilterName": "Text (encoded)", "FilterOptions": "UTF8,LF,,,"},
    "html": {"FilterName": "HTML (StarWriter)"},
}


class Office:
    def __init__(self) -> None:
        fonts.configure(Path.home())
        self._context = _start(Path.home() / "profile")
        self._desktop = self._create("com.sun.star.frame.Desktop")
        broker = self._create("com.sun.star.ucb.UniversalContentBroker")
        self._gate = Gate(broker, Path.home(), Path(str(installation.soffice())).parents[1])

    def check(self) -> None:
        self._desktop.getComponents()

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        self._gate.folder = Path(request["source"]).parent
        document = self._open(request)
        if document is None:
            return {"opened": False}
        try:
            service, export = _FAMILIES[request["family"]]
            # Given a damaged file, LibreOffice may fall back on reading it as plain text.
            if not document.supportsService(service) or (request["type"] != "txt" and _is_text(document)):
                return {"opened": False}
            if request["family"] == "word":
                self._accept_changes(document)
            elif request["family"] == "sheet":
                libreoffice_sheets.set_up(document, widen=request["widen"], for_text=request["for_text"])
            data = _properties(PageRange=f"1-{request['last_page']}", SelectPdfVersion=int((request["pdfa"] or "0")[0]))
            options = uno.Any("[]com.sun.star.beans.PropertyValue", data)
            document.storeToURL(Path(request["target"]).as_uri(), _properties(FilterName=export, FilterData=options))
        except ErrorCodeIOException as error:
            raise EngineFailed("export_failed", "LibreOffice opened the document but could not print it") from error
        finally:
            document.close(True)
        return {"opened": True}

    def _open(self, request: dict[str, Any]) -> Any:
        given = _FILTERS.get(request["type"], {}) | ({"Password": request["password"]} if request["password"] else {})
        options = _properties(Hidden=True, MacroExecutionMode=_NEVER, UpdateDocMode=_NEVER, **given)
        with contextlib.suppress(IllegalArgumentException):
            return self._desktop.loadComponentFromURL(Path(request["source"]).as_uri(), "_blank", 0, options)
        return None

    def _accept_changes(self, document: Any) -> None:
        """Otherwise text that was deleted under tracking is printed."""
        if document.getRedlines().hasElements():
            frame = document.getCurrentController().getFrame()
            dispatcher = self._create("com.sun.star.frame.DispatchHelper")
            dispatcher.executeDispatch(frame, ".uno:AcceptAllTrackedChanges", "", 0, ())

    def _create(self, service: str) -> Any:
        return self._context.ServiceManager.createInstanceWithContext(service, self._context)


def _is_text(document: Any) -> bool:
    return any(each.Name == "FilterName" and each.Value.startswith("Text") for each in document.getArgs())


def _properties(**values: object) -> tuple[Any, ...]:
    return tuple(PropertyValue(name, 0, value, 0) for name, value in values.items())


def _start(profile: Path) -> Any:
    _write_settings(profile)
    pipe = f"pipe,name=backroom{os.getpid()};urp;"
    command = [
        str(installation.soffice()),
        *("--headless", "--norestore", "--nologo", "--nodefault"),
        f"-env:UserInstallation={profile.as_uri()}",
        f"--accept={pipe}",
    ]
    office = subprocess.Popen(command)
    here = uno.getComponentContext()
    resolver = here.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", here)
    while True:
        with contextlib.suppress(NoConnectException):
            context = resolver.resolve(f"uno:{pipe}StarOffice.ComponentContext")
            _unlink_pipes(profile)
            return context
        if office.poll() == _RESTART:  # after setting up a new profile
            office = subprocess.Popen(command)
        elif office.returncode is not None:
            raise RuntimeError(f"soffice exited with {office.returncode}")
        time.sleep(0.02)


def _unlink_pipes(profile: Path) -> None:
    """soffice puts two sockets in /tmp, whatever TMPDIR says. Nobody else may connect, and a kill would leave them."""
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
