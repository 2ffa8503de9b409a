"""The child process that prepares a document before its engine runs, and makes the output files afterwards."""

from datetime import UTC, datetime
from pathlib import Path

import pypdfium2

from backroom.backbone.engines.channel import serve
from backroom.backbone.errors import EngineFailed
from backroom.backbone.models import JsonObject
from backroom.conversion.documents.contents import font_names
from backroom.conversion.documents.preparation import rewriting
from backroom.conversion.documents.preparation.sheets import xls
from backroom.conversion.engines import fonts
from backroom.conversion.output import editing, inspection, pages
from backroom.conversion.output.messages import OutputReply, OutputRequest, PrepareReply, PrepareRequest
from backroom.conversion.rules import ranges
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.rules.warnings import ConversionWarning


class OutputProcess:
    def check(self) -> None:
        pass

    def run(self, request: JsonObject) -> JsonObject:
        if request["operation"] == "prepare":
            return _prepare(PrepareRequest.model_validate(request)).model_dump(mode="json")
        try:
            return _make_output(OutputRequest.model_validate(request)).model_dump(mode="json")
        except (pypdfium2.PdfiumError, FileNotFoundError) as error:
            raise EngineFailed("bad_output", "the PDF has a page that cannot be read, or none at all") from error


def _prepare(request: PrepareRequest) -> PrepareReply:
    formats = xls.east_asian_formats(request.path) if request.type == "xls" else {}
    return PrepareReply(warnings=rewriting.rewrite(request.path, request.type, request.engine), number_formats=formats)


def _make_output(request: OutputRequest) -> OutputReply:
    task, faithful = request.task, request.faithful
    source, spans = Path(task.source), ranges.parse(request.pages)
    with pypdfium2.PdfDocument(task.target) as pdf:
        page_count = len(pdf)
        printed = [page.get_textpage().get_text_range() for page in pdf] if task.type != "pdf" else []
        whole = page_count != task.last_page  # an engine may have stopped at the last page that was asked for
        warnings = inspection.check(pdf, printed, source, task.type, faithful=faithful, whole=whole)
    numbers = ranges.select(spans, page_count)
    if any(last and last > page_count for _, last in spans):
        warnings.append(ConversionWarning("range_shortened", f"the document ends with page {page_count}"))
    paths = _write_files(request, [number - 1 for number in numbers], page_count)
    if request.to == "text" and not paths[0].read_text("utf-8").strip():
        detail = "the pages hold no text; words in pictures and scans are not read"
        warnings.append(ConversionWarning("no_text", detail))
    return OutputReply(
        paths=paths,
        page_numbers=numbers,
        warnings=warnings,
        font_names=font_names.read(source, task.type) if faithful and request.to != "text" else [],
        valid_until=inspection.valid_until(printed, datetime.now(UTC)),
    )


def _write_files(request: OutputRequest, indices: list[int], page_count: int) -> list[Path]:
    pdf = Path(request.task.target)
    if request.watermark or (request.to == "pdf" and indices != list(range(page_count))):
        pdf, indices = editing.edit(pdf, indices, request.watermark), list(range(len(indices)))
    if request.to == "pdf":
        return [pdf]
    if request.to == "text":
        return [pages.text(pdf, indices, cells=request.faithful and FAMILIES[request.task.type] == "sheet")]
    return pages.pictures(pdf, indices, request.to, request.width)


if __name__ == "__main__":
    fonts.configure(Path.home())
    serve(OutputProcess)
