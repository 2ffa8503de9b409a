"""Opens a document, adjusts it and exports it as a PDF.

This module is loaded into soffice, as a UNO component. A workbook takes thousands of calls, and from another process
they would cost more than printing it.
"""

from __future__ import annotations

import contextlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import uno
import unohelper
from com.sun.star.beans import PropertyValue
from com.sun.star.io import IOException
from com.sun.star.lang import IllegalArgumentException
from com.sun.star.task import XJob

from backroom.backbone.errors import EngineFailed
from backroom.conversion.engines.libreoffice import export_options, installation, print_setup, repairs
from backroom.conversion.engines.libreoffice.cell_fitting import Fitter
from backroom.conversion.engines.libreoffice.file_access import FileAccessFilter
from backroom.conversion.engines.libreoffice.request import PrintRequest
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.rules.task import Task

_NEVER = 0


class _Application(NamedTuple):
    document_service: str
    pdf_filter: str


_APPLICATIONS: dict[str, _Application] = {
    "word": _Application("com.sun.star.text.TextDocument", "writer_pdf_Export"),
    "sheet": _Application("com.sun.star.sheet.SpreadsheetDocument", "calc_pdf_Export"),
    "slides": _Application("com.sun.star.presentation.PresentationDocument", "impress_pdf_Export"),
    "visio": _Application("com.sun.star.drawing.DrawingDocument", "draw_pdf_Export"),
}
# The import filters for the types that LibreOffice cannot detect reliably from their content.
_FILTERS = {
    "txt": {"FilterName": "Text (encoded)", "FilterOptions": "UTF8,LF,,,"},
    "html": {"FilterName": "HTML (StarWriter)"},
}


