"""One engine's try at a document: prepare it, convert it, hold the PDF against it, and make the files."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from backroom.backbone.engines.supervisor import Supervisor
from backroom.backbone.errors import EngineFailed, Permanent
from backroom.conversion.documents.intake import detection
from backroom.conversion.documents.intake.detection import Document
from backroom.conversion.documents.preparation import rewriting
from backroom.conversion.engines import fonts, runner
from backroom.conversion.jobs.conversions import Options
from backroom.conversion.rules import ranges
from backroom.conversion.rules.catalogue import ENGINES, Task
from backroom.conversion.rules.formats import ROWS

# Users' files are parsed and drawn there, so that a hang or a crash costs only that process.
FINISHER = Supervisor("the output stage", "backroom.conversion.output.process", megabytes=250)
_REWRITING_SECONDS, _STORING_SECONDS = 60, 100


def produce(
    document: Document, engine: str, options: Options, seconds: float, seconds_left: Callable[[], float]
) -> tuple[list[Path], dict[str, Any]]:
    """The files, and the rest of the job's result."""
    last_page = ranges.last_needed(ranges.parse(options.pages))
    source, kind = detection.prepare(document, last_page if options.pages else None)
    wanted = {"rewrite": str(source), "type": kind, "engine": engine}
    rewritten = FINISHER.ask(wanted, _REWRITING_SECONDS) if kind in rewriting.TYPES else {}
    pdf = source.with_name("converted")
    task = Task(
        str(source),
        kind,
        str(pdf),
        last_page,
        document.password,
        options.pdfa,
        for_text=options.to == "text",
        cells_fit=document.type in ROWS,
        name=_safe_stem(document.name) + source.suffix,
        number_formats=rewritten.get("number_formats", {}),
    )
    faithful = ENGINES[engine].faithful
    shows_name = runner.convert(engine, task, seconds)
    order = {"task": vars(task), "faithful": faithful, "options": options.model_dump(include=set(Options.model_fields))}
    try:
        made = FINISHER.ask(order, max(10, seconds_left() - _STORING_SECONDS))
    except EngineFailed as failure:
        if failure.code == "timeout":
            raise Permanent("timeout", "its pages take too long to draw; ask for fewer with `pages`") from failure
        raise
    stand_ins = fonts.stand_ins(made["fonts"])
    warnings = document.warnings + rewritten.get("warnings", []) + made["warnings"] + fonts.warnings(stand_ins)
    if not faithful:
        warnings.append(("degraded", f"{engine} kept the words, but the layout, fonts and pictures may differ"))
    return [Path(path) for path in made["files"]], {
        "pages": len(made["pages"]),
        "page_numbers": made["pages"],
        "engine": engine,
        "degraded": not faithful,
        "warnings": [{"code": code, "detail": detail} for code, detail in warnings],
        "fonts": stand_ins,
        "reusable_until": 0 if shows_name else made["true_until"],
    }


def _safe_stem(name: str) -> str:
    """Of a file's name, as much as a file system takes."""
    return "".join(filter(str.isprintable, PurePosixPath(name).stem)).encode()[:200].decode(errors="ignore")
