"""The converter function. It does a job's attempts, and the probes, since it has the engines."""

import time
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import ClientError

from backroom.backbone.errors import Permanent
from backroom.backbone.files import sources
from backroom.backbone.jobs import worker
from backroom.backbone.jobs.worker import Attempt
from backroom.backbone.models import JsonObject as Result
from backroom.backbone.monitoring.logs import Event, logged
from backroom.backbone.stores import objects, queues
from backroom.conversion.documents.intake import detection
from backroom.conversion.documents.intake.detection import Document
from backroom.conversion.engines import runner
from backroom.conversion.health import probes
from backroom.conversion.jobs import delivery, reuse, stages
from backroom.conversion.jobs.conversions import CONVERSIONS, ConversionRequest, Options
from backroom.conversion.rules import policy
from backroom.conversion.rules.formats import FAMILIES
from backroom.conversion.settings import ConversionSettings
from backroom.conversion.store import earlier_jobs

_MEDIA_TYPES = {"pdf": "application/pdf", "text": "text/plain; charset=utf-8"}
_SUFFIXES = {"text": "txt", "jpeg": "jpg"}


@logged
def handler(event: Event, context: LambdaContext) -> Any:
    if "Records" in event:
        return queues.consume(event, context, lambda _: probes.scheduled())
    if "probe" in event:
        return probes.check(event["probe"], ConversionSettings.current().health.ttl_seconds)
    return worker.run(CONVERSIONS, convert, event, context)


def convert(attempt: Attempt) -> Result | None:
    request, settings = ConversionRequest(**attempt.request), ConversionSettings.current()
    source = attempt.scratch / "source"
    name = sources.fetch(request.source, source)
    document = detection.examine(source, name, attempt.secret, request.encoding)
    try:
        return _convert(attempt, source, document, request, settings)
    except Permanent as fault:
        raise Permanent(fault.code, f'"{name}": {fault.detail}') from fault


def _convert(
    attempt: Attempt, source: Path, document: Document, request: ConversionRequest, settings: ConversionSettings
) -> Result | None:
    if attempt.turn == 0:
        _plan(attempt, document, request, settings)
    # Under the first engine whichever makes the result, since that is where the next request looks.
    first, options = attempt.job.engines[0], request.model_dump_json(include=set(Options.model_fields))
    fingerprint = reuse.fingerprint(source, document.type, options, attempt.secret, first, runner.version(first))
    earlier = partial(_copy_earlier, attempt, fingerprint, request, document.name, settings)
    result = earlier()
    if result is None:
        with reuse.turn(attempt, fingerprint, settings.dedup_seconds if request.cache else 0) as mine:
            if not mine:
                return None
            result = earlier() or _make(attempt, document, request, settings.deadline_seconds)
    return result | {"fingerprint": fingerprint}


def _plan(attempt: Attempt, document: Document, request: ConversionRequest, settings: ConversionSettings) -> None:
    own = getattr(settings, FAMILIES[document.type])
    rules = policy.Rules(own.priority, own.fallback, own.size_threshold, [settings.engines, own.engines])
    needs = policy.Needs(document.type, document.path.stat().st_size, bool(request.pdfa))
    engines = policy.candidates(rules, needs, request.engine)
    if settings.smart_selection:
        engines = policy.by_failures(engines, earlier_jobs.failure_rates(needs.profile))
    if settings.health.enabled:
        engines = policy.by_health(engines, lambda name: probes.is_healthy(name, settings.health.ttl_seconds))
    attempt.plan(engines, needs.profile)


def _make(attempt: Attempt, document: Document, request: ConversionRequest, seconds: float) -> Result:
    paths, result = stages.produce(document, attempt.engine, request, seconds, attempt.seconds_left)
    media_type = _MEDIA_TYPES.get(request.to, f"image/{request.to}")
    if request.deliver:
        delivery.deliver(paths[0], media_type, request.deliver)
    named = zip(paths, _names(document.name, request, result), strict=True)
    stored = [attempt.store(path, name, media_type) for path, name in named]
    return result | {"files": stored, "cached": False, "made_at": time.time()}


def _copy_earlier(
    attempt: Attempt, fingerprint: str, request: ConversionRequest, name: str, settings: ConversionSettings
) -> Result | None:
    found = reuse.find(fingerprint, attempt.job.engines, settings) if request.cache else None
    if found is None:
        return None
    result, kept = found
    try:
        copies = [attempt.copy(file, new) for file, new in zip(kept, _names(name, request, result), strict=True)]
        if request.deliver:
            objects.download(kept[0].object_key, path := attempt.scratch / "earlier")
            delivery.deliver(path, kept[0].media_type, request.deliver)
    except ClientError as error:
        if not objects.is_missing(error):
            raise
        attempt.discard()  # its owner erased it this very moment
        return None
    return result | {"files": copies, "cached": True}


def _names(source_name: str, options: Options, result: Result) -> list[str]:
    stem, suffix = PurePosixPath(source_name).stem[:200] or "document", _SUFFIXES.get(options.to, options.to)
    if not options.wants_pictures:
        return [f"{stem}.{suffix}"]
    digits = len(str(max(result["page_numbers"])))
    return [f"{stem}-p{page:0{digits}}.{suffix}" for page in result["page_numbers"]]
