"""Saves each SOURCE=TARGET with one soffice, since starting it is most of the work. It runs on LibreOffice's Python."""

import sys
from pathlib import Path

from backroom.conversion.engines.libreoffice.printer import _properties
from backroom.conversion.engines.libreoffice.process import start_soffice

FILTERS = {
    ".doc": "MS Word 97",
    ".xls": "MS Excel 97",
    ".ppt": "MS PowerPoint 97",
    ".rtf": "Rich Text Format",
    ".odt": "writer8",
    ".ods": "calc8",
    ".odp": "impress8",
    ".pdf": "calc_pdf_Export",
}

context = start_soffice(Path("profile").resolve())
desktop = context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
try:
    for pair in sys.argv[1:]:
        source, target = (Path(name).resolve() for name in pair.split("="))
        document = desktop.loadComponentFromURL(source.as_uri(), "_blank", 0, _properties(Hidden=True))
        document.storeToURL(target.as_uri(), _properties(FilterName=FILTERS[target.suffix]))
        document.close(True)
finally:
    desktop.terminate()
