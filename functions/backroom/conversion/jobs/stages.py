"""The stages of a conversion: prepare a document, run an engine, check its PDF, and make the output files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from backroom.backbone.engines.supervisor import Supervisor
from backroom.backbone.errors import EngineFailed, Permanent
from backroom.backbone.models import JsonObject, Model
from backroom.conversion.documents.intake import detection
from backroom.conversion.documents.intake.detection import Document
from backroom.conversion.documents.preparation import rewriting
from backroom.conversion.engines import fonts, runner
from backroom.conversion.engines.fonts import FontSubstitution
from backroom.conversion.jobs.models import Description, Options
from backroom.conversion.output.messages import (
    CheckReply,
    CheckRequest,
    Part,
    PrepareReply,
    PrepareRequest,
    WriteReply,
    WriteRequest,
)
from backroom.conversion.output.options import Encryption, OutputOptions
from backroom.conversion.rules import ranges
from backroom.conversion.rules.catalogue import ENGINES
from backroom.conversion.rules.formats import TEXT_TABLE_TYPES
from backroom.conversion.rules.task import Task
from backroom.conversion.rules.warnings import ConversionWarning

# Preparing, checking and writing happen in this child process, which can be killed if a user's file makes it hang.
OUTPUT_PROCESS = Supervisor("the output stage", "backroom.conversion.output.process", uses=2000, megabytes=250)
UPLOAD_SECONDS = 100  # the part of the function's time that is kept back for storing the files
_PREPARE_SECONDS = 60


@dataclass(frozen=True)
class Printed:
    """One document as a checked PDF."""

    name: str
    engine: str
    path: Path
    description: Description
    warnings: list[ConversionWarning]
    fonts: list[FontSubstitution]
    reusable_until: float | None

    @property
    def degraded(self) -> bool:
        return not ENGINES[self.engine].faithful


def run(
    document: Document,
    engine: str,
    options: Options,
    engine_seconds: float,
    seconds_left: Callable[[], float],
    *,
    read_properties: bool = False,
) -> Printed:
    """Print the document with one engine, at least as far as `options.pages` needs."""
    last_page = ranges.last_needed(ranges.parse(options.pages))
    source, kind = detection.engine_input(document, last_page if options.pages else None)
    prepared = _prepare(PrepareRequest(path=source, type=kind, engine=engine))
    task = Task(
        source=str(source),
        type=kind,
        target=str(source.with_name("converted")),
        last_page=last_page,
        password=document.password,
        pdfa=options.pdfa,
        for_text=options.to == "text",
        cells_fit=document.type in TEXT_TABLE_TYPES,
        name=_safe_stem(document.name) + source.suffix,
        number_formats=prepared.number_formats,
        page=options.page.model_dump() if options.page else {},
        browser=options.browser.model_dump() if options.browser else {},
        office=options.office.model_dump(exclude_defaults=True),
        keep_form=options.flatten is False and options.to == "pdf" and not options.pdfa,
    )
    report = runner.convert(engine, task, engine_seconds)
    faithful = ENGINES[engine].faithful
    # The workbook that we write for a text table has properties of its own, which are not the document's.
    request = CheckRequest(task=task, faithful=faithful, read_properties=read_properties and not task.cells_fit)
    checked = CheckReply.model_validate(_ask(request, seconds_left))

    substitutions = fonts.substitutions(checked.font_names)
    warnings = document.warnings + prepared.warnings + report.warnings + checked.warnings
    warnings += fonts.warnings(substitutions)
    if not faithful:
        detail = f"{engine} kept the words, but the layout, fonts and pictures may differ"
        warnings.append(ConversionWarning("degraded", detail))
    description = Description(type=document.type, pages=checked.page_count, properties=checked.properties)
    reusable_until = checked.valid_until if report.is_reusable else 0
    return Printed(document.name, engine, Path(task.target), description, warnings, substitutions, reusable_until)


def write(
    parts: Sequence[Part], options: Options, encryption: Encryption | None, seconds_left: Callable[[], float]
) -> WriteReply:
    request = WriteRequest(parts=list(parts), options=OutputOptions.from_fields(options), encryption=encryption)
    return WriteReply.model_validate(_ask(request, seconds_left))


def _prepare(request: PrepareRequest) -> PrepareReply:
    if request.type not in rewriting.TYPES:
        return PrepareReply()
    return PrepareReply.model_validate(OUTPUT_PROCESS.ask(request.model_dump(mode="json"), _PREPARE_SECONDS))


def _ask(request: Model, seconds_left: Callable[[], float]) -> JsonObject:
    try:
        return OUTPUT_PROCESS.ask(request.model_dump(mode="json"), max(10, seconds_left() - UPLOAD_SECONDS))
    except EngineFailed as failure:
        if failure.code == "timeout":
            raise Permanent("timeout", "its pages take too long to draw; ask for fewer with `pages`") from failure
        raise


def _safe_stem(name: str) -> str:
    """The name without its suffix, cut down to what a file system accepts."""
    return "".join(filter(str.isprintable, PurePosixPath(name).stem)).encode()[:200].decode(errors="ignore")
