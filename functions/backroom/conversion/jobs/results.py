"""Turns a job's printed documents into its result: the files, their names, and what the caller is told about them."""

import itertools
import time
import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from backroom.backbone import limits
from backroom.backbone.errors import Permanent
from backroom.conversion.jobs import delivery, inputs, stages
from backroom.conversion.jobs.inputs import ConversionAttempt
from backroom.conversion.jobs.models import MergedSource, StoredRequest, StoredResult
from backroom.conversion.jobs.stages import Printed
from backroom.conversion.output.messages import OutputFile, Part
from backroom.conversion.output.options import Encryption
from backroom.conversion.rules import ranges
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.rules.warnings import ConversionWarning

_MEDIA_TYPES = {"pdf": "application/pdf", "text": "text/plain; charset=utf-8"}
_SUFFIXES = {"text": "txt", "jpeg": "jpg"}
_MAX_WARNINGS = 200


class _NamedFile(NamedTuple):
    path: Path
    name: str


def make(
    attempt: ConversionAttempt, printed: list[Printed], encryption: Encryption | None, fingerprint: str
) -> StoredResult:
    """Write the files, deliver and store them, and describe them."""
    request = attempt.request
    parts = [_part(request, position, document) for position, document in enumerate(printed)]
    warnings = [
        ConversionWarning(warning.code, f'"{document.name}": {warning.detail}') if printed[1:] else warning
        for document in printed
        for warning in document.warnings
    ]
    written: list[OutputFile] = []
    files: list[_NamedFile] = []
    for position, group in enumerate([parts] if request.merges else [[part] for part in parts]):
        name = printed[position].name
        if group[1:]:
            reply = stages.write(group, request, encryption, attempt.seconds_left)
        else:
            with inputs.naming_source(request, position, name):
                reply = stages.write(group, request, encryption, attempt.seconds_left)
        names = file_names(name, request, _spans(reply.files))
        files += [_NamedFile(file.path, each) for file, each in zip(reply.files, names, strict=True)]
        written, warnings = written + reply.files, reply.warnings + warnings

    media_type = _MEDIA_TYPES.get(request.to, f"image/{request.to}")
    if request.adapter and files[1:]:
        files, media_type = [_NamedFile(_zip(files, attempt.scratch), "result.zip")], "application/zip"
    files[0] = _NamedFile(files[0].path, with_chosen_stem(files[0].name, request))
    delivery.send(request, files[0].path, files[0].name, media_type, warnings)
    page_numbers = [number for file in written for number in file.page_numbers]
    expiries = [document.reusable_until for document in printed if document.reusable_until is not None]
    return StoredResult(
        files=[attempt.store(path, name, media_type) for path, name in files],
        pages=len(page_numbers),
        page_numbers=page_numbers,
        spans=_spans(written) if request.split else [],
        engine=max(printed, key=lambda document: document.degraded).engine,
        degraded=any(document.degraded for document in printed),
        cached=False,
        warnings=warnings[:_MAX_WARNINGS],
        fonts=list(dict.fromkeys(font for document in printed for font in document.fonts)),
        sources=_merged_sources(printed, parts) if request.merges else [],
        descriptions=[document.description for document in printed if request.adapter and request.adapter.describe],
        fingerprint=fingerprint,
        made_at=time.time(),
        reusable_until=min(expiries, default=None),
    )


def _part(request: StoredRequest, position: int, document: Printed) -> Part:
    count, wanted = document.description.pages, request.adapter.source_pages if request.adapter else None
    with inputs.naming_source(request, position, document.name):
        # An engine stops past the page limit. `select` refuses that, as the next document's pages would be miscounted.
        numbers = ranges.select(ranges.parse(wanted), count) if wanted or request.merges else range(1, count + 1)
    return Part(
        path=document.path,
        page_count=count,
        page_numbers=list(numbers),
        bookmark=document.name if request.merges and request.bookmarks else None,
        is_sheet=not document.degraded and FAMILIES[document.description.type] == "sheet",
    )


def _merged_sources(printed: list[Printed], parts: list[Part]) -> list[MergedSource]:
    counts = [len(part.page_numbers) for part in parts]
    return [
        MergedSource(name=document.name, engine=document.engine, first_page=first, pages=count)
        for document, count, first in zip(printed, counts, itertools.accumulate(counts, initial=1), strict=False)
    ]


def _spans(files: Sequence[OutputFile]) -> list[tuple[int, int]]:
    return [(file.page_numbers[0], file.page_numbers[-1]) for file in files]


def file_names(source_name: str, request: StoredRequest, spans: Sequence[tuple[int, int]]) -> list[str]:
    """The names of one document's files. `spans` has the first and last page of each."""
    stem, suffix = PurePosixPath(source_name).stem[:200] or "document", _SUFFIXES.get(request.to, request.to)
    if request.adapter and not source_name.lower().endswith(".pdf"):  # Gotenberg makes a.docx.pdf of a.docx
        stem = source_name[:200]
    if request.merges and request.inputs[1:]:
        stem = "merged"
    if not (request.split or request.wants_pictures):
        return [f"{stem}.{suffix}"]
    if request.adapter:
        return [f"{stem}_{position}.{suffix}" for position in range(len(spans))]
    digits = len(str(max(map(max, spans))))
    labels = ("-".join(f"{page:0{digits}}" for page in dict.fromkeys(span)) for span in spans)
    return [f"{stem}-p{label}.{suffix}" for label in labels]


def with_chosen_stem(name: str, request: StoredRequest) -> str:
    stem = request.adapter and request.adapter.file_stem
    return f"{stem}{PurePosixPath(name).suffix}" if stem else name


def _zip(files: list[_NamedFile], folder: Path) -> Path:
    if sum(file.path.stat().st_size for file in files) > limits.BUNDLE_BYTES:
        raise Permanent("too_large", f"the results pass {limits.BUNDLE_BYTES // limits.MB} MB; send fewer files")
    with zipfile.ZipFile(target := folder / "result.zip", "w") as archive:
        for path, name in files:
            copies = (f"{PurePosixPath(name).stem}-{copy}{PurePosixPath(name).suffix}" for copy in itertools.count(2))
            archive.write(
                path, next(each for each in itertools.chain([name], copies) if each not in archive.NameToInfo)
            )
    return target
