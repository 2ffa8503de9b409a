"""The output stage's process: it judges an engine's PDF and makes the files from it. It also prepares documents."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pypdfium2

from backroom.backbone.engines.channel import serve
from backroom.backbone.errors import EngineFailed
from backroom.conversion.documents.contents import font_names
from backroom.conversion.documents.preparation import rewriting
from backroom.conversion.documents.preparation.sheets import xls
from backroom.conversion.engines import fonts
from backroom.conversion.output import editing, inspection, pages
from backroom.conversion.rules import ranges
from backroom.conversion.rules.catalogue import Task
from backroom.conversion.rules.formats import FAMILIES


class Finisher:
    def check(self) -> None:
        pass

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        if "rewrite" in request:
            path, kind = Path(request["rewrite"]), request["type"]
            formats = xls.east_asian_formats(path) if kind == "xls" else {}
            return {"warnings": rewriting.rewrite(path, kind, request["engine"]), "number_formats": formats}
        try:
            return _finish(Task(**request["task"]), request["faithful"], request["options"])
        except (pypdfium2.PdfiumError, FileNotFoundError) as error:
            raise EngineFailed("bad_output", "the PDF has a page that cannot be read, or none at all") from error


def _finish(task: Task, faithful: bool, options: dict[str, Any]) -> dict[str, Any]:
    source, pdf = Path(task.source), Path(task.target)
    spans = ranges.parse(options["pages"])
    with pypdfium2.PdfDocument(pdf) as opened:
        count = len(opened)
        printed = [page.get_textpage().get_text_range() for page in opened] if task.type != "pdf" else []
        whole = count != task.last_page  # an engine may stop at the last page asked for
        warnings = inspection.judge(opened, printed, source, task.type, faithful=faithful, whole=whole)
    numbers = ranges.select(spans, count)
    if any(last and last > count for _, last in spans):
        warnings.append(("range_shortened", f"the document ends with page {count}"))
    indices = [number - 1 for number in numbers]
    if options["watermark"] or (options["to"] == "pdf" and indices != list(range(count))):
        pdf, indices = editing.edit(pdf, indices, options["watermark"]), list(range(len(indices)))
    if options["to"] == "pdf":
        files = [pdf]
    elif options["to"] == "text":
        files = [text := pages.text(pdf, indices, cells=faithful and FAMILIES[task.type] == "sheet")]
        if not text.read_text("utf-8").strip():
            warnings.append(("no_text", "the pages hold no text; words in pictures and scans are not read"))
    else:
        files = pages.pictures(pdf, indices, options["to"], options["width"])
    asked = font_names.read(source, task.type) if faithful and options["to"] != "text" else []
    return {
        "files": list(map(str, files)),
        "pages": numbers,
        "warnings": warnings,
        "fonts": asked,
        "true_until": inspection.true_until(printed, datetime.now(UTC)),
    }


if __name__ == "__main__":
    fonts.configure(Path.home())
    serve(Finisher)
