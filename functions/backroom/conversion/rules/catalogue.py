"""The engines, in the order in which they are tried. Each is the module of its name, with a `convert(task)`."""

from dataclasses import dataclass, field

from backroom.conversion.rules.formats import FAMILIES, ROWS


@dataclass(frozen=True)
class Engine:
    name: str
    types: tuple[str, ...]  # it is probed with the first
    packages: tuple[str, ...] = ()  # their versions, and its programs' dates, are the engine's version
    programs: tuple[str, ...] = ()
    faithful: bool = False
    archival: bool = False  # writes PDF/A


@dataclass(frozen=True)
class Task:
    """An engine writes `source` as a PDF to `target`. It may stop after `last_page`."""

    source: str
    type: str
    target: str
    last_page: int
    password: str | None = None
    pdfa: str | None = None
    for_text: bool = False  # every word counts for more than the layout
    cells_fit: bool = False  # we made the workbook, with room for every cell
    name: str = "document"  # the user's for the file, should a header print it
    # Of an xls file: by code, the sheet, column, first row and last row of each run of cells that needs it.
    number_formats: dict[str, list[list[int]]] = field(default_factory=dict)


_OFFICE = tuple(name for name in FAMILIES if name != "pdf")
_ALL = (
    Engine("libreoffice", _OFFICE, programs=("soffice",), faithful=True, archival=True),
    Engine("pdfium", ("pdf",), ("pypdfium2", "pikepdf"), faithful=True),
    Engine("rdocx", ("docx",), ("rdocx",)),
    Engine("rpptx", ("pptx",), ("rpptx",)),
    Engine("oxide", ("docx", "doc", "pptx", "ppt", "xlsx", "xls", *ROWS), ("office-oxide", "rdocx")),
    Engine("calamine", ("xlsx", "xls", "ods", *ROWS), ("python-calamine", "rdocx")),
    Engine("libvisio", ("vsdx", "vsd"), programs=("vsd2xhtml", "rsvg-convert")),
)
ENGINES = {engine.name: engine for engine in _ALL}