class Printer(unohelper.Base, XJob):  # type: ignore[misc]
    def __init__(self, context: Any) -> None:
        self._context = context
        self._desktop = self._create("com.sun.star.frame.Desktop")
        self._types = self._create("com.sun.star.document.TypeDetection")
        self._filters = self._create("com.sun.star.document.FilterFactory")
        self._fitter = Fitter(self._create("com.sun.star.awt.Toolkit").createScreenCompatibleDevice(1, 1))
        broker = self._create("com.sun.star.ucb.UniversalContentBroker")
        self._file_access = FileAccessFilter(broker, Path(str(installation.soffice())).parents[1], Path.home())

    def execute(self, arguments: Any) -> str:
        """UNO's entry point. The only argument is a `PrintRequest` as JSON, and the reply is JSON too."""
        request = json.loads(arguments[0].Value)
        try:
            return json.dumps({"opened": self._convert(PrintRequest(Task(**request.pop("task")), **request))})
        except EngineFailed as failure:
            return json.dumps({"failure": [failure.code, failure.detail]})

    def _convert(self, request: PrintRequest) -> bool:
        """Open the document and export it as a PDF. Returns False if LibreOffice cannot open it."""
        task = request.task
        with self._file_access.private_folder(Path(task.source).parent) as folder:
            os.link(task.source, link := folder / request.file_name)
            document = self._open(link, task.type)
            if document is None:
                return False
            try:
                if FAMILIES[task.type] == "word" and document.getRedlines().hasElements():  # tracked changes
                    if document.isReadonly():  # changes cannot be accepted in a read-only document, so use a copy
                        document.createInstance("com.sun.star.document.Settings").LoadReadonly = False
                        document = self._reopen(document, folder / "copy.odt")
                    if task.type == "doc":
                        repairs.drop_blanked_rows(document)
                    has_deletions = any(each.RedlineType == "Delete" for each in document.getRedlines())
                    self._accept_changes(document)
                    if has_deletions:  # lists are renumbered only on opening
                        document = self._reopen(document, folder / "accepted.odt")
                self._adjust(document, request)
                _export(document, folder / "printed", task)
            except IOException as error:
                raise EngineFailed("export_failed", "LibreOffice opened it but could not print it") from error
            finally:
                document.close(True)
            (folder / "printed").replace(task.target)
        return True

    def _reopen(self, document: Any, copy: Path) -> Any:
        document.storeToURL(copy.as_uri(), _properties(FilterName="writer8"))
        document.close(True)
        return self._open(copy, "odt")

    def _open(self, source: Path, kind: str) -> Any:
        """The opened document, or None if LibreOffice cannot open the file."""
        family = FAMILIES[kind]
        arguments: dict[str, object] = {
            "URL": source.as_uri(),
            "DocumentBaseURL": "file:///",  # with the real base URL, a relative link could reach the private folder
            "Hidden": True,
            # Opens a copy, which can be edited even if the document has a password against changes.
            "AsTemplate": family == "word",
            "MacroExecutionMode": _NEVER,
            "UpdateDocMode": _NEVER,
            **(_FILTERS.get(kind) or {"FilterName": self._filter(source, family)}),
        }
        if not arguments["FilterName"]:
            return None
        with contextlib.suppress(IllegalArgumentException, IOException):
            if family == "word":
                return self._desktop.loadComponentFromURL(source.as_uri(), "_blank", 0, _properties(**arguments))
            # Only Writer needs a window to print. Opening one would take a fifth of the other applications' time.
            document = self._create(_APPLICATIONS[family].document_service)
            try:
                document.load(_properties(**arguments))
            except IOException:
                document.close(True)
                raise
            return document
        return None

    def _filter(self, source: Path, family: str) -> str:
        """The import filter's name, or "" for a file of another family, or a damaged one (detected as text)."""
        kind, found = self._types.queryTypeByDescriptor(_properties(URL=source.as_uri()), True)
        name = _value(found, "FilterName") or (kind and _value(self._types.getByName(kind), "PreferredFilter"))
        fits = (
            name and _value(self._filters.getByName(name), "DocumentService") == _APPLICATIONS[family].document_service
        )
        return name if fits and not name.startswith("Text") else ""

    def _adjust(self, document: Any, request: PrintRequest) -> None:
        """Correct what LibreOffice would print badly."""
        task, family = request.task, FAMILIES[request.task.type]
        if task.office.get("landscape") and family in ("word", "sheet"):
            export_options.turn_to_landscape(document)
        if family == "word":
            if task.type == "doc":
                repairs.unnumber_blanked_paragraphs(document)
            # Update every table of contents. Preparation has turned those that need no update into plain text.
            updates = task.type in ("docx", "rtf") and task.office.get("update_indexes", True)
            for index in document.DocumentIndexes if updates else ():
                index.update()
        elif family == "sheet":
            print_setup.apply_number_formats(document, task.number_formats)
            if task.type == "xlsx":
                print_setup.expose_unknown_functions(document)
            fitter = None if task.cells_fit else self._fitter
            print_setup.set_up(document, fitter, widen=request.widen_columns, for_text=task.for_text)
            if task.office.get("single_page_sheets"):
                export_options.one_page_for_each_sheet(document)
        elif request.has_equations:
            repairs.unstretch_equations(document)
        if family == "slides" and "notes" in task.office:
            export_options.fit_notes(document)

    def _accept_changes(self, document: Any) -> None:
        """Accept all tracked changes, so that deleted text is not printed."""
        document.RedlineProtectionKey = uno.ByteSequence(b"")
        frame = document.getCurrentController().getFrame()
        dispatcher = self._create("com.sun.star.frame.DispatchHelper")
        dispatcher.executeDispatch(frame, ".uno:AcceptAllTrackedChanges", "", 0, ())
        if document.getRedlines().hasElements():
            raise EngineFailed("hidden_text", "LibreOffice could not accept its tracked changes")

    def _create(self, service: str) -> Any:
        return self._context.ServiceManager.createInstanceWithContext(service, self._context)


def _export(document: Any, target: Path, task: Task) -> None:
    options = uno.Any("[]com.sun.star.beans.PropertyValue", _properties(**export_options.for_task(document, task)))
    pdf_filter = _APPLICATIONS[FAMILIES[task.type]].pdf_filter
    # This is a scratch file, so it need not be flushed to the disk.
    document.storeToURL(target.as_uri(), _properties(FilterName=pdf_filter, FilterData=options, NoFileSync=True))


def _value(properties: Any, name: str) -> str:
    return next((str(each.Value) for each in properties if each.Name == name), "")


def _properties(**values: object) -> tuple[Any, ...]:
    return tuple(PropertyValue(name, 0, value, 0) for name, value in values.items())


g_ImplementationHelper = unohelper.ImplementationHelper()  # soffice's Python loader looks for this name
g_ImplementationHelper.addImplementation(Printer, "Printer", ())
