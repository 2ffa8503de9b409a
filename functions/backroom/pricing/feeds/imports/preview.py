"""Shows how a file would be read: its sheets, its columns with their fields, and its first rows. Nothing is applied."""

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ConfigDict, Field

from backroom.backbone.errors import Permanent
from backroom.backbone.files import sources
from backroom.backbone.models import Error, Model, Source
from backroom.backbone.workers import Operation
from backroom.pricing.feeds.options import FileOptions
from backroom.pricing.feeds.parsing import tables
from backroom.pricing.feeds.parsing.headers import columns, unread_columns
from backroom.pricing.feeds.parsing.headers import header as headers
from backroom.pricing.feeds.parsing.headers.header import Header
from backroom.pricing.feeds.parsing.tables import Table
from backroom.pricing.rules.inputs.records import LISTS
from backroom.pricing.rules.inputs.reports import ShopFormat

_ROWS, _CELL_LENGTH = 10, 200


class FilePreviewRequest(FileOptions):
    source: Source


class PreviewColumn(Model):
    name: str
    field: str | None = Field(description="Null if it holds no field")
    read: bool = Field(description="Also true for a shop's column that only decides how others are read")


class FilePreview(Model):
    model_config = ConfigDict(serialize_by_alias=True)

    format: ShopFormat | None
    sheets: list[str] = Field(description="A workbook's visible sheets")
    sheet: str | None
    encoding: str | None
    header_row: int
    list_name: str | None = Field(alias="list")
    columns: list[PreviewColumn]
    rows: list[list[str]] = Field(description=f"The first {_ROWS}, with long cells cut")
    fields: dict[str, list[str]] = Field(description="For each list, the fields that a column can be given")
    error: Error | None = Field(description="Why an import with these options would refuse the columns")


class _Request(Model):
    source: str
    options: FileOptions


_PREVIEW = Operation("pricing", "preview", _Request, FilePreview)


def of(request: FilePreviewRequest) -> FilePreview:
    options = FileOptions.model_validate(dict(request), extra="ignore", by_name=True)
    return _PREVIEW.call(_Request(source=request.source, options=options))


def _read(request: _Request) -> FilePreview:
    options, error = request.options, None
    with TemporaryDirectory() as folder:
        name = sources.fetch(request.source, path := Path(folder) / "source")
        found = tables.candidates(path, name, options)
        if not found:
            raise Permanent("invalid_file", f'"{name}" has no visible sheet')
        header = None
        try:
            header = headers.find(found, name, options)
            unread_columns.refuse_risky(header, options)
        except Permanent as refusal:
            error = Error.of(refusal)
        if header is None:
            likeliest = headers.likeliest(found, name, options)
            header = likeliest[0][0] if likeliest else max(map(_widest_row, found), key=lambda each: len(each.names))
        table, field_at = header.table, {index: field for field, index in header.fields.items()}
        rows, ignored = islice(filter(any, islice(table.rows(), header.row, None)), _ROWS), set(header.ignored)
        return FilePreview(
            format=header.shop.name if header.shop else None,
            sheets=list(table.all_sheets),
            sheet=table.sheet,
            encoding=table.encoding,
            header_row=header.row,
            list=header.list_name or None,
            columns=[
                PreviewColumn(name=each, field=field_at.get(index), read=bool(each) and each not in ignored)
                for index, each in enumerate(header.names)
            ],
            rows=[[str(cell)[:_CELL_LENGTH] for cell in row[: len(header.names)]] for row in rows],
            fields={each: columns.fields_of(each) for each in LISTS},
            error=error,
        )


def _widest_row(table: Table) -> Header:
    """Where no heading is known, the header is taken to be the first of the fullest rows near the top."""
    rows = ([str(cell).strip()[:_CELL_LENGTH] for cell in row[:1000]] for row in islice(table.rows(), _ROWS))
    number, names = max(enumerate(rows, 1), key=lambda row: sum(map(bool, row[1])), default=(0, []))
    return Header(table, number, names, "", {}, False)


HANDLER = _PREVIEW.handled_by(_read)
