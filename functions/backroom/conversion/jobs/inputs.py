"""A job's documents: fetching them, choosing their engines, and printing each as a PDF.

With one document, the state machine moves on to the next engine. With several, each falls back here, by itself.
"""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from backroom.backbone import limits
from backroom.backbone.errors import EngineFailed, Failure, FieldError, Permanent, Retryable
from backroom.backbone.jobs.worker import Attempt
from backroom.conversion.documents.intake import detection
from backroom.conversion.documents.intake.detection import Document
from backroom.conversion.health import probes
from backroom.conversion.jobs import stages
from backroom.conversion.jobs.models import Secrets, StoredRequest, StoredResult
from backroom.conversion.jobs.stages import Printed
from backroom.conversion.rules import policy
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.rules.web_options import BrowserOptions
from backroom.conversion.settings import ConversionSettings, Policy
from backroom.conversion.store import earlier_jobs

ConversionAttempt = Attempt[StoredRequest, StoredResult]


@dataclass(frozen=True)
class Input:
    position: int
    document: Document
    digest: str  # of the source's bytes
    engines: list[str]  # in the order in which they are tried


def receive(attempt: ConversionAttempt, password: str | None, settings: ConversionSettings) -> list[Input]:
    """Fetch and examine all the sources, so that a bad one fails the job before any is converted."""
    inputs, size, is_alone = [], 0, len(attempt.request.inputs) == 1
    for position in range(len(attempt.request.inputs)):
        with naming_source(attempt.request, position):
            _require_time(attempt)
            source, document = _fetch(attempt, position, password)
        with naming_source(attempt.request, position, document.name):
            if (size := size + source.stat().st_size) > limits.BUNDLE_BYTES:
                raise Permanent("too_large", f"with it, the sources pass {limits.BUNDLE_BYTES // limits.MB} MB")
            engines = attempt.job.engines
            if attempt.turn == 0:
                engines, profile = _choose_engines(attempt.request, document, settings)
                if position == 0:
                    attempt.plan(engines if is_alone else engines[:1], profile if is_alone else "several sources")
        with source.open("rb") as file:
            inputs.append(Input(position, document, hashlib.file_digest(file, "sha256").hexdigest(), engines))
    return inputs


def print_all(attempt: ConversionAttempt, inputs: list[Input], secrets: Secrets, seconds: float) -> list[Printed]:
    """`seconds` is an engine's deadline for one document."""
    printed = []
    for each in inputs:
        with naming_source(attempt.request, each.position, each.document.name):
            if len(inputs) == 1:
                return [_print(attempt, each, attempt.engine, secrets, seconds)]
            printed.append(_print_with_fallback(attempt, each, secrets, seconds))
    return printed


@contextmanager
def naming_source(request: StoredRequest, position: int, name: str = "") -> Iterator[None]:
    """Add the source's name and position to a failure. A single source is named only if the file itself is at fault."""
    try:
        yield
    except Failure as failure:
        if name and (isinstance(failure, Permanent) or len(request.inputs) > 1):
            failure.detail = f'"{name}": {failure.detail}'
        if request.sources:
            failure.errors.append(FieldError(f"sources[{position}]", failure.code, failure.detail))
        raise


def _fetch(attempt: ConversionAttempt, position: int, password: str | None) -> tuple[Path, Document]:
    request, path = attempt.request, Path(tempfile.mkdtemp(dir=attempt.scratch)) / "source"
    browser = _browser_options(request, position)
    return path, detection.receive(request.inputs[position], path, password, request.encoding, browser)


def _browser_options(request: StoredRequest, position: int) -> BrowserOptions | None:
    browser = request.browser
    return browser if browser and (browser.only_for is None or position in browser.only_for) else None


def _choose_engines(request: StoredRequest, document: Document, settings: ConversionSettings) -> tuple[list[str], str]:
    """The engines to try, and the document's profile."""
    family: Policy = getattr(settings, FAMILIES[document.type])
    rules = policy.Rules(family.priority, family.fallback, family.size_threshold, [settings.engines, family.engines])
    has_office_options = bool(request.office.model_dump(exclude_defaults=True))
    needs = policy.Requirements(document.type, document.path.stat().st_size, has_office_options)
    engines = policy.candidates(rules, needs, request.engine)
    if settings.smart_selection:
        engines = policy.order_by_failure_rate(engines, earlier_jobs.failure_rates(needs.profile))
    if settings.health.enabled:
        engines = policy.healthy_first(engines, lambda name: probes.is_healthy(name, settings.health.ttl_seconds))
    return engines, needs.profile


def _print_with_fallback(attempt: ConversionAttempt, source: Input, secrets: Secrets, seconds: float) -> Printed:
    failures: list[Failure] = []
    for engine in source.engines:
        _require_time(attempt)
        if failures:  # the engine before has changed the file, so fetch it again
            source = replace(source, document=_fetch(attempt, source.position, secrets.password)[1])
        try:
            deadline = min(seconds, attempt.seconds_left() - stages.UPLOAD_SECONDS)
            return _print(attempt, source, engine, secrets, deadline)
        except (EngineFailed, Retryable) as failure:
            failures.append(failure)
    failures[0].detail = "; ".join(
        f"{name}: {each.detail}" for name, each in zip(source.engines, failures, strict=True)
    )
    raise failures[0]


def _print(attempt: ConversionAttempt, source: Input, engine: str, secrets: Secrets, seconds: float) -> Printed:
    request, adapter = attempt.request, attempt.request.adapter
    # In a merge, `pages` counts through all the documents, so each is printed whole.
    pages = (adapter and adapter.source_pages) or (None if request.merges else request.pages)
    if browser := _browser_options(request, source.position):
        browser = browser.model_copy(update={"headers": secrets.headers, "cookies": secrets.cookies})
    options = request.model_copy(update={"pages": pages, "browser": browser})
    describe = bool(adapter and adapter.describe)
    return stages.run(source.document, engine, options, seconds, attempt.seconds_left, read_properties=describe)


def _require_time(attempt: ConversionAttempt) -> None:
    if attempt.seconds_left() < stages.UPLOAD_SECONDS + 10:
        raise Permanent("timeout", "the sources take too long for one job; merge them in batches, and then the results")
